"""The result of a test, as it is stored and as `evaluate --json` prints it."""

from collections.abc import Collection
from typing import NotRequired

from typing_extensions import TypedDict

from pnrelabel.models.dataset.funnel import FunnelRow
from pnrelabel.models.dataset.summary import Category

Interval = tuple[float, float]


class TestDescription(TypedDict):
    """Where the test's labels came from. The other keys are for promoted concepts."""

    kind: str
    years: NotRequired[list[int]]
    funnel: NotRequired[list[FunnelRow]]
    problem: NotRequired[str | None]


class Measures(TypedDict):
    micro_precision: float
    micro_recall: float
    micro_f1: float
    macro_precision: float
    macro_recall: float
    macro_f1: float
    f1_variance: float


class MethodRow(Measures):
    """One base method, with or without relabelling. Only with it is there a gain."""

    base: str
    relabelled: bool
    micro_f1_interval: Interval
    macro_f1_interval: Interval
    wilcoxon_p: NotRequired[float]
    micro_f1_gain_interval: NotRequired[Interval]
    macro_f1_gain_interval: NotRequired[Interval]


class SweepRow(Measures):
    threshold: float


class LabelScores(TypedDict):
    precision: float
    recall: float
    f1: float
    hits: int
    wrong: int


class LabelRow(TypedDict):
    concept_ui: str
    descriptor_ui: str | None
    name: str
    gold: int
    co: LabelScores
    relabelled: LabelScores


class Band(TypedDict):
    """The pairs in one range of probability."""

    probability: float  # their mean
    right: float  # the share that is right
    pairs: int


class Support(TypedDict):
    """What measures rest on."""

    labels: int
    labels_with_gold: int  # macro averages are over these
    labels_with_10_gold: int  # or more
    gold: int


def support(golds: Collection[int]) -> Support:
    """From each label's number of gold articles."""
    return Support(
        labels=len(golds),
        labels_with_gold=sum(gold > 0 for gold in golds),
        labels_with_10_gold=sum(gold >= 10 for gold in golds),
        gold=sum(golds),
    )


class Measured(Support):
    """What follows from the outcomes alone."""

    threshold: float | None
    methods: list[MethodRow]  # base by base, each without and then with relabelling
    per_label: list[LabelRow]
    sweep: list[SweepRow]
    reliability: list[Band]


class Evaluation(Measured):
    model: str | None
    mesh_year: int
    test: TestDescription
    zero_shot: bool
    seen_labels: list[str]
    funnel: list[FunnelRow]  # these two are of the model's dataset
    categories: list[Category]
