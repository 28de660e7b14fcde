"""What a saved model says about itself, beside its weights."""

from pathlib import Path
from typing import Literal, NamedTuple, NotRequired

from pydantic import BaseModel
from typing_extensions import TypedDict

from pnrelabel.models.dataset.summary import DatasetSummary
from pnrelabel.models.errors import UsageError
from pnrelabel.models.recipe import Decision, Recipe, Screening
from pnrelabel.models.saved.contents import FileHash, files_in

CARD_FILE = "pnrelabel.json"
SIGNALS_VERSION = 2  # raise it when a signal is added, dropped or redefined, and rebuild the starter
MOST_INT8_ERROR = 0.01
TEXT_THRESHOLD_SHARE = 0.7
LEAST_GAIN = 0.005  # of F1. A smaller one is noise, and not worth the encoder's time


class SeedSummary(TypedDict):
    """How the training of one seed went. A seed of DBM has only the required keys."""

    seed: NotRequired[int]
    pairs: NotRequired[int]
    false_negatives: NotRequired[int]  # the positives among them
    minutes: NotRequired[float | None]  # the budget, as it was settled for the device
    max_tokens: NotRequired[int]
    losses: list[float]
    step: int
    examples: int
    seconds: float
    stopped_by: str
    validation: NotRequired[dict[str, float]]  # the encoder's precision, recall and f1
    test: NotRequired[dict[str, float]]


class CurvePoint(NamedTuple):
    """Micro-averaged over the calibration labels."""

    threshold: float
    precision: float
    recall: float


class EncoderGain(BaseModel):
    """What the encoder adds to the screen, on the calibration labels."""

    f1_without: float
    f1_with: float
    share_read: float  # of all pairs

    @property
    def is_worth_it(self) -> bool:
        return self.f1_with - self.f1_without >= LEAST_GAIN


class Card(BaseModel):
    format: Literal[2] = 2
    fingerprint: str  # of the data and the settings that made it
    recipe: Recipe
    credits: str = ""
    input: str = "[CLS] label [SEP] title abstract [SEP], with segment ids"
    signals: int | None  # the version of the screen's signals; None without a screen
    borrows_screen: bool = False  # it has none of its own, and uses the starter's
    thresholds: dict[str, dict[str, float]]  # by average, then preset
    curve: list[CurvePoint]
    encoder_gain: EncoderGain | None = None  # None unless a screen and an encoder were calibrated together
    int8_error: float | None = None  # the mean change that int8 makes to the probability of calibration pairs
    labels: dict[str, list[str]]  # descriptor UIs: by role, and under "vectors" those that the vectors learnt from
    dataset: DatasetSummary
    seeds: list[SeedSummary]  # of the encoder, the chosen one first. A model without an encoder has none
    files: dict[str, FileHash] | None = None  # those beside the card, by name. Format 1 did not note them

    def threshold(self, decision: Decision) -> float:
        if decision.precision is not None:
            return min(self._reaching("precision", decision.precision))
        if decision.recall is not None:
            return max(self._reaching("recall", decision.recall))
        return self.thresholds[decision.average][decision.preset] if decision.threshold is None else decision.threshold

    def text_threshold(self, decision: Decision) -> float:
        """For articles without the host. Less is known of them, so the best F is at a lower probability."""
        is_preset = decision.precision is None and decision.recall is None and decision.threshold is None
        return round(self.threshold(decision) * (TEXT_THRESHOLD_SHARE if is_preset else 1), 2)

    def _reaching(self, measure: str, wanted: float) -> list[float]:
        if not self.curve:
            raise UsageError(f"this model has no record of its {measure}; train it again, or use --threshold")
        if found := [point.threshold for point in self.curve if getattr(point, measure) >= wanted]:
            return found
        best = max(getattr(point, measure) for point in self.curve)
        raise UsageError(f"this model's {measure} is at most {best:g} on held-out labels, so it cannot give {wanted:g}")

    def runs_encoder(self, screening: Screening) -> bool:
        if screening.encoder == "always" and not self.seeds:
            raise UsageError("screen.encoder is `always`, but this model has no encoder")
        is_worth_it = bool(self.encoder_gain and self.encoder_gain.is_worth_it)
        return not self.signals or screening.encoder == "always" or (screening.encoder == "auto" and is_worth_it)

    @property
    def encoder_note(self) -> str:
        """What the encoder adds, in words."""
        if not self.signals:
            return "The encoder alone decides."
        if not self.seeds:
            return "The model has no encoder."
        if not (gain := self.encoder_gain):
            return "What the encoder adds to this screen is not measured, so it runs only if screen.encoder is always."
        figures = (
            f"On the calibration labels, micro-F1 is {gain.f1_with:.3f} with the encoder and {gain.f1_without:.3f}"
        )
        return f"{figures} without" + ("." if gain.is_worth_it else ", so it runs only if screen.encoder is always.")

    @property
    def bears_int8(self) -> bool:
        return self.int8_error is not None and self.int8_error <= MOST_INT8_ERROR

    @property
    def seen(self) -> frozenset[str]:
        """The labels on which no result is zero-shot."""
        return frozenset(ui for role, uis in self.labels.items() if role != "test" for ui in uis)

    def save(self, folder: Path) -> None:
        """Call it when all the other files are in the folder, since it notes their hashes."""
        self.files = {name: FileHash.of(path) for name, path in files_in(folder).items() if name != CARD_FILE}
        (folder / CARD_FILE).write_text(self.model_dump_json(indent=1), encoding="utf-8")
