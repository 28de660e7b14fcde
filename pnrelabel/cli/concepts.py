"""concepts."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

from pnrelabel.cli import options
from pnrelabel.cli.answer import answer
from pnrelabel.cli.showing.results import Blocks
from pnrelabel.tables import Result, Table

NO_CONCEPTS = "You have no concepts or synonyms of your own. `pnrelabel ingest concepts SHEET` adds some."
ITEMISED = ("terms", "not_terms", "examples")

commands = Typer()
concepts = Typer(name="concepts", epilog="Example: pnrelabel concepts list")
commands.add_typer(concepts)


@concepts.callback(invoke_without_command=True)
def _concepts(context: Context, as_json: options.Json = False) -> None:
    """List and remove your own concepts and synonyms, which `ingest concepts` loads."""
    if context.invoked_subcommand is None:
        list_concepts(as_json=as_json)


@concepts.command("list", epilog="Example: pnrelabel concepts list --out concepts.csv")
def list_concepts(
    out: Annotated[
        Path | None, Option(metavar="SHEET", help="Write them as .csv or .tsv, to edit and ingest again.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """List your own concepts, and your additions to MeSH's."""
    written = {"out": str(out)} if out else {}
    answer(_listed, as_json, lambda client: {"concepts": client.concepts(out=out)}, **written)


@concepts.command(epilog='Example: pnrelabel concepts remove "Posterior Cortical Atrophy"')
def remove(name: Annotated[str, Argument(metavar="NAME_OR_UI")], as_json: options.Json = False) -> None:
    """Remove an own concept, or your additions to a concept of MeSH.

    An own concept's labels are hidden at once. A MeSH concept's change at the next `relabel`.
    """
    answer(_removed, as_json, lambda client: client.remove_concept(name))


def _listed(result: Result) -> Blocks:
    rows = [
        [
            one["concept_ui"],
            one["concept"],
            "own" if one["own"] else "addition",
            one["descriptor"] or "none in the newest MeSH",
            *(f"{len(one[key]):,}" for key in ITEMISED),
        ]
        for one in result["concepts"]
    ]
    yield Table("Your concepts", ["id", "concept", "kind", "descriptor", *ITEMISED], rows, 4) if rows else NO_CONCEPTS
    if "out" in result:
        yield f"Wrote {result['out']}"


def _removed(result: Result) -> Blocks:
    concept = f"{result['concept']} ({result['concept_ui']})"
    if result["own"]:
        yield f"Removed {concept}. Its labels are hidden."
    else:
        yield f"Removed your additions to {concept}. Its labels change at the next `pnrelabel relabel`."
