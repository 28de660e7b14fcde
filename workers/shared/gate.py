"""The one gate: compare what users would see after a run's publication with what they see now."""

from typing import NamedTuple

from pnrelabel.db.corpus import vocabularies
from pnrelabel.db.labels import evaluations, pools, published
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import holds, runs
from pnrelabel.models.mesh.changes import has_own_descriptor
from pnrelabel.models.quality import holding
from pnrelabel.models.quality.holding import Compared, Count
from pnrelabel.workers.facts import Facts, Matching, Mesh, Publication, Relabeler
from pnrelabel.workers.request import Request, fingerprint
from pnrelabel.workers.task import Task

OVERTAKEN = "run {} has published meanwhile, from newer citations or a later command"
STILL_HELD = "run {} is still held back"


class Verdict(NamedTuple):
    reasons: list[str]  # not to publish
    is_new_hold: bool = False  # someone has to deal with these reasons before the schedule goes on
    doubted: tuple[str, ...] = ()  # concepts that have changed much, though they are labelled as before
    yields_to: tuple[int, ...] = ()  # newer runs on some concepts, which keep those


class Gate:
    def __init__(self, task: Task, db: Connection) -> None:
        """Nobody else may publish until the commit."""
        self._task, self._db, self._is_scheduled = task, db, task.run.version is not None
        assert task.request.limits
        self._limits = task.request.limits
        self._new = {count.concept_ui: count for count in pools.counts(db, task.run.id)}
        self._old = [p for p in published.pools(db) if task.request.is_whole or p.concept_ui in self._new]
        self._speakers = {run_id: runs.get(db, run_id) for run_id in {pool.run_id for pool in self._old}}
        self._method = _method(task.run.id, task.request, task.facts)
        self._holds = [runs.get(db, run_id) for run_id in holds.still_open(db)]

    def verdict(self) -> Verdict:
        own = self._task.facts[Matching].through, self._task.run.id
        newer = tuple(n for n, run in self._speakers.items() if (Facts(run.facts)[Matching].through, n) > own)
        theirs = {pool.concept_ui for pool in self._old if pool.run_id in newer}
        if newer and (theirs >= self._new.keys() or any(self._speakers[n].whole for n in newer)):
            return Verdict([OVERTAKEN.format(max(newer))])
        alike = {n for n, run in self._speakers.items() if _method_of(run) == self._method}
        replaced = [pool for pool in self._old if pool.run_id not in newer]
        concepts = self._compared(replaced, alike)
        if reasons := self._doubts(concepts):
            as_before = (c for c, pool in zip(concepts, replaced, strict=True) if pool.run_id in alike)
            doubted = tuple(c.ui for c in as_before if c.lost or c.has_jumped(self._limits))
            return Verdict(reasons, self._is_scheduled, doubted)
        return Verdict([STILL_HELD.format(run.id) for run in self._holds if self._waits_for(run)][-1:], yields_to=newer)

    def _compared(self, replaced: list[published.PublishedPool], alike: set[int]) -> list[Compared]:
        # Another preset must not carry the change that a hold is about past the gate.
        doubted = {ui for run in self._holds if (fact := Facts(run.facts).get(Publication)) for ui in fact.doubted}

        def compared(old: published.PublishedPool) -> Compared:
            new, watched = self._new.get(old.concept_ui), self._is_scheduled or old.concept_ui in doubted
            count = Count(new.labels, new.host_articles, new.from_text) if new else Count(0, 0)
            before = Count(old.labels, 0 if new and self._is_moved(old, new) else old.host_articles)
            asked = bool(new) and not watched and old.run_id not in alike
            if new and new.tailoring != old.tailoring and old.concept_ui not in doubted:
                # Someone has changed its terms or decisions, unless the scheduler is back-filling a promoted concept.
                asked, watched = not (self._is_scheduled and self._is_promoted(old)), False
            return Compared(old.concept_ui, old.concept, before, count, asked, watched)

        return list(map(compared, replaced))

    def _is_moved(self, old: published.PublishedPool, new: pools.Count) -> bool:
        """A user has put an own concept under another descriptor, so a smaller host is no sign of lost articles."""
        vocabulary = self._task.vocabulary
        is_own = old.concept_ui not in vocabulary.concepts
        return is_own and new.descriptor_ui != old.descriptor_ui and old.descriptor_ui in vocabulary.descriptors

    def _is_promoted(self, old: published.PublishedPool) -> bool:
        vocabulary = self._task.vocabulary
        return not old.backfilled_before and has_own_descriptor(vocabulary, old.concept_ui, old.descriptor_ui)

    def _doubts(self, concepts: list[Compared]) -> list[str]:
        through = self._task.facts[Matching].through
        retired = published.retired_articles(self._db, [concept.ui for concept in concepts], through)
        found = self._of_quality() + holding.of_counts(concepts, self._limits) + self._of_mesh(concepts)
        return found + holding.of_baseline(retired, self._limits)

    def _of_quality(self) -> list[str]:
        """Whoever starts a run by hand is shown its measures."""
        old, new = evaluations.latest_published(self._db), evaluations.of_run(self._db, self._task.run.id)
        if not (self._is_scheduled and old and new):
            return []
        return holding.of_quality(old["methods"][-1]["micro_f1"], new["methods"][-1]["micro_f1"], self._limits)

    def _of_mesh(self, concepts: list[Compared]) -> list[str]:
        gone = [concept for concept in concepts if concept.ui not in self._new]
        if not (gone and (vanished := [c for c in gone if c.ui not in self._task.vocabulary.concepts])):
            return []
        editions = {Facts(run.facts)[Mesh].vocabulary_id for run in self._speakers.values()}
        before = max(len(vocabularies.load(self._db, edition).descriptors) for edition in editions)
        sizes = before, len(self._task.vocabulary.descriptors)
        return holding.of_mesh(vanished, sum(count.labels for count in self._new.values()), sizes)

    def _waits_for(self, held: runs.Run) -> bool:
        """The scheduler never undoes a rollback. It passes a doubted run only once that run's cause is taken away."""
        if not self._is_scheduled:
            return False
        is_alike = _method_of(held) == self._method
        if held.error == holds.ROLLED_BACK:
            return is_alike or held.version is not None
        return is_alike and runs.has_all_files_of(self._db, self._task.run.id, held.id)


def _method_of(run: runs.Run) -> str:
    return _method(run.id, Request.model_validate(run.request), Facts(run.facts))


def _method(run_id: int, request: Request, facts: Facts) -> str:
    """What a user chooses of the way to label. Imported labels and DBM's are new with each run."""
    own = not {"imported", "dbm"}.isdisjoint(request.bases) and run_id
    semmeddb = facts[Matching].entity_ids
    return fingerprint(
        facts.get(Relabeler), request.bases, request.recipe.candidates, request.looks_outside, semmeddb, own
    )
