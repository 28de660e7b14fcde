"""Answer the questions, a range of articles at a time. The encoder reads only the pairs that have no stored score."""

from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pnrelabel.db.computed import analyses, scores
from pnrelabel.db.corpus import articles
from pnrelabel.db.labels import pools, questions
from pnrelabel.db.labels.questions import Answer
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.models.encoder.inputs import input_pair, label_signature
from pnrelabel.models.label import Label
from pnrelabel.models.saved.formats import read_joiner
from pnrelabel.models.screen.decision import with_hits_lifted
from pnrelabel.workers.facts import Matching, Mesh, Relabeler
from pnrelabel.workers.shared.answers import save_answers
from pnrelabel.workers.shared.relabeler import load_model
from pnrelabel.workers.step import Cost, Stage, Step
from pnrelabel.workers.task import Task


@dataclass(frozen=True)
class Range:
    pmids: tuple[int, int]  # the first and the last


class Asker(NamedTuple):
    """What scoring needs to know of a pool."""

    label: Label
    digest: int
    is_test: bool


def plan(task: Task, db: Connection) -> Iterator[Work]:
    for first, last, size in questions.ranges(db, task.run.id, task.store.settings.item_pairs):
        yield SCORE.item(f"{first}-{last}", Range((first, last)), size=size)


def score(task: Task, payload: Range) -> None:
    model = load_model(task)
    with task.store.begin() as db:
        scoring_id = analyses.find(db, f"scores {model.folder}")
        asked = questions.load(db, task.run.id, *payload.pmids)
        askers = _askers(task, db, {question.pool_id for question in asked})
        logits = scores.known(db, scoring_id, {question.pmid for question in asked})
    keys = {q: scores.Key(q.pmid, askers[q.pool_id].digest, q.digest) for q in asked}
    task.result |= {"pairs_scored": 0, "tokens": 0}
    if unread := {key: askers[question.pool_id].label for question, key in keys.items() if key not in logits}:
        logits |= _read(task, scoring_id, unread)
    joined = read_joiner(task.store.folder(model.folder), model.card).probabilities(
        np.array([logits[keys[question]] for question in asked], np.float32),
        np.array([question.screened for question in asked], np.float32),
    )
    chances = with_hits_lifted(joined, np.array([bool(question.hit) for question in asked], bool))
    answers = [Answer(q.pool_id, q.pmid, q.part, p, q.hit) for q, p in zip(asked, chances.tolist(), strict=True)]
    with task.finish() as db:
        save_answers(task, db, answers, {q.pool_id for q in asked if askers[q.pool_id].is_test})
        questions.drop(db, task.run.id, *payload.pmids)


def _askers(task: Task, db: Connection, pool_ids: set[int]) -> dict[int, Asker]:
    askers: dict[int, Asker] = task.store.keep("askers", task.run.id, dict)
    training = load_model(task).card.recipe.train
    for pool in pools.get(db, task.run.id, pool_ids - askers.keys()):
        label = pool.target.label
        askers[pool.id] = Asker(label, scores.label_digest(label_signature(label, training)), pool.purpose == "test")
    return askers


def _read(task: Task, scoring_id: int, unread: dict[scores.Key, Label]) -> dict[scores.Key, float]:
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
                batch = articles.load(db, {key.pmid for key in chunk}, task.facts[Matching].through)
            loaded = {article.pmid: article for article in batch.articles}
            on_the_way.append(chunk)
            yield [input_pair(unread[key], loaded[key.pmid], model.card.recipe.train) for key in chunk]

    def store(found: Collection[tuple[scores.Key, float]]) -> None:
        with task.store.begin() as db:
            scores.save(db, scoring_id, found)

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
STEP = Step(plan, (SCORE,), needs=(Mesh, Matching, Relabeler))
