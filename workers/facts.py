"""What a run's steps have found out, for the later ones. Facts are stored with the run, as JSON."""

from collections.abc import Collection
from copy import copy
from typing import ClassVar, Self, TypeVar, cast

from pydantic import BaseModel, ConfigDict

from pnrelabel.db.sql import Json
from pnrelabel.models.dataset.summary import DatasetSummary
from pnrelabel.models.quality.results import TestDescription


class Fact(BaseModel):
    """Stored runs hold these, so a change to a key or a field needs a migration."""

    model_config = ConfigDict(frozen=True, defer_build=True)
    key: ClassVar[str]


class Mesh(Fact):
    key = "mesh"
    year: int
    vocabulary_id: int


class Matching(Fact):
    """The state of the corpus that the run sees, and CO's finds in it."""

    key = "matching"
    id: int  # of the analysis
    signature: str  # names its inputs
    corpus: str  # a fingerprint of the loaded citations
    through: int  # the last part that the run sees
    umls_ids: list[int]
    entity_ids: list[int]


class Dataset(Fact):
    key = "dataset"
    id: int
    summary: DatasetSummary


class Trained(Fact):
    """The model that the run has trained, or has taken instead: an earlier run's, or the starter."""

    key = "trained"
    model: str


class Relabeler(Fact):
    """The model that the run labels with. A run on weak labels only has none."""

    key = "relabeler"
    model: str
    threshold: float
    has_screen: bool
    runs_encoder: bool
    text_threshold: float = 1.0  # for articles that have no headings


class Concepts(Fact):
    """The run has a pool for each concept that it publishes."""

    key = "concepts"


class Leads(Fact):
    """The searches that give the run's concepts candidates without their host."""

    key = "leads"
    COMMON: ClassVar[str] = "common"
    searches: dict[str, int]  # the id of an analysis: under a concept that has its own, and under COMMON for the rest

    def search_of(self, concept_ui: str) -> int | None:
        return self.searches.get(concept_ui) or self.searches.get(self.COMMON)


class Coverage(Fact):
    """Numbers of articles."""

    key = "coverage"
    articles: int
    from_text: int  # those without headings, if their text was read
    left_out: dict[str, int]  # by cause


class Test(Fact):
    key = "test"
    description: TestDescription


class Voters(BaseModel):
    """The seeds of one DBM, and the concept of each output."""

    concepts: list[str]
    seeds: list[str]  # fingerprints


class Dbm(Fact):
    key = "dbm"
    voters: list[Voters]


class Publication(Fact):
    key = "publication"
    labels: dict[str, int]  # the run's totals
    previous_run: int | None  # the one that was published last when this one ended
    held: list[str]  # the reasons not to publish it
    doubted: tuple[str, ...] = ()  # the concepts that those are about, where the corpus or MeSH is the cause


F = TypeVar("F", bound=Fact)


class UndeclaredFactError(Exception):
    """A mistake in a step's declaration."""


class Facts:
    """A run's facts by their type, as in `facts[Mesh].year`."""

    def __init__(self, stored: Json) -> None:
        self.stored = dict(stored)
        self._parsed: dict[type[Fact], Fact] = {}
        self._readable: Collection[type[Fact]] | None = None
        self._givable: Collection[type[Fact]] = ()

    def limited(self, reads: Collection[type[Fact]], gives: Collection[type[Fact]]) -> Self:
        """The same facts, for a step. It can use only those that it has declared, so its declaration stays true."""
        view = copy(self)
        view._readable, view._givable = {*reads, *gives}, gives
        return view

    def get(self, kind: type[F]) -> F | None:
        if self._readable is not None and kind not in self._readable:
            raise UndeclaredFactError(f"the step reads {kind.__name__}, but does not declare that it needs it")
        if kind not in self._parsed and kind.key in self.stored:
            self._parsed[kind] = kind.model_validate(self.stored[kind.key])
        return cast("F | None", self._parsed.get(kind))

    def __getitem__(self, kind: type[F]) -> F:
        if (fact := self.get(kind)) is None:
            raise LookupError(f"no step has given this run its {kind.__name__}")
        return fact

    def give(self, fact: Fact) -> None:
        if type(fact) not in self._givable:
            raise UndeclaredFactError(f"the step gives {type(fact).__name__}, but does not declare that")
        self._parsed[type(fact)], self.stored[fact.key] = fact, fact.model_dump(mode="json")
