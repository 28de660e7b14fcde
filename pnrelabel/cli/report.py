"""report and diff."""

from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from pnrelabel import tables
from pnrelabel.cli import options
from pnrelabel.cli.answer import answer
from pnrelabel.cli.showing.results import Blocks, written
from pnrelabel.models.errors import UsageError
from pnrelabel.tables import Result

if TYPE_CHECKING:
    from pnrelabel.client import Client

commands = Typer()
SHOWN_OF_EACH_KIND = 5


@commands.command(epilog="Example: pnrelabel report --out report.html")
def report(out: options.OutFile, run: options.Run = None, as_json: options.Json = False) -> None:
    """Write a run's report: by default, the last published run's."""
    answer(written, as_json, lambda client: client.report(out, run=run), out=str(out))


@commands.command(epilog="Example: pnrelabel diff 3 7 --out pairs.tsv")
def diff(
    runs: Annotated[
        list[int] | None, Argument(metavar="[OLD] NEW", min=1, help="Runs, as `runs` numbers them.")
    ] = None,
    mesh: Annotated[
        tuple[int, int] | None, Option(metavar="OLD NEW", min=1, help="Compare two loaded years of MeSH instead.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write every difference to this .tsv, .csv, .jsonl or .parquet file.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Compare two runs, or two years of MeSH.

    One run is compared with what was published when it ended. By default it is the last published run.
    """

    def act(client: "Client") -> object:
        if mesh and runs:
            raise UsageError("compare either runs or, with --mesh, years")
        return client.diff_mesh(*mesh, out=out) if mesh else client.diff(*runs or (), out=out)

    def view(result: Result) -> Blocks:
        yield from _mesh(result) if mesh else _runs(result)
        if out:
            yield from written(result)

    answer(view, as_json, act, out=out and str(out))


def _runs(difference: Result) -> Blocks:
    yield tables.compared(difference)
    yield f"Labels: {', '.join(f'{difference[kind]:,} {name}' for kind, name in tables.LABEL_CHANGES.items())}."
    yield tables.most_changed(difference)
    yield tables.backfilled(difference["backfilled"], tables.MOST_CHANGED)
    yield tables.method_changes(difference)
    if difference["mesh"]:
        yield ""
        yield from _mesh(difference["mesh"])


def _mesh(mesh: Result) -> Blocks:
    kinds = groupby(mesh["changes"], lambda change: change["kind"])
    shown = [change for _, changes in kinds for change in islice(changes, SHOWN_OF_EACH_KIND)]
    yield from (tables.mesh_counts(mesh), tables.mesh_changes(shown))
    if len(shown) < len(mesh["changes"]):
        yield f"These are the first {SHOWN_OF_EACH_KIND} of each kind; --json has all."
