"""ingest, status and worker."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from pnrelabel.cli import options
from pnrelabel.cli.session import answer

commands = Typer()


class Kind(StrEnum):
    mesh = "mesh"
    medline = "medline"
    umls = "umls"
    semmeddb = "semmeddb"
    predictions = "predictions"


@commands.command(epilog="Example: pnrelabel ingest medline baseline/ updatefiles/")
def ingest(
    kind: Annotated[Kind, Argument(case_sensitive=False, help="What the files hold.")],
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Files or folders; plain, .gz or .zip.")],
    detach: options.Detach = False,
    as_json: options.Json = False,
) -> None:
    """Load MeSH, citations, UMLS, SemMedDB or your own weak labels.

    A file that is already loaded changes nothing. A bad file is refused, and the others still load.
    """
    answer("ingest", as_json, lambda client: client.ingest(kind.value, paths, detach=detach))


@commands.command(epilog="Example: pnrelabel status --json")
def status(as_json: options.Json = False) -> None:
    """Show what the store holds, and how far the runs are."""
    answer("status", as_json, lambda client: client.status())


@commands.command(epilog="Example: pnrelabel worker --queues ingest,cpu")
def worker(
    queues: Annotated[str, Option(metavar="Q,...", help="From ingest, cpu and gpu.")] = "ingest,cpu,gpu",
    concurrency: Annotated[int | None, Option(min=1, help="Processes. [1 with the gpu queue, else one a core]")] = None,
    as_json: options.Json = False,
) -> None:
    """Run work items from the broker, and serve Prometheus metrics."""
    names = queues.replace(",", " ").split()
    answer("nothing", as_json, lambda client: client.worker(queues=names, concurrency=concurrency), queues=names)
