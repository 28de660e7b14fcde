"""show."""

from typing import Annotated

from typer import Argument, Option, Typer

from pnrelabel.cli import options
from pnrelabel.cli.results import Blocks, counted
from pnrelabel.cli.session import answer
from pnrelabel.tables import Result, Table

commands = Typer()
show = Typer(
    name="show",
    help="Show an article or a concept, with its labels and their reasons.",
    epilog="Example: pnrelabel show article 31452104",
    no_args_is_help=True,
)
commands.add_typer(show)


@show.command(epilog="Example: pnrelabel show article 31452104")
def article(pmid: Annotated[int, Argument(min=1, max=2**31 - 1)], as_json: options.Json = False) -> None:
    """Show a citation, its headings and its labels."""
    answer(_article, as_json, lambda client: client.show_article(pmid))


@show.command(epilog='Example: pnrelabel show concept "Early Onset Alzheimer Disease"')
def concept(
    name: Annotated[str, Argument(metavar="NAME_OR_UI")],
    limit: Annotated[int, Option(min=1, help="Articles to show from each source.")] = 10,
    as_json: options.Json = False,
) -> None:
    """Show a concept and its articles."""
    answer(_concept, as_json, lambda client: client.show_concept(name, limit=limit))


def _score(row: Result) -> str:
    return "" if row["score"] is None else f"{row['score']:.2f}"


def _article(result: Result) -> Blocks:
    yield f"PMID {result['pmid']} ({result['year'] or 'no year'}): {result['title']}\n\n{result['abstract']}\n"
    yield f"Headings: {'; '.join(result['heading_names'].get(ui, ui) for ui in result['headings']) or 'none'}"
    rows = [[r["concept"], r["concept_ui"], r["source"], r["reason"], _score(r)] for r in result["labels"]]
    yield Table("Labels", ["concept", "id", "source", "reason", "score"], rows, 4) if rows else "Labels: none"


def _concept(result: Result) -> Blocks:
    yield f"{result['name']} ({result['concept_ui']}), in {result['descriptor']} ({result['descriptor_ui']})"
    yield from filter(None, [result["scope_note"]])
    yield f"Terms: {'; '.join(result['terms'])}"
    yield f"Labels: {counted(result['counts'])}"
    yield Table("Its subordinate concepts", ["id", "name"], list(result["subordinate_concepts"].items()), 2)
    rows = [[str(r["pmid"]), r["title"], r["source"], r["reason"], _score(r)] for r in result["articles"]]
    yield Table("Articles", ["PMID", "title", "source", "reason", "score"], rows, 4)
