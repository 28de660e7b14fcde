"""review."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from pnrelabel.cli import options
from pnrelabel.cli.answer import answer
from pnrelabel.cli.showing.results import Blocks, counted
from pnrelabel.models.errors import UsageError
from pnrelabel.tables import Result, Table, plural

if TYPE_CHECKING:
    from pnrelabel.client import Client

commands = Typer()


@commands.command(epilog='Example: pnrelabel review "Alzheimer Disease, Early Onset" --out sheet.csv')
def review(
    concept: Annotated[str | None, Argument(metavar="[NAME_OR_UI]")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write a sample to this .csv or .tsv sheet.")] = None,
    unsure: Annotated[
        bool, Option("--unsure", help="In place of a random sample, the articles on which a decision helps most.")
    ] = False,
    size: Annotated[int | None, Option(metavar="N", min=1, help="Articles on the sheet. [50]")] = None,
    source: Annotated[
        list[str] | None, Option(metavar="NAME", help="Sample only this source, such as relabel. Can be repeated.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Another seed draws another sample. [0]")] = None,
    load: Annotated[Path | None, Option(metavar="FILE", help="Store the decisions of this sheet.")] = None,
    withdraw: Annotated[
        list[int] | None, Option(metavar="PMID", help="Forget the decision on this article. Can be repeated.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write a sheet to accept or reject, load its decisions, or show a concept's precision and recall.

    Decisions count at once. At the next `relabel`, the model also learns from them.
    """
    given: dict[str, Any] = {"size": size, "sources": source, "seed": seed, "unsure": unsure or None}
    sampling = {name: value for name, value in given.items() if value is not None}

    def act(client: "Client") -> dict[str, Any]:
        if sum(map(bool, (out, load, withdraw))) > 1:
            raise UsageError("give only one of --out, --load and --withdraw")
        if sampling and not out:
            raise UsageError("--unsure, --size, --source and --seed choose a sample, and so need --out")
        if load and not concept:
            return client.review_load(load)
        if load or not concept:
            raise UsageError("name a concept, or give --load and no concept: a sheet names its own")
        if out:
            return {"out": str(out), "rows": client.review_sheet(concept, out, **sampling)}
        return client.review_withdraw(concept, withdraw) if withdraw else client.review(concept)

    sheet = partial(_sheet, "article" if unsure else "label")
    answer(sheet if out else _loaded if load else precision, as_json, act)


def _sheet(noun: str, result: Result) -> Blocks:
    yield f"Wrote {result['out']}: {plural(result['rows'], noun)}"
    yield "Write accept or reject in its first column, then give it to `pnrelabel review --load`."


def _loaded(result: Result) -> Blocks:
    yield f"Decisions: {counted(result['decisions'])}"
    for concept in result["concepts"]:
        yield ""
        yield from precision(concept)
    if any(concept["completeness"] for concept in result["concepts"]):
        yield "\nThe next `pnrelabel relabel` learns from these decisions."


def precision(result: Result) -> Blocks:
    decisions = counted({kind: len(result[kind]) for kind in ("accepted", "rejected")})
    yield f"Decisions on {result['concept']} ({result['concept_ui']}): {decisions}"
    if not result["published"]:
        yield "No published run has this concept. Decisions take effect when one does."
    sources = result["sources"] | ({"all": result["all"]} if len(result["sources"]) > 1 else {})
    rows = [
        [name, *(f"{row[count]:,}" for count in ("labels", "reviewed", "accepted")), *_estimate(row)]
        for name, row in sources.items()
    ]
    header = ["source", "labels", "reviewed", "accepted", "precision", "95% interval"]
    note = "Only random samples count here."
    note += " `all` weighs the sources by their labels, and needs a sample of each." * ("all" in sources)
    yield Table("Precision of the method, before review", header, rows, note=note)
    if expected := result.get("completeness"):
        yield (
            f"\nEstimated recall: {expected['recall']:.0%}. About {expected['missing']:,.0f} of its candidates still "
            f"lack the label, and about {expected['wrong']:,.0f} of its labels are wrong."
        )


def _estimate(row: Result) -> tuple[str, str]:
    if row["precision"] is None:
        return "", ""
    return f"{row['precision']:.2f}", f"{row['low']:.2f} to {row['high']:.2f}"
