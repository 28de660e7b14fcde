"""A recipe holds every number of the method. `paper` and `default` are two sets of values."""

from collections.abc import Mapping
from datetime import date
from difflib import get_close_matches
from os import PathLike
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from pnrelabel.models.errors import UsageError

PUBMEDBERT = "microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract"
SMALL_BACKBONE = "cross-encoder/ms-marco-MiniLM-L6-v2"

CPU_BUDGET = {"minutes": 5, "max_tokens": 128}
GPU_BUDGET = {"minutes": 60, "max_tokens": 384}  # most abstracts fit whole

Preset = Literal["precise", "balanced", "recall"]
Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0)]
Size = Annotated[int, Field(gt=0)]
Amount = Annotated[float, Field(gt=0)]
Tokens = Annotated[int, Field(ge=16, le=512)]


def _seeds(value: object) -> object:
    return str(value).split(",") if isinstance(value, str | int) else value


Seeds = Annotated[tuple[Count, ...], BeforeValidator(_seeds), Field(min_length=1)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)


class CandidateRule(Section):
    rule: Literal["host", "family"] = "host"
    """`family`: articles with the host or any descendant. `host`: only descendants that meet the next two settings."""
    descendant_hits: Size = 3
    """Under the `host` rule, CO must find the concept in this many of a descendant's articles."""
    descendant_rate: Share = 0.5
    """It must also find it there at least this often, as a share of how often it does in the host's articles."""


class Screening(Section):
    enabled: bool = True
    """Give every pair a probability from learnt vectors and cheap signals. Otherwise the encoder reads all PN pairs."""
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """The vectors start from this model's word pieces: a Hugging Face name or a folder. Only training needs it."""
    max_articles: Size = 250_000
    """The vectors are learnt from a uniform sample of at most this many articles."""
    epochs: Size = 8
    """Passes over those articles."""
    cut: Annotated[float, Field(ge=0, le=0.5)] = 0.05
    """A pair is in doubt, and the encoder reads it, if the screen's probability is at least this far from 0 and 1."""
    encoder: Literal["auto", "always", "never"] = "auto"
    """Whether the encoder reads them. `auto`: if calibration found that it helps. With `never`, none is trained."""


class Selection(Section):
    as_of: Size | None = None
    """Use only descriptors that existed in this MeSH year."""
    window_years: Size | None = None
    """With `as_of`, use articles completed in this many years up to November of that year."""
    completed_from: date | None = None
    """First `DateCompleted` of the articles; overrides the window."""
    completed_to: date | None = None
    """Last `DateCompleted` of the articles; overrides the window."""
    min_misses: Count = 0
    """Condition 5: the false negatives that CO must have."""
    min_recall: Share = 0.0
    """Condition 6: the lowest recall of CO."""
    max_recall: Share = 1.0
    """Condition 6: the highest recall of CO."""
    max_share: Share = 1.0
    """The largest share of its host's articles that a label may cover."""
    family_share: Share = 1 / 3
    """Share of the hosts whose leaves all stand in at once, as siblings."""
    full_weight_articles: Size | None = 30
    """In training and calibration, a label with more articles counts no more than one with so many."""
    min_host_articles: Count = 10
    """The articles that a label and its host must have together."""
    calibration_share: Share = 0.2
    """Share of the labels that is held out to choose the threshold."""
    test_share: Share = 0.1
    """Share of the labels that is held out for `evaluate`."""
    max_training_labels: Size | None = 4000
    """At most this many labels are trained on."""
    max_calibration_labels: Size = 600
    """At most this many labels choose the threshold."""
    max_test_labels: Count = 300
    """At most this many labels are held out for `evaluate`."""
    max_label_articles: Size | None = 2000
    """A label with more candidates gives a uniform sample of them to the dataset."""
    seed: Count = 10
    """Draws the held-out labels and the split."""

    @model_validator(mode="after")
    def _leaves_training_labels(self) -> Self:
        if self.calibration_share + self.test_share >= 1:
            raise ValueError("calibration_share and test_share leave no labels to train on")
        return self


class FineTuning(Section):
    """How an encoder is trained, for the relabeler and for DBM."""

    learning_rate: Amount = 5e-5
    """AdamW's learning rate."""
    decay: bool = True
    """Warm the rate up, let it fall to zero, and clip gradients. Otherwise it is constant."""
    dropout: Share | None = 0.0
    """Replaces the backbone's dropout."""
    batch_size: Size = 16
    """Examples in one step."""
    epochs: Size = 3
    """Passes over the training examples, at most."""
    patience: Size = 1
    """Training ends after this many epochs in a row that do not lower the validation loss."""
    minutes: Amount | None = None
    """Time budget for the training steps of one seed."""
    max_tokens: Tokens = 512
    """Longer inputs lose the end of the abstract."""
    seeds: Seeds = (0,)
    """Each seed trains as a work item of its own."""
    validation_share: Annotated[float, Field(gt=0, lt=1)] = 0.1
    """Share of the examples that decides on early stopping."""
    max_validation: Size | None = 1000
    """At most this many validation examples are read after an epoch."""
    negatives_per_positive: Amount = 10
    """Undersampling keeps at most this many negatives per positive of a label."""


