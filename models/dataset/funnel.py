"""Conditions applied in turn to a set of descriptors, with the count after each."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from typing_extensions import TypedDict

T = TypeVar("T")


class FunnelRow(TypedDict):
    condition: str
    descriptors: int  # that are left after it


class Funnel(Generic[T]):
    def __init__(self, start: str, members: Iterable[T]) -> None:
        self.members = list(members)
        self.rows = [FunnelRow(condition=start, descriptors=len(self.members))]
        self.problem: str | None = None

    def keep(self, condition: str, holds: Callable[[T], object], advice: str) -> None:
        before = len(self.members)
        self.members = [member for member in self.members if holds(member)]
        self.rows.append(FunnelRow(condition=condition, descriptors=len(self.members)))
        if before and not self.members:
            self.problem = f'no labels are left: "{condition}" removed the last {before:,}; {advice}'
