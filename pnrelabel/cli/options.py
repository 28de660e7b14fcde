"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from pnrelabel.models.errors import UsageError


class Base(StrEnum):
    co = "co"
    alo3 = "alo3"
    dbm = "dbm"
    imported = "imported"


Json = Annotated[bool, Option("--json", help="Print one JSON document on stdout.")]
Detach = Annotated[bool, Option("--detach", help="Leave the work to the workers, and return at once.")]
Recipe = Annotated[str | None, Option(metavar="NAME", help="default or paper.")]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting of the recipe, as in train.epochs=2. Can be repeated."),
]
MeshYear = Annotated[int | None, Option(metavar="YEAR", help="A loaded MeSH year. By default the newest.")]
AsOf = Annotated[int | None, Option(metavar="YEAR", help="Train only on descriptors that existed in this year.")]
Exclude = Annotated[Path | None, Option(metavar="FILE", help="Descriptors to keep out of the dataset, one a line.")]
Backbone = Annotated[
    str | None, Option(metavar="NAME", help="The model to fine-tune: a Hugging Face name or a folder. [PubMedBERT]")
]
Name = Annotated[str | None, Option(help="The model's name. By default its recipe and a hash.")]
Model = Annotated[str | None, Option(metavar="NAME", help="A trained model, or the folder of an exported one.")]
WeakOnly = Annotated[bool, Option("--weak-only", help="Use no relabeler, and so no model.")]
Threshold = Annotated[float | None, Option(help="Relabel above this probability. By default the model's own.")]
Preset = Annotated[str | None, Option(metavar="NAME", help="precise, balanced or recall. Needs no new scoring.")]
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
}


def changes(pairs: list[str] | None, **flags: object) -> dict[str, object]:
    """The recipe's changes, from --set and from the flags that are short for a setting."""
    if malformed := [pair for pair in pairs or () if "=" not in pair]:
        raise UsageError(f"--set takes KEY=VALUE, not {malformed[0]!r}")
    given = {key.strip(): value.strip() for key, _, value in (pair.partition("=") for pair in pairs or ())}
    return {**given, **{SETTINGS[flag]: value for flag, value in flags.items() if value is not None}}
