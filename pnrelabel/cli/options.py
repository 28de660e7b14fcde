"""Options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from pnrelabel.models.errors import UsageError

if TYPE_CHECKING:
    from pnrelabel.running import method as running


Json = Annotated[bool, Option("--json", help="Print one JSON document on stdout.")]
Detach = Annotated[bool, Option("--detach", help="Leave the work to the workers, and return at once.")]
Recipe = Annotated[str | None, Option(metavar="NAME", help="default or paper.")]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting of the recipe, as in train.epochs=2. Can be repeated."),
]
Model = Annotated[
    str | None, Option(metavar="NAME", help="A trained model, the folder of an exported one, or starter.")
]
WeakOnly = Annotated[bool, Option("--weak-only", help="Use no relabeler, and so no model.")]
Threshold = Annotated[float | None, Option(help="Label above this probability. By default the model's own.")]
Preset = Annotated[str | None, Option(metavar="NAME", help="precise, balanced or recall.")]
Precision = Annotated[
    float | None, Option(metavar="SHARE", help="Choose the threshold so that this share of the labels is right.")
]
Recall = Annotated[
    float | None, Option(metavar="SHARE", help="Choose the threshold so that this share of the articles is found.")
]
MeshYear = Annotated[int | None, Option(metavar="YEAR", help="A loaded MeSH year. By default the newest.")]
AsOf = Annotated[int | None, Option(metavar="YEAR", help="Train only on descriptors that existed in this year.")]
Exclude = Annotated[Path | None, Option(metavar="FILE", help="Descriptors to keep out of the dataset, one a line.")]
Backbone = Annotated[
    str | None, Option(metavar="NAME", help="The model to fine-tune: a Hugging Face name or a folder. [PubMedBERT]")
]
Name = Annotated[str | None, Option(help="The model's name. By default its recipe and a hash.")]
Concepts = Annotated[Path | None, Option(metavar="FILE", help="Label only these concepts: ids or names, one a line.")]
Descriptors = Annotated[
    list[str] | None,
    Option("--descriptor", metavar="UI", help="Label only this descriptor's concepts: id or name. Can be repeated."),
]
Articles = Annotated[
    Path | None, Option(metavar="FILE", help="Only the articles of this file, such as a saved search.")
]
OutFile = Annotated[Path, Option(metavar="FILE", help="The file to write.")]
Fresh = Annotated[bool, Option("--fresh", help="Start over, and do not add to an earlier run's labels.")]
Run = Annotated[int | None, Option(metavar="ID", min=1, help="A run, as `runs` numbers them.")]

SETTINGS = {
    "as_of": "dataset.as_of",
    "backbone": "train.backbone",
    "threshold": "decision.threshold",
    "preset": "decision.preset",
    "precision": "decision.precision",
    "recall": "decision.recall",
}


def changes(pairs: list[str] | None, **flags: object) -> dict[str, object]:
    """The recipe's changes, from --set and from the flags that are short for a setting."""
    if malformed := [pair for pair in pairs or () if "=" not in pair]:
        raise UsageError(f"--set takes KEY=VALUE, not {malformed[0]!r}")
    given = {key.strip(): value.strip() for key, _, value in (pair.partition("=") for pair in pairs or ())}
    return {**given, **{SETTINGS[flag]: value for flag, value in flags.items() if value is not None}}


@dataclass(frozen=True)
class Method:
    """How to label: the options of `run`, `relabel`, `evaluate` and `scheduler`."""

    model: Model = None
    weak_only: WeakOnly = False
    recipe: Recipe = None
    threshold: Threshold = None
    preset: Preset = None
    precision: Precision = None
    recall: Recall = None
    settings: Set = None

    def keywords(self, **flags: object) -> "running.Method":
        """For the Client. `flags` are the command's own that are short for a setting."""
        aims = {"threshold": self.threshold, "preset": self.preset, "precision": self.precision, "recall": self.recall}
        altered = changes(self.settings, **aims, **flags)
        return {"model": self.model, "weak_only": self.weak_only, "recipe": self.recipe, "changes": altered}


def with_method(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the options of a Method in place of the command's parameter `method`, and gather them into it."""
    shared = inspect.signature(Method).parameters

    @wraps(command)
    def gathering(**given: Any) -> None:
        command(method=Method(**{name: given.pop(name) for name in shared}), **given)

    own = inspect.signature(command).parameters.values()
    spread = [one for parameter in own for one in (shared.values() if parameter.name == "method" else [parameter])]
    gathering.__annotations__ = {parameter.name: parameter.annotation for parameter in spread}
    vars(gathering)["__signature__"] = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in spread])
    return gathering
