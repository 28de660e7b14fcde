"""Answer the questions on a range of articles. The encoder reads only the pairs that have no stored score."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple

import numpy as np

from pnrelabel.db.computed import scores
from pnrelabel.db.corpus import articles
from pnrelabel.db.labels import annotations, evaluations, pools, questions
from pnrelabel.db.sql import Connection
from pnrelabel.models.screen.decision import THRESHOLDS
from pnrelabel.workers.jobs.model import load_model
from pnrelabel.workers.jobs.rules import twins_of
from pnrelabel.workers.task import Task

Answer = tuple[int, int, int, float]  # pool, PMID, part and probability


class Asker(NamedTuple):
    text: str
    digest: int
    is_test: bool
    concept_ui: str
    twins: Sequence[str]


def score(task: Task) -> None:
    model, span, threshold = load_model(task), task.payload["pmids"], task.facts.threshold
    assert threshold is not None
    with task.store.begin() as db:
        asked = questions.load(db, task.run.id, *span)
        askers = _askers(task, db, {question.pool_id for question in asked})
        logits = scores.known(db, model.scoring_id, {question.pmid for question in asked})
    keys = {question: (question.pmid, askers[question.pool_id].digest, question.digest) for question in asked}
    task.result |= {"pairs_scored": 0, "tokens": 0}
    if unread := {key: askers[question.pool_id].text for question, key in keys.items() if key not in logits}:
        logits |= _read(task, unread)
    asked = [question for question in asked if keys[question] in logits]  # the others' articles have changed
    chances = model.decider.probabilities(
        np.array([logits[keys[question]] for question in asked], np.float32),
        np.array([question.screened for question in asked], np.float32),
    )
    answers = [(q.pool_id, q.pmid, q.part, chance) for q, chance in zip(asked, chances.tolist(), strict=True)]
    lowest, reason = min(threshold, *THRESHOLDS), f"probability above {threshold:g}"
    tested = [answer for answer in answers if askers[answer[0]].is_test and answer[3] > lowest]
    above = [answer for answer in answers if not askers[answer[0]].is_test and answer[3] > threshold]
    relabels = ((*answer[:3], "relabel", answer[3], reason) for answer in _not_outdone(above, askers))
    with task.finish() as db:
        task.result["relabels"] = annotations.save(db, relabels)
        evaluations.save_probabilities(db, tested)
        questions.drop(db, task.run.id, *span)


def _not_outdone(answers: list[Answer], askers: dict[int, Asker]) -> Iterator[Answer]:
    """Of twins, only the likelier gets an article."""
    chances = {(askers[pool_id].concept_ui, pmid): chance for pool_id, pmid, _, chance in answers}
    for pool_id, pmid, part, chance in answers:
        if all(chances.get((twin, pmid), 0) <= chance for twin in askers[pool_id].twins):
            yield pool_id, pmid, part, chance


def _askers(task: Task, db: Connection, pool_ids: set[int]) -> dict[int, Asker]:
    askers: dict[int, Asker] = task.store.keep("askers", task.run.id, dict)
    for pool in pools.get(db, task.run.id, pool_ids - askers.keys()):
        label = pool.target.label
        text = label.text(load_model(task).training.label_text)
        askers[pool.id] = Asker(
            text, scores.label_digest(text), pool.purpose == "test", label.ui, twins_of(task, label)
        )
    return askers


def _read(task: Task, unread: dict[scores.Key, str]) -> dict[scores.Key, float]:
    """While the device works on one chunk, one thread loads and tokenises the next, and another stores the last."""
    from pnrelabel.workers.jobs.neural import load_scorer  # needs torch, which takes seconds to import

    model, wanted = load_model(task), list(unread)
    scorer = load_scorer(task.store, model.folder)
    on_the_way: deque[list[scores.Key]] = deque()
    logits: dict[scores.Key, float] = {}

    def chunks() -> Iterator[list[tuple[str, str]]]:
        for start in range(0, len(wanted), scorer.chunk_pairs):
            chunk = wanted[start : start + scorer.chunk_pairs]
            with task.store.begin() as db:
                batch = articles.load(db, {pmid for pmid, *_ in chunk})
            texts = {(a.pmid, digest): a.text for a, digest in zip(batch.articles, batch.digests, strict=True)}
            on_the_way.append(keys := [key for key in chunk if key[::2] in texts])
            yield [(unread[key], texts[key[::2]]) for key in keys]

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
