"""What the code of a step is given: a claimed item, its run, and the one transaction that finishes it."""

from collections.abc import Iterator
from contextlib import contextmanager

from pnrelabel.db.corpus.articles import Selected
from pnrelabel.db.sql import Connection, Json
from pnrelabel.db.work import ledger, runs
from pnrelabel.models.candidates import Scope
from pnrelabel.models.mesh.lookup import Lookup
from pnrelabel.models.mesh.vocabulary import Vocabulary
from pnrelabel.workers.facts import Facts, Matching, Mesh
from pnrelabel.workers.request import Request
from pnrelabel.workers.store import Store


class Task:
    def __init__(self, store: Store, item: ledger.Item, db: Connection) -> None:
        def load() -> tuple[runs.Run, Request, Facts]:
            run = runs.get(db, item.run_id)
            return run, Request.model_validate(run.request), Facts(run.facts)

        self.store = store
        self.item = item
        # A request can list thousands of files. Only planning changes a run, so the items of one step share a copy.
        planning = item.kind == ledger.PLAN
        loaded = load() if planning else store.keep("run", (item.run_id, runs.step(db, item.run_id)), load)
        self.run, self.request, self.facts = loaded
        self.recipe = self.request.recipe
        self.result: Json = {}  # stored with the item; the metrics add up some of its keys
        self.shown = 0.0, ""
        self.lease_lost = False

    @property
    def vocabulary(self) -> Vocabulary:
        return self.store.vocabulary(self.facts[Mesh].vocabulary_id)

    @property
    def lookup(self) -> Lookup:
        return self.store.lookup(self.facts[Mesh].vocabulary_id)

    def select(self, scope: Scope, headings: frozenset[str] | None = None, since: int = 0) -> Selected:
        matching = self.facts[Matching]
        return Selected(matching.id, matching.through, scope, headings, since)

    def progress(self, share: float, note: str = "") -> None:
        """Long items call this often, which also ends those that were cancelled or taken over."""
        if self.lease_lost:
            raise ledger.LeaseLostError
        self.shown = share, note

    @contextmanager
    def finish(self) -> Iterator[Connection]:
        """What is written here commits together with the item's "done" mark, or not at all."""
        with self.store.begin() as db:
            yield db
            ledger.close(db, self.item, self.result)
