"""models and score."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option, Typer

from pnrelabel.cli import options
from pnrelabel.cli.answer import answer
from pnrelabel.cli.showing.results import Blocks, written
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
        str | None,
        Option(metavar="NAME_OR_DIR", help="A trained model, a folder or a Hugging Face name. [the default]"),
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
    """List, choose, import, export and delete trained models."""
    if context.invoked_subcommand is None:
        list_models(as_json)


@models.command("list", epilog="Example: pnrelabel models list")
def list_models(as_json: options.Json = False) -> None:
    """List the models. The first is the default, which is used when none is named."""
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
    """Check an exported model, add it to the store, and make it the default."""
    answer(
        lambda result: [f"Imported as {result['model']}", "It is now the default model."],
        as_json,
        lambda client: {"model": client.import_model(folder, name=name)},
    )


@models.command("use", epilog="Example: pnrelabel models use my-model")
def use_model(
    name: Annotated[str, Argument(help="A model in the store, or starter.")], as_json: options.Json = False
) -> None:
    """Make a model the default, which runs and the scheduler use when none is named."""
    answer(lambda _: [f"{name} is now the default model."], as_json, lambda client: client.use_model(name), model=name)


@models.command("delete", epilog="Example: pnrelabel models delete default-1a2b3c4d")
def delete_model(name: str, as_json: options.Json = False) -> None:
    """Delete a model, with its files and its stored scores. The labels that it gave stay."""
    answer(lambda _: [f"Deleted {name}"], as_json, lambda client: client.delete_model(name), model=name)


def _listed(result: Result) -> Blocks:
    rows = [
        [m["name"], "yes" if m["default"] else "", m["recipe"], m["backbone"] or "none", f"{m['threshold']:g}"]
        for m in result["models"]
    ]
    yield Table("Models", ["name", "default", "recipe", "backbone", "threshold"], rows, 4) if rows else NO_MODEL
