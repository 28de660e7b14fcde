"""How a step is declared.

A run is a list of steps. A step is planned once, which gives facts and items. The next is planned when those items have
finished. The items of one kind are a stage, which is what users see as one line of progress.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import TypeAdapter

from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Queue, Work
from pnrelabel.workers.facts import Fact
from pnrelabel.workers.task import Task

P = TypeVar("P")


@dataclass(frozen=True)
class Nothing:
    """The payload of an item for which the run's request and facts say all."""


@dataclass(frozen=True)
class Part:
    """The payload of an item that works on one part of the corpus."""

    part: int


class Cost(NamedTuple):
    """For a dry run, of one article or pair. The figures are from the benchmarks in docs/performance.md."""

    unit: str  # the key of an item's result that counts them
    bytes: int
    core_seconds: float | None = None  # None for a neural model, which gets a trial on the machine at hand


@dataclass(frozen=True)
class Stage(Generic[P]):
    kind: str  # of its items, in the ledger, the metrics and `--json`
    title: str  # in progress bars
    queue: Queue
    payload: type[P]  # a dataclass, which is stored with each item as JSON
    work: Callable[[Task, P], None]  # does one item, and ends in `task.finish()`
    cost: Cost | None = None

    def item(self, key: str, payload: P, *, size: int = 0, queue: Queue | None = None) -> Work:
        """`key` tells it from the run's other items of this kind."""
        return Work(self.kind, key, self._adapter.dump_python(payload, mode="json"), queue or self.queue, size)

    def do(self, task: Task) -> None:
        self.work(task, self._adapter.validate_python(task.item.payload))

    @cached_property
    def _adapter(self) -> TypeAdapter[P]:
        return TypeAdapter(self.payload)


@dataclass(frozen=True)
class Step:
    plan: Callable[[Task, Connection], Iterable[Work] | None]
    stages: tuple[Stage[Any], ...] = ()
    needs: tuple[type[Fact], ...] = ()  # a step that gives each of these must come earlier in every kind of run
    may_use: tuple[type[Fact], ...] = ()  # only some kinds of run have these
    gives: tuple[type[Fact], ...] = ()
    unless: type[Fact] | None = None  # a run that has this fact skips the step
    despite_failures: bool = False  # it is planned even though an earlier item has failed

    def planned(self, task: Task, db: Connection) -> list[Work]:
        """Give the step's facts to the task, and return its items."""
        if self.unless and self.unless.key in task.facts.stored:
            return []
        task.facts = task.facts.limited((*self.needs, *self.may_use), self.gives)
        return list(self.plan(task, db) or ())

    def do(self, task: Task) -> None:
        """Do the task's item, which is of one of this step's stages."""
        task.facts = task.facts.limited((*self.needs, *self.may_use, *self.gives), ())
        next(stage for stage in self.stages if stage.kind == task.item.kind).do(task)
