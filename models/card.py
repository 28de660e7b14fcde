"""What a saved model says about itself, beside its weights."""

from pathlib import Path
from typing import Literal, NotRequired

from pydantic import BaseModel, ValidationError
from typing_extensions import TypedDict

from pnrelabel.models.dataset.summary import DatasetSummary
from pnrelabel.models.errors import InputError
from pnrelabel.models.recipe import Decision, Recipe

CARD_FILE = "pnrelabel.json"
MOST_INT8_ERROR = 0.01


class SeedSummary(TypedDict):
    """How the training of one seed went. A seed of DBM has only the required keys."""

    seed: NotRequired[int]
    pairs: NotRequired[int]
    false_negatives: NotRequired[int]
    losses: list[float]
    step: int
    examples: int
    seconds: float
    stopped_by: str
    validation: NotRequired[dict[str, float]]  # the encoder's precision, recall and f1
    test: NotRequired[dict[str, float]]


class Card(BaseModel):
    format: Literal[1] = 1
    fingerprint: str  # of the data and the settings that made it
    recipe: Recipe
    input: str = "[CLS] label [SEP] title abstract [SEP], with segment ids"
    signals: int | None  # the version of the screen's signals
    thresholds: dict[str, dict[str, float]]  # by average, then preset
    int8_error: float | None = None  # the mean change that int8 makes to the probability of calibration pairs
    labels: dict[str, list[str]]  # descriptor UIs, by role
    dataset: DatasetSummary
    seeds: list[SeedSummary]  # the chosen one first

    def threshold(self, decision: Decision) -> float:
        return self.thresholds[decision.average][decision.preset] if decision.threshold is None else decision.threshold

    @property
    def bears_int8(self) -> bool:
        return self.int8_error is not None and self.int8_error <= MOST_INT8_ERROR

    @property
    def seen(self) -> frozenset[str]:
        """The labels on which no result is zero-shot."""
        return frozenset(self.labels["training"] + self.labels["calibration"])

    def save(self, folder: Path) -> None:
        (folder / CARD_FILE).write_text(self.model_dump_json(indent=1), encoding="utf-8")


def read_card(folder: Path) -> Card:
    try:
        return Card.model_validate_json((folder / CARD_FILE).read_bytes())
    except OSError:
        raise InputError(folder, f"this is not a trained pnrelabel model: it has no {CARD_FILE}") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(folder / CARD_FILE, f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
