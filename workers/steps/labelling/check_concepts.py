"""Look up the concepts that were asked for, so that a misspelt name fails the run now and not after the training."""

from functools import cached_property

from pnrelabel.db.corpus import own_concepts
from pnrelabel.db.sql import Connection
from pnrelabel.models.errors import NotFoundError
from pnrelabel.models.mesh.vocabulary import Descriptor
from pnrelabel.workers.facts import Mesh
from pnrelabel.workers.shared.backfill import Backfill
from pnrelabel.workers.shared.entries import resolve
from pnrelabel.workers.step import Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> None:
    Named(task, db).concepts()


class Named:
    """The concepts that a request names. MeSH's lookup takes seconds to build, so only a name asks for it."""

    def __init__(self, task: Task, db: Connection) -> None:
        self._task, self.own, self.backfill = task, own_concepts.lookup(db), Backfill(task, db)

    def concepts(self) -> set[str]:
        """Empty for a run on all concepts."""
        task, request = self._task, self._task.request
        found = resolve(request.concepts, self._listed) + resolve(request.descriptors, self._under)
        older = resolve(request.backfill, lambda text: self.backfill.checked(task.lookup.descriptor(text)))
        if year := request.backfill_year:
            if not (new := self.backfill.new_between(year, year)):
                raise NotFoundError(
                    f"MeSH {task.facts[Mesh].year} has no descriptor that is known to be new in {year}; "
                    f"load that year and the one before it"
                )
            older += new
        return set(older).union(*found)

    @cached_property
    def defined(self) -> dict[str, str]:
        """Concept -> its host, for those that a user has defined or added to, apart from descriptors' own."""
        hosts = {ui: one.host(self._task.vocabulary) for ui, one in self.own.current.items()}
        return {ui: host.ui for ui, host in hosts.items() if host and host.preferred.ui != ui}

    def _listed(self, typed: str) -> list[str]:
        """A descriptor stands for its concepts. Its own concept is back-filled, if it has no other or is asked for."""
        vocabulary, own = self._task.vocabulary, self.own.named(typed)
        ui = own.ui if own else self.own.concept_ui(self._task.lookup, typed)
        if (defined := self.own.current.get(ui)) and not defined.host(vocabulary):
            raise NotFoundError(
                f"this MeSH lacks the descriptor of {defined.name} ({ui}); give it another in its sheet"
            )
        if ui not in vocabulary.concepts or not vocabulary.concepts[ui].preferred:
            return [ui]
        held = [] if typed.strip().upper() == ui else self._held_by(vocabulary.holders[ui])
        if held and ui not in self.backfill.published:
            return held
        return [*held, self.backfill.checked(vocabulary.holders[ui])]

    def _under(self, typed: str) -> list[str]:
        descriptor = self._task.lookup.descriptor(typed)
        if found := self._held_by(descriptor):
            return found
        raise NotFoundError(
            f"{descriptor.name} ({descriptor.ui}) has no subordinate concept; "
            "`pnrelabel backfill` gives a descriptor to the articles that are older than it"
        )

    def _held_by(self, descriptor: Descriptor) -> list[str]:
        under = [ui for ui, host in self.defined.items() if host == descriptor.ui]
        return under + [concept.ui for concept in descriptor.concepts if concept.subordinate]


STEP = Step(plan, needs=(Mesh,))
