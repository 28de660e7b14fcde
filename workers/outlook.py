"""How likely a published concept is for each of its candidates, in the light of all decisions so far.

It is worked out when asked for, so that a round of review needs no run before the next.
"""

from dataclasses import replace

import numpy as np

from pnrelabel.db.computed import trained
from pnrelabel.db.corpus import articles
from pnrelabel.db.labels import given, labels, pools, reviews
from pnrelabel.db.sql import Connection, Numbers
from pnrelabel.db.work import ledger
from pnrelabel.models.errors import NotFoundError
from pnrelabel.models.quality.prospects import Prospects
from pnrelabel.models.screen.decision import Reals
from pnrelabel.workers.facts import Leads, Mesh, Relabeler
from pnrelabel.workers.runtime.tuning import one_blas_thread
from pnrelabel.workers.shared.appraisal import Appraisal
from pnrelabel.workers.shared.outside import all_outside
from pnrelabel.workers.shared.relabeler import has_screen, may_add_to
from pnrelabel.workers.store import Store
from pnrelabel.workers.task import Task

MOST_LABELLED, MOST_OTHERS = 3000, 12_000  # of a concept with more candidates, a uniform sample is looked at


class NoOutlookError(NotFoundError):
    """The concept's labels have no probabilities to go by."""


@one_blas_thread()
def prospects(store: Store, db: Connection, concept_ui: str) -> Prospects:
    if not (origin := labels.origins(db, [concept_ui]).get(concept_ui)):
        raise NoOutlookError(f"no published run has {concept_ui}; label it with `pnrelabel relabel`")
    task = Task(store, ledger.Item(0, origin.run_id, ledger.PLAN, "", {}, 0, 0), db)
    (pool,) = pools.publishing(db, origin.run_id, [concept_ui])
    if problem := _problem(task, db, pool):
        raise NoOutlookError(f"the labels of {concept_ui} {problem}")
    decisions = reviews.of_concepts(db, [concept_ui])[concept_ui]
    pool = pool.with_target(replace(pool.target, decisions=tuple(decisions.items())))

    labelled = np.array(labels.pmids(db, concept_ui), np.int32)
    inside = articles.pmids(db, task.select(pool.target.scope, frozenset(pool.headings or ())))
    others = np.setdiff1d(np.union1d(inside, all_outside(task, db, pool)), labelled)
    settled = [*decisions, *pool.target.examples]
    weights = _drawn(np.setdiff1d(labelled, settled), MOST_LABELLED) | _drawn(
        np.setdiff1d(others, settled), MOST_OTHERS
    )

    present = given.in_store(db, weights)  # NLM may have deleted some since the run
    appraisal = Appraisal(task, db, [pool], present)
    chances: Reals = np.zeros(0)
    thresholds = chances
    if rows := appraisal.open_rows(present):
        (odds,) = appraisal.odds([pool], rows)
        chances, thresholds = odds.chances, appraisal.thresholds(odds)
    pmids = np.array(appraisal.loaded.pmids, np.int32)[rows]
    return Prospects(
        pmids=pmids,
        chances=chances,
        thresholds=thresholds,
        is_labelled=np.isin(pmids, labelled),
        weights=np.array([weights[pmid] for pmid in pmids.tolist()]),
        confirmed=int(np.isin(labelled, settled).sum()),
        sees_misses=may_add_to(task, pool.target.label),
    )


def _problem(task: Task, db: Connection, pool: pools.Pool) -> str | None:
    again = "label it again with `pnrelabel relabel`"
    if not (task.facts.get(Leads) and _is_current(task, pool)):
        return f"date from an earlier MeSH or version of pnrelabel; {again}"
    if not has_screen(task):
        return f"were made without a screen, as with --weak-only or the paper's recipe; {again} and the default recipe"
    if not trained.has_name(db, name := task.facts[Relabeler].model):
        return f"are from the model {name}, which was deleted; {again}"
    return None


def _is_current(task: Task, pool: pools.Pool) -> bool:
    """A run that has only carried a pool over lacks what it was made from."""
    return pool.mesh_year == task.facts[Mesh].year and (
        not pool.target.is_wide or pool.concept_ui in task.facts[Leads].searches
    )


def _drawn(pmids: Numbers, most: int) -> dict[int, float]:
    """PMID -> the number of articles that it stands for."""
    some = np.random.default_rng(0).permutation(pmids)[:most]
    return dict.fromkeys(some.tolist(), len(pmids) / max(len(some), 1))
