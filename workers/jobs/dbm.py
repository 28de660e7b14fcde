"""Train one seed of DBM, and let the seeds vote."""

from dataclasses import asdict

import numpy as np

from pnrelabel.db.computed import trained
from pnrelabel.db.corpus import articles
from pnrelabel.db.labels import pools
from pnrelabel.models.encoder.encoder import Encoder
from pnrelabel.models.label import Label
from pnrelabel.models.weak import dbm
from pnrelabel.workers.jobs.bases import Positives, Verdict, at_least_one_of_three
from pnrelabel.workers.jobs.candidates import Candidates, candidate_headings, load_candidates
from pnrelabel.workers.jobs.checkpoints import seed_training
from pnrelabel.workers.jobs.neural import load_encoder
from pnrelabel.workers.request import Voters
from pnrelabel.workers.task import Task


def train(task: Task) -> None:
    seed, plan = task.payload["seed"], task.recipe.dbm
    texts, valid, positive = _weakly_labelled(task, task.payload["pools"])
    encoder = load_encoder(task, task.recipe.train.backbone, plan, valid.shape[1], seed)
    with seed_training(task) as watcher:
        history = dbm.train_dbm(encoder, texts, valid, positive, plan, seed, watcher)
        encoder.save(watcher.weights)
        watcher.finish(asdict(history))


def _weakly_labelled(task: Task, pool_ids: list[int]) -> tuple[list[str], dbm.Flags, dbm.Flags]:
    """The candidates of all labels, with ALO3's verdicts. No gold is among them."""
    rows: dict[int, int] = {}
    texts: list[str] = []
    columns = []
    with task.store.begin() as db:
        for pool in pools.get(db, task.run.id, pool_ids):
            target = pool.target
            (headings,) = candidate_headings(task, db, [target])
            pmids = articles.pmids(db, task.select(target.history, headings))
            candidates, _ = load_candidates(task, db, [target.label], target.history, pmids.tolist())
            for article in candidates.articles:
                if rows.setdefault(article.pmid, len(texts)) == len(texts):
                    texts.append(article.text)
            own = np.array([rows[pmid] for pmid in candidates.pmids], dtype=np.intp)
            columns.append((own, own[list(at_least_one_of_three(target.label, candidates))]))
    valid, positive = np.zeros((2, len(texts), len(columns)), dtype=bool)
    for column, (own, found) in enumerate(columns):
        valid[own, column] = positive[found, column] = True
    by_pmid = [rows[pmid] for pmid in sorted(rows)]
    return [texts[row] for row in by_pmid], valid[by_pmid], positive[by_pmid]


def predict(task: Task, labels: list[Label], candidates: Candidates) -> list[Positives]:
    voters = next(voters for voters in task.facts.voters if labels[0].ui in voters.concepts)
    encoders = task.store.keep("dbm", tuple(voters.seeds), lambda: _load(task, voters))
    texts = [article.text for article in candidates.articles]
    shares = dbm.vote([encoder.logits(texts, task.store.settings.token_budget) for encoder in encoders])
    return [
        {
            row: Verdict("dbm", share, f"{round(share * len(encoders))} of {len(encoders)} seeds")
            for row, share in enumerate(shares[:, voters.concepts.index(label.ui)].tolist())
            if share
        }
        for label in labels
    ]


def _load(task: Task, voters: Voters) -> list[Encoder]:
    with task.store.begin() as db:
        seeds = [trained.seed(db, fingerprint) for fingerprint in voters.seeds]
    return [load_encoder(task, seed.folder, task.recipe.dbm, len(voters.concepts)) for seed in seeds if seed]
