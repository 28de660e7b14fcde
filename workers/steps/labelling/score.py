"""Answer the questions, a range of articles at a time. The encoder reads only the pairs that have no stored score."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pnrelabel.db.computed import scores
from pnrelabel.db.corpus import articles
from pnrelabel.db.labels import annotations, evaluations, pools, questions
from pnrelabel.db.labels.questions import Answer
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.models.screen.decision import THRESHOLDS
from pnrelabel.models.screen.twins import is_outdone
from pnrelabel.workers.facts import Mesh, Relabeler
from pnrelabel.workers.shared.relabeler import load_model, load_rules
from pnrelabel.workers.step import Cost, Stage, Step
from pnrelabel.workers.task import Task


@dataclass(frozen=True)
class Range:
    pmids: tuple[int, int]  # the first and the last


class Asker(NamedTuple):
    """What scoring needs to know of a pool."""

    text: str  # of its label, as the encoder reads it
    digest: int
    is_test: bool
    concept_ui: str
    twins: Sequence[str]


def plan(task: Task, db: Connection) -> Iterator[Work]:
    for first, last, size in questions.ranges(db, task.run.id, task.store.settings.item_pairs):
        yield SCORE.item(f"{first}-{last}", Range((first, last)), size=size)


def score(task: Task, payload: Range) -> None:
    model, threshold = load_model(task), task.facts[Relabeler].threshold
    with task.store.begin() as db:
        asked = questions.load(db, task.run.id, *payload.pmids)
        askers = _askers(task, db, {question.pool_id for question in asked})
        logits = scores.known(db, model.scoring_id, {question.pmid for question in asked})
    keys = {q: scores.Key(q.pmid, askers[q.pool_id].digest, q.digest) for q in asked}
    task.result |= {"pairs_scored": 0, "tokens": 0}
    if unread := {key: askers[question.pool_id].text for question, key in keys.items() if key not in logits}:
        logits |= _read(task, unread)
    asked = [question for question in asked if keys[question] in logits]  # the others' articles have changed
    chances = model.decider.probabilities(
        np.array([logits[keys[question]] for question in asked], np.float32),
        np.array([question.screened for question in asked], np.float32),
    )
    answers = [Answer(q.pool_id, q.pmid, q.part, chance) for q, chance in zip(asked, chances.tolist(), strict=True)]
    lowest = min(threshold, *THRESHOLDS)  # a test is also measured at the other thresholds
    tested = [answer for answer in answers if askers[answer.pool_id].is_test and answer.probability > lowest]
    above = [answer for answer in answers if not askers[answer.pool_id].is_test and answer.probability > threshold]
    with task.finish() as db:
        task.result["relabels"] = annotations.save(db, _relabels(above, askers, f"probability above {threshold:g}"))
        evaluations.save_probabilities(db, tested)
        questions.drop(db, task.run.id, *payload.pmids)


def _relabels(above: list[Answer], askers: dict[int, Asker], reason: str) -> Iterator[annotations.Annotation]:
    chances: dict[int, dict[str, float]] = defaultdict(dict)  # by article, then concept
    for answer in above:
        chances[answer.pmid][askers[answer.pool_id].concept_ui] = answer.probability
    for pool_id, pmid, part, probability in above:
        if not is_outdone(askers[pool_id].concept_ui, askers[pool_id].twins, chances[pmid]):
            yield annotations.Annotation(pool_id, pmid, part, "relabel", probability, reason)


def _askers(task: Task, db: Connection, pool_ids: set[int]) -> dict[int, Asker]:
    askers: dict[int, Asker] = task.store.keep("askers", task.run.id, dict)
    style, rules = load_model(task).training.label_text, load_rules(task)
    for pool in pools.get(db, task.run.id, pool_ids - askers.keys()):
        label = pool.target.label
        text = label.text(style)
        askers[pool.id] = Asker(text, scores.label_digest(text), pool.purpose == "test", label.ui, rules.twins(label))
    return askers


def _read(task: Task, unread: dict[scores.Key, str]) -> dict[scores.Key, float]:
    """While the device works on one chunk, one thread loads and tokenises the next, and another stores the last."""
    from pnrelabel.workers.shared.neural import load_scorer

    model, wanted = load_model(task), list(unread)
    scorer = load_scorer(task.store, model.folder)
    on_the_way: deque[list[scores.Key]] = deque()
    logits: dict[scores.Key, float] = {}

    def chunks() -> Iterator[list[tuple[str, str]]]:
        for start in range(0, len(wanted), scorer.chunk_pairs):
            chunk = wanted[start : start + scorer.chunk_pairs]
            with task.store.begin() as db:
                batch = articles.load(db, {key.pmid for key in chunk})
            texts = {(a.pmid, digest): a.text for a, digest in zip(batch.articles, batch.digests, strict=True)}
            on_the_way.append(keys := [key for key in chunk if (key.pmid, key.digest) in texts])
            yield [(unread[key], texts[key.pmid, key.digest]) for key in keys]

    def store(found: Collection[tuple[scores.Key, float]]) -> None:
        with task.store.begin() as db:
            scores.save(db, model.scoring_id, found)

    tokens_before, writes = scorer.tokens, []
    with ThreadPoolExecutor(1) as writer, closing(scorer.stream(chunks())) as stream:
        for chunk_logits in stream:
            found = dict(zip(on_the_way.popleft(), chunk_logits.tolist(), strict=True))
            writes.append(writer.submit(store, found.items()))
            logits |= found
            task.progress(len(logits) / len(wanted))
    for write in writes:
        write.result()
    task.result |= {"pairs_scored": len(logits), "tokens": scorer.tokens - tokens_before}
    return logits


SCORE = Stage("score", "Score", "gpu", Range, score, Cost("pairs_scored", bytes=150))
STEP = Step(plan, (SCORE,), needs=(Mesh, Relabeler))
