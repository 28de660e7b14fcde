"""What a dataset says about itself. It is stored as JSON, also in the card of each model that is trained on it."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from pnrelabel.models.dataset.funnel import FunnelRow

Role = Literal["training", "calibration", "test"]


class Category(TypedDict):
    """How CO does on the descriptors of one top-level MeSH category."""

    category: str
    descriptors: int
    precision: float
    precision_deviation: float
    recall: float
    recall_deviation: float


class PairCount(TypedDict):
    pairs: int
    false_negatives: int


class DatasetSummary(TypedDict):
    fingerprint: NotRequired[str]  # this and `pairs` are added by the run that uses the dataset
    recipe: str
    mesh_year: int
    articles: int
    funnel: list[FunnelRow]
    categories: list[Category]
    labels: dict[str, int]  # by role
    problem: str | None  # why nothing can be trained on it
    pairs: NotRequired[dict[str, PairCount]]
