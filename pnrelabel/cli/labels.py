"""show."""

from typing import Annotated

from typer import Argument, Option, Typer

from pnrelabel.cli import options
from pnrelabel.cli.answer import answer
from pnrelabel.cli.review import precision
from pnrelabel.cli.showing.results import Blocks, counted
from pnrelabel.tables import Result, Table

commands = Typer()
show = Typer(
    name="show",
    help="Show an article or a concept, with its labels and their reasons.",
    epilog="Example: pnrelabel show article 31452104",
    no_args_is_help=True,
)
commands.add_typer(show)

NOT_GIVEN = {
    "rejected": "Rejected in review",
    "not found": "Concepts of its headings that it did not get",
    "newer than the run": "Not decided, as the article is newer than the last run",
    "not run": "Not decided, as no published run has them",
}
NAMES_SHOWN = 8


@show.command(epilog="Example: pnrelabel show article 31452104")
def article(pmid: Annotated[int, Argument(min=1, max=2**31 - 1)], as_json: options.Json = False) -> None:
    """Show a citation, its headings, and its labels with their reasons."""
    answer(_article, as_json, lambda client: client.show_article(pmid))


@show.command(epilog='Example: pnrelabel show concept "Alzheimer Disease, Early Onset"')
def concept(
    name: Annotated[str, Argument(metavar="NAME_OR_UI")],
    limit: Annotated[int, Option(min=1, help="Articles to show from each source.")] = 10,
    articles: options.Articles = None,
    as_json: options.Json = False,
) -> None:
    """Show a concept, its precision, and its articles with their reasons."""
    answer(_concept, as_json, lambda client: client.show_concept(name, limit=limit, articles=articles))


def _reason(row: Result) -> str:
    scored = row["score"] is not None and (row["score"] < 1 or row["source"] in ("relabel", "dbm", "imported"))
    model = f"model {row['model']}, " if row["source"] in ("relabel", "text") and row["model"] else ""
    score = f" {row['score']:.2f}" if scored else ""
    sentence = "(the title)" if row["sentence"] == row.get("title") else f'"{row["sentence"]}"'
    return (
        f"  {row['source']}{score}, {row['reason']} [{model}MeSH {row['mesh_year']}, run {row['run_id']}]\n  {sentence}"
    )


def _article(result: Result) -> Blocks:
    yield f"PMID {result['pmid']} ({result['year'] or 'no year'}): {result['title']}\n\n{result['abstract']}\n"
    yield f"Headings: {'; '.join(result['heading_names'].get(ui, ui) for ui in result['headings']) or 'none'}"
    if result["keywords"]:
        yield f"Keywords: {'; '.join(result['keywords'])}"
    yield f"Labels: {len(result['labels']) or 'none'}"
    for row in result["labels"]:
        yield f"\n{row['concept']} ({row['concept_ui']})\n{_reason(row)}"
    for why, opening in NOT_GIVEN.items():
        if names := [row["concept"] for row in result["not_given"] if row["why"] == why]:
            more = f"; and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
            yield f"\n{opening}: {'; '.join(names[:NAMES_SHOWN])}{more}"


def _other_host(origin: Result, is_own: bool) -> str:
    host = f"{origin['descriptor']} ({origin['descriptor_ui']})"
    if origin["backfilled"]:
        hosts = "; ".join(f"{name} ({ui})" for ui, name in origin["hosts"].items())
        return f"They are on articles from before this descriptor, and were found among those of {hosts}."
    if is_own:
        return f"They date from run {origin['run_id']}, when it was under {host}."
    return f"They date from MeSH {origin['mesh_year']}, when it was a concept of {host}."


def _concept(result: Result) -> Blocks:
    yield f"{result['name']} ({result['concept_ui']}), in {result['descriptor']} ({result['descriptor_ui']})"
    yield from filter(None, ["This is your own concept." if result["own"] else result["scope_note"]])
    yield f"Terms: {'; '.join(result['terms'])}"
    added = {
        "Your terms": [] if result["own"] else result["own_terms"],
        "Terms that rule an article out": result["not_terms"],
        "Example PMIDs": result["examples"],
    }
    yield from (f"{title}: {'; '.join(map(str, items))}" for title, items in added.items() if items)
    origin = result["origin"]
    yield f"Labels: {counted(result['counts'])}{'' if origin else ', as no published run has this concept'}"
    if origin and origin["descriptor_ui"] != result["descriptor_ui"]:
        yield _other_host(origin, result["own"])
    yield Table("Its subordinate concepts", ["id", "name"], list(result["subordinate_concepts"].items()), 2)
    if result["review"]["accepted"] or result["review"]["rejected"]:
        yield from precision(result["review"])
    for row in result["articles"]:
        yield f"\nPMID {row['pmid']}: {row['title']}\n{_reason(row)}"
