"""export."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from pnrelabel.cli import options
from pnrelabel.cli.answer import answer
from pnrelabel.cli.showing.results import Blocks
from pnrelabel.models.errors import UsageError
from pnrelabel.models.sources import SOURCES
from pnrelabel.output import STDOUT
from pnrelabel.tables import Result

if TYPE_CHECKING:
    from pnrelabel.client import Client

commands = Typer()


@commands.command(epilog='Example: pnrelabel export --out fad.ris --concept "Familial Alzheimer Disease (FAD)"')
def export(
    out: Annotated[Path, Option(metavar="FILE", help="The file to write, or - for stdout. Add .gz to compress it.")],
    format_name: Annotated[
        str | None,
        Option(
            "--format",
            metavar="NAME",
            help="tsv, csv, jsonl, parquet, ris, bioasq, bioasq-train, pmids or query. By default from the suffix.",
        ),
    ] = None,
    concept: Annotated[
        list[str] | None, Option(metavar="NAME_OR_UI", help="Only this concept. Can be repeated.")
    ] = None,
    concepts: Annotated[
        Path | None, Option(metavar="FILE", help="Only these concepts: ids or names, one a line.")
    ] = None,
    descriptor: Annotated[
        list[str] | None, Option(metavar="NAME_OR_UI", help="Only this descriptor's concepts. Can be repeated.")
    ] = None,
    source: Annotated[
        list[str] | None,
        Option(metavar="NAME", help=f"Only labels from {', '.join(SOURCES)}. Can be repeated."),
    ] = None,
    min_score: Annotated[float | None, Option(metavar="P", help="Only labels with at least this score.")] = None,
    articles: options.Articles = None,
    extra: Annotated[
        list[str] | None,
        Option(metavar="COLUMNS", help="Add title, year, run_id, mesh_year or model, as in --extra title,year."),
    ] = None,
    run: options.Run = None,
    as_json: options.Json = False,
) -> None:
    """Write the published labels, or one run's, to a file."""

    def act(client: "Client") -> dict[str, Any]:
        from pnrelabel.export import plan

        if as_json and str(out) == STDOUT:
            raise UsageError("--json and --out - would both write to stdout")
        if concept and concepts:
            raise UsageError("give --concept or --concepts, not both")
        rows = client.export(
            out,
            run=run,
            format=format_name,
            concepts=concept or concepts,
            descriptors=descriptor or (),
            sources=source or (),
            min_score=min_score,
            articles=articles,
            extras=[name.strip() for names in extra or () for name in names.split(",")],
        )
        return {"rows": rows, "of": "articles" if plan(out, format_name).format.of_articles else "labels"}

    answer(_written, as_json, act, out=str(out))


def _written(result: Result) -> Blocks:
    if result["out"] != STDOUT:
        yield f"Wrote {result['out']}: {result['rows']:,} {result['of']}"
