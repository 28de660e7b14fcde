"""Conditions applied in turn to a set of descriptors, with the count after each."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Step:
    condition: str
    descriptors: int


class Funnel(Generic[T]):
    def __init__(self, start: str, members: Iterable[T]) -> None:
        self.members = list(members)
        self.steps = [Step(start, len(self.members))]
        self.problem: str | None = None

    def keep(self, condition: str, holds: Callable[[T], object], advice: str) -> None:
        before = len(self.members)
        self.members = [member for member in self.members if holds(member)]
        self.steps.append(Step(condition, len(self.members)))
        if before and not self.members:
            self.problem = f'no labels are left: "{condition}" removed the last {before:,}; {advice}'
