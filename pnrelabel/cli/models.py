"""models and score."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option, Typer

from pnrelabel.cli import options
from pnrelabel.cli.answer import answer
from pnrelabel.cli.results import Blocks, written
from pnrelabel.tables import Result, Table

if TYPE_CHECKING:
    from pnrelabel.client import Client

NO_MODEL = "The store has no model of its own yet, so `relabel` uses the starter."

commands = Typer()
models = Typer(name="models", epilog="Example: pnrelabel models list")
commands.add_typer(models)


@commands.command(epilog="Example: pnrelabel score pairs.tsv --model my-model")
def score(
    pairs: Annotated[Path, Argument(metavar="PAIRS.tsv", help="A table with the columns label and text.")],
    model: Annotated[
        str | None, Option(metavar="NAME_OR_DIR", help="A trained model, a folder or a Hugging Face name. [the newest]")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Print the encoder's probability for each pair, one a line.

    This is the encoder alone, without the screen or the calibration.
    """

    def act(client: "Client") -> object:
        found = client.score(pairs, model=model)
        if as_json:
            return {"probabilities": list(found)}
        return sys.stdout.writelines(f"{probability:.6g}\n" for probability in found)

    answer(lambda _: [], as_json, act)


@models.callback(invoke_without_command=True)
def _models(context: Context, as_json: options.Json = False) -> None:
    """List, import and export trained models."""
    if context.invoked_subcommand is None:
        list_models(as_json)


@models.command("list", epilog="Example: pnrelabel models list")
def list_models(as_json: options.Json = False) -> None:
    """List the models. The first is used by default."""
    answer(_listed, as_json, lambda client: {"models": client.models()})


@models.command("export", epilog="Example: pnrelabel models export default-1a2b3c4d my-model")
def export_model(name: str, folder: Path, as_json: options.Json = False) -> None:
    """Write a model as a folder, which transformers can open too."""
    answer(written, as_json, lambda client: client.export_model(name, folder), out=str(folder))


@models.command("import", epilog="Example: pnrelabel models import my-model")
def import_model(
    folder: Annotated[Path, Argument(help="An exported model.")],
    name: options.Name = None,
    as_json: options.Json = False,
) -> None:
    """Add an exported model to the store."""
    answer(
        lambda result: [f"Imported as {result['model']}"],
        as_json,
        lambda client: {"model": client.import_model(folder, name=name)},
    )


def _listed(result: Result) -> Blocks:
    rows = [[m["name"], m["recipe"], m["backbone"] or "none", f"{m['threshold']:g}"] for m in result["models"]]
    yield Table("Models", ["name", "recipe", "backbone", "threshold"], rows, 3) if rows else NO_MODEL
