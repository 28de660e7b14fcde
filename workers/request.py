"""What a run was asked to do, and what its stages have found out."""

import hashlib
import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from pnrelabel.ingest.remote.listing import Remote
from pnrelabel.ingest.remote.urls import is_url, shown
from pnrelabel.models.quality.holding import Limits
from pnrelabel.models.recipe import Recipe

Base = Literal["co", "alo3", "dbm", "imported"]
SourceKind = Literal["mesh", "medline", "umls", "sentences", "entities", "predictions", "retrobm"]


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(to_jsonable_python(parts), sort_keys=True).encode()).hexdigest()


class Source(BaseModel):
    kind: SourceKind
    path: Path  # of a URL, only the file's name
    stamp: str  # size and time: a changed file makes a new run
    url: str | None = None

    @property
    def shown(self) -> str:
        return shown(self.url or str(self.path))


def source_at(kind: SourceKind, file: Remote) -> Source:
    if is_url(file.location):
        return Source(kind=kind, path=Path(file.name), stamp=file.stamp, url=file.location)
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
        return not (self.concepts or self.descriptors)


class Voters(BaseModel):
    """The seeds of one DBM, and the concept of each output."""

    concepts: list[str]
    seeds: list[str]  # fingerprints


class Facts(BaseModel):
    files: list[dict[str, Any]] = []
    mesh_year: int = 0
    vocabulary_id: int = 0
    corpus: str = ""
    through: int = 0  # the last part of the corpus that the run sees
    matching: str = ""  # the signature of its inputs
    matching_id: int = 0
    umls_ids: list[int] = []
    entity_ids: list[int] = []
    embedding_id: int | None = None
    embedder: tuple[str, int] | None = None
    embedded_headings: list[str] | None = None
    dataset_id: int = 0
    dataset: dict[str, Any] = {}
    model: str | None = None
    threshold: float | None = None
    voters: list[Voters] = []
    test: dict[str, Any] = {}
    labels: dict[str, int] = {}
    promoted_pools: list[int] = []  # which the run shows as they stand
    previous_run: int | None = None  # the one that was published last when this one ended
    held: list[str] = []
