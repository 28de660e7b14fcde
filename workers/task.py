"""What a job is given: its item, its run, and the one transaction that finishes it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pnrelabel.db.corpus.articles import Selected
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import ledger, runs
from pnrelabel.models.candidates import Scope
from pnrelabel.models.mesh.lookup import Lookup
from pnrelabel.models.mesh.vocabulary import Vocabulary
from pnrelabel.workers.request import Facts, Request
from pnrelabel.workers.store import Store


class Task:
    def __init__(self, store: Store, item: ledger.Item, db: Connection) -> None:
        def load() -> tuple[runs.Run, Request, Facts]:
            run = runs.get(db, item.run_id)
            return run, Request.model_validate(run.request), Facts.model_validate(run.facts)

        self.store = store
        self.item = item
        self.payload = item.payload
        # The facts stand still within a stage, and can list thousands of files. Only planning changes them.
        planning = item.kind == ledger.PLAN
        loaded = load() if planning else store.keep("run", (item.run_id, runs.stage(db, item.run_id)), load)
        self.run, self.request, self.facts = loaded
        self.recipe = self.request.recipe
        self.result: dict[str, Any] = {}
        self.shown = 0.0, ""
        self.lease_lost = False

    @property
    def vocabulary(self) -> Vocabulary:
        return self.store.vocabulary(self.facts.vocabulary_id)

    @property
    def lookup(self) -> Lookup:
        return self.store.lookup(self.facts.vocabulary_id)

    def select(self, scope: Scope, headings: frozenset[str] | None = None, since: int = 0) -> Selected:
        return Selected(self.facts.matching_id, self.facts.through, scope, headings, since)

    def progress(self, share: float, note: str = "") -> None:
        """Long jobs call this often, which also ends those that were cancelled or taken over."""
        if self.lease_lost:
            raise ledger.LeaseLostError
        self.shown = share, note

    @contextmanager
    def finish(self) -> Iterator[Connection]:
        """What is written here commits together with the item's "done" mark, or not at all."""
        with self.store.begin() as db:
            yield db
            ledger.close(db, self.item, self.result)
