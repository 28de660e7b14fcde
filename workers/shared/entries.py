"""Resolve the concepts and descriptors that a request names."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from pnrelabel.models.errors import NotFoundError
from pnrelabel.workers.request import Entry

T = TypeVar("T")
PROBLEMS_SHOWN = 5


def resolve(entries: Iterable[Entry], find: Callable[[str], T]) -> list[T]:
    found, problems = [], []
    for entry in entries:
        try:
            found.append(find(entry.text))
        except NotFoundError as error:
            problems.append(f"{entry.where}: {error}")
            if len(problems) == PROBLEMS_SHOWN:
                break
    if problems:
        raise NotFoundError("\n".join(problems))
    return found