class Training(FineTuning):
    backbone: str = PUBMEDBERT
    """A BERT-family model: a Hugging Face name or a folder."""
    minutes: Amount | Literal["auto"] | None = "auto"  # type: ignore[assignment]  # `tuning` has it as a number
    """Time budget for the training steps of one seed. `auto` is 5 on a CPU and 60 on a GPU."""
    max_tokens: Tokens | Literal["auto"] = "auto"  # type: ignore[assignment]
    """The longest input. `auto` is 128 if the model is trained on a CPU, and 384 on a GPU."""
    test_share: Share = 0.0
    """Share of the training labels' pairs that is left whole and measured once, at the end."""
    negatives_per_positive: Amount = 4
    """Undersampling keeps at most this many negatives per positive of a label."""
    min_negatives: Count = 2
    """Negatives that a label keeps even when it has no positive."""
    label_text: Literal["name", "terms"] = "terms"
    """The encoder reads the label's name, or its name, synonyms and host."""
    article_text: Literal["start", "sentences"] = "sentences"
    """Of a long article it reads the start, or the title and the sentences that have most of the label's words."""
    threshold_tolerance: Share = 0.005
    """The threshold is the highest whose F is this close to the best. Real concepts are rarer than stand-ins."""

    @model_validator(mode="after")
    def _leaves_training_pairs(self) -> Self:
        if self.validation_share + self.test_share >= 1:
            raise ValueError("validation_share and test_share leave no pairs to train on")
        return self

    def settled(self, *, on_gpu: bool) -> Self:
        """With numbers in place of `auto`."""
        budget = GPU_BUDGET if on_gpu else CPU_BUDGET
        return self.with_budget({key: value for key, value in budget.items() if getattr(self, key) == "auto"})

    def with_budget(self, budget: Mapping[str, object]) -> Self:
        return self.model_validate(dict(self) | dict(budget))

    @property
    def tuning(self) -> FineTuning:
        assert "auto" not in (self.minutes, self.max_tokens), "the budget is not settled"
        return self


class Decision(Section):
    threshold: Share | None = None
    """A pair above this probability is labelled. By default the model's own, for the preset."""
    precision: Share | None = None
    """Take the lowest threshold at which this share of the calibration labels' pairs is right."""
    recall: Share | None = None
    """Take the highest threshold at which this share of the calibration labels' articles is found."""
    preset: Preset = "balanced"
    """The model's threshold with the best F0.5 (`precise`), F1 (`balanced`) or F2 (`recall`)."""
    average: Literal["micro", "macro"] = "micro"
    """The average over the calibration labels that this threshold maximises."""
    without_host: bool = True
    """Also label articles that lack the host's heading, from their text."""

    @model_validator(mode="after")
    def _has_one_aim(self) -> Self:
        if sum(aim is not None for aim in (self.threshold, self.precision, self.recall)) > 1:
            raise ValueError("give only one of --threshold, --precision and --recall")
        return self


class Retrospective(Section):
    min_gold: Count = 10
    """Rule 4: articles with the new descriptor, completed from its first year on."""
    min_host_articles: Count = 10
    """Rule 5: the fewest articles of the host's family completed before that year."""
    max_host_articles: Count = 1_000_000
    """Rule 5: the most."""
    min_co: Count = 10
    """Rule 6: CO positives among those."""


PAPER_FINE_TUNING: dict[str, Any] = {
    "decay": False,
    "dropout": None,
    "batch_size": 8,
    "minutes": None,
    "max_tokens": 512,
    "seeds": (0, 27, 42, 61, 80, 97),
    "max_validation": None,
    "negatives_per_positive": 10,
}


class Recipe(Section):
    name: str = "default"
    candidates: CandidateRule = CandidateRule()
    screen: Screening = Screening()
    dataset: Selection = Selection()
    train: Training = Training()
    decision: Decision = Decision()
    retro: Retrospective = Retrospective()
    dbm: FineTuning = FineTuning(**PAPER_FINE_TUNING, learning_rate=3e-5, epochs=12)

    @property
    def trains_encoder(self) -> bool:
        return not self.screen.enabled or self.screen.encoder != "never"


RECIPES = {
    "default": Recipe(),
    "paper": Recipe(
        name="paper",
        candidates=CandidateRule(rule="family"),
        screen=Screening(enabled=False),
        dataset=Selection(
            window_years=2,
            min_misses=50,
            min_recall=0.4,
            max_recall=0.6,
            family_share=0,
            full_weight_articles=None,
            min_host_articles=0,
            max_training_labels=None,
            max_calibration_labels=18,
            max_test_labels=70,
            max_label_articles=None,
        ),
        train=Training(
            **PAPER_FINE_TUNING,
            learning_rate=1e-5,
            epochs=5,
            validation_share=0.2,
            test_share=0.2,
            min_negatives=0,
            label_text="name",
            article_text="start",
            threshold_tolerance=0,
        ),
        decision=Decision(average="macro", without_host=False),
    ),
}


def make_recipe(base: str | Recipe = "default", changes: Mapping[str, object] | None = None) -> Recipe:
    """A recipe with changes such as {"train.epochs": 2}. The text "none" lifts a limit."""
    if isinstance(base, str) and base not in RECIPES:
        raise UsageError(f"there is no recipe {base!r}; choose {' or '.join(RECIPES)}")
    values = (RECIPES[base] if isinstance(base, str) else base).model_dump()
    known = [f"{section}.{key}" for section, keys in values.items() if isinstance(keys, dict) for key in keys]
    for setting, value in (changes or {}).items():
        if setting not in known:
            nearest = get_close_matches(setting, known, cutoff=0.5)
            raise UsageError(f"there is no setting {setting!r}" + (f"; try {', '.join(nearest)}" if nearest else ""))
        section, key = setting.split(".")
        value = str(value) if isinstance(value, PathLike) else value
        values[section][key] = None if str(value).lower() == "none" else value
    try:
        return Recipe.model_validate(values)
    except ValidationError as error:
        raise UsageError("; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())) from None
