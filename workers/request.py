"""What a run was asked to do."""

import hashlib
import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field
from pydantic_core import to_jsonable_python

from pnrelabel.ingest.remote import logins
from pnrelabel.ingest.remote.listing import Remote
from pnrelabel.ingest.remote.urls import bare, is_url, shown, split
from pnrelabel.models.quality.holding import Limits
from pnrelabel.models.recipe import Recipe
from pnrelabel.models.sources import INCLUDE_CO, Base


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(to_jsonable_python(parts), sort_keys=True).encode()).hexdigest()


class Source(BaseModel):
    kind: str  # of the item that loads it
    path: Path  # of a URL, only the file's name
    stamp: str  # size and time: a changed file makes a new run
    url: str | None = None  # without a user name, password and query
    given_url: str | None = Field(None, exclude=True, repr=False)  # with them; it is never stored or hashed
    query_from: Literal["source", "command"] | None = None  # PNRELABEL_SOURCE or a one-off URL; None if it has no query
    query: str = Field("", repr=False)  # a one-off URL's, for workers; it is removed when the run ends

    @property
    def shown(self) -> str:
        return shown(self.url or str(self.path))

    def to_store(self, nlm_source: str, for_workers: bool) -> "Source":
        """It says where its query is to be found, and holds it only if workers have no other way to get it."""
        if not (self.given_url and (query := split(self.given_url).query)):
            return self
        if query == logins.source_query(self.given_url, nlm_source):
            return self.model_copy(update={"query_from": "source"})
        return self.model_copy(update={"query_from": "command", "query": query if for_workers else ""})


def source_at(kind: str, file: Remote) -> Source:
    if is_url(file.location):
        url = file.location
        return Source(kind=kind, path=Path(file.name), stamp=file.stamp, url=bare(url), given_url=url)
    return Source(kind=kind, path=Path(file.location), stamp=file.stamp)


class Entry(BaseModel):
    """A concept or a descriptor, as the user wrote it."""

    text: str
    where: str


class UseCase(BaseModel):
    """A label from the RetroBM generator's files."""

    descriptor_ui: str
    hosts: tuple[str, ...]
    valid: tuple[str, ...]
    test: Path
    train: Path | None
    where: str


class Request(BaseModel):
    recipe: Recipe = Recipe()
    sources: list[Source] = []
    mesh_year: int | None = None
    model: str | None = None
    weak_only: bool = False
    name: str | None = None  # for the model to train
    excluded: list[Entry] = []
    concepts: list[Entry] = []
    descriptors: list[Entry] = []
    backfill: list[Entry] = []  # descriptors
    backfill_year: int | None = None  # and all those that are new in this year
    bases: list[Base] = ["co"]
    test_labels: list[Entry] = []
    split_year: int | None = None
    promoted: list[int] = []
    use_cases: list[UseCase] = []
    fresh: bool = False  # label every article again, where an earlier run's labels could be added to
    complete_baseline: int | None = None  # the number of its first file
    limits: Limits | None = None  # past which the run is held back

    @property
    def is_whole(self) -> bool:
        """Whether it labels every subordinate concept."""
        return not (self.concepts or self.descriptors or self.backfill or self.backfill_year)

    @property
    def looks_outside(self) -> bool:
        """Whether articles without a concept's host can get it."""
        return self.recipe.decision.without_host and self.bases[0] in INCLUDE_CO
