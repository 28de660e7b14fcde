"""Give PN pairs their probability. The encoder reads only those that have no stored score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pnrelabel.db import analyses, scores, trained
from pnrelabel.db.sql import Connection
from pnrelabel.models.decision import Decider
from pnrelabel.models.label import Label
from pnrelabel.models.named_only import named_only
from pnrelabel.workers.jobs.candidates import Candidates
from pnrelabel.workers.task import Task


@dataclass(frozen=True)
class Question:
    label: Label
    candidates: Candidates
    signals: NDArray[np.float32]


def answer(task: Task, questions: Sequence[Question]) -> tuple[list[NDArray[np.float64]], dict[scores.Key, float]]:
    """A probability for every candidate, 0 where it is not read; and the logits that are new."""
    answers = [np.zeros(len(question.signals)) for question in questions]
    if task.facts.model is None:
        return answers, {}
    model, decider, scoring_id = _model(task)
    texts: dict[scores.Key, tuple[str, str]] = {}
    asked = []
    for question in questions:
        batch, text = question.candidates.batch, question.label.text(model.card.recipe.train.label_text)
        passes = decider.passes(question.signals, task.recipe.screen.cut)
        passes &= not (decider.screen and named_only(question.label, task.vocabulary))
        rows = np.flatnonzero(passes & ~question.candidates.co(question.label))
        digest = scores.label_digest(text)
        keys = [(digest, batch.articles[row].pmid, batch.digests[row]) for row in rows]
        texts |= {key: (text, batch.articles[row].text) for key, row in zip(keys, rows, strict=True)}
        asked.append((rows, keys))
    with task.store.begin() as db:
        logits = scores.known(db, scoring_id, list(texts))
    new = _read(task, model, {key: pair for key, pair in texts.items() if key not in logits})
    logits |= new
    for question, probabilities, (rows, keys) in zip(questions, answers, asked, strict=True):
        found = np.array([logits[key] for key in keys], dtype=np.float32)
        probabilities[rows] = decider.probabilities(found, question.signals[rows])
    return answers, new


def save_scores(task: Task, db: Connection, new: dict[scores.Key, float]) -> None:
    if new:
        scores.save(db, _model(task)[2], new.items())


def _model(task: Task) -> tuple[trained.Model, Decider, int]:
    def load() -> tuple[trained.Model, Decider, int]:
        with task.store.begin() as db:
            model = trained.model(db, task.facts.model)
            scoring_id = analyses.find(db, f"scores {model.folder}")
        return model, Decider.load(task.store.folder(model.folder)), scoring_id

    return task.store.keep("model", task.facts.model, load)


def _read(task: Task, model: trained.Model, pairs: dict[scores.Key, tuple[str, str]]) -> dict[scores.Key, float]:
    if not pairs:
        return {}
    from pnrelabel.workers.jobs.neural import load_encoder  # needs torch, which takes seconds to import

    encoder = task.store.keep(
        "encoder", model.folder, lambda: load_encoder(task, model.folder, model.card.recipe.train)
    )
    logits = encoder.logits(list(pairs.values()), task.store.settings.token_budget, task.progress)
    return dict(zip(pairs, logits[:, 0].tolist(), strict=True))
