"""What decisions, examples and NLM's newer articles teach the published pools, learnt when it is first needed."""

from collections.abc import Mapping
from dataclasses import replace

from pnrelabel.db.labels import pools
from pnrelabel.db.labels.reusable import Reusable
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import ledger
from pnrelabel.models.screen.taught import Taught
from pnrelabel.workers.shared.appraisal import Appraisal
from pnrelabel.workers.store import Store
from pnrelabel.workers.task import Task

MOST_KEPT = 1000


class Lessons:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._kept: dict[str, tuple[object, Taught | None]] = {}

    def of(self, db: Connection, published: Reusable, decisions: Mapping[int, bool]) -> Taught | None:
        """From all decisions so far, as the next run would learn it."""
        ui, key = published.concept_ui, (published, decisions)
        kept = self._kept.pop(ui, None)
        self._kept[ui] = kept = kept if kept and kept[0] == key else (key, self._learn(db, published, decisions))
        if len(self._kept) > MOST_KEPT:
            del self._kept[next(iter(self._kept))]
        return kept[1]

    def _learn(self, db: Connection, published: Reusable, decisions: Mapping[int, bool]) -> Taught | None:
        task = Task(self._store, ledger.Item(0, published.run_id, ledger.PLAN, "", {}, 0, 0), db)
        (pool,) = pools.get(db, published.run_id, [published.id])
        pool = pool.with_target(replace(pool.target, decisions=tuple(decisions.items())))
        return Appraisal(task, db, [pool], ()).taught
