"""worker."""

from typing import Annotated

from typer import Option, Typer

from pnrelabel.cli import options
from pnrelabel.cli.session import answer

commands = Typer()


@commands.command(epilog="Example: pnrelabel worker --queues ingest,cpu")
def worker(
    queues: Annotated[str, Option(metavar="Q,...", help="From ingest, cpu and gpu.")] = "ingest,cpu,gpu",
    concurrency: Annotated[int | None, Option(min=1, help="Processes. [1 with the gpu queue, else one a core]")] = None,
    as_json: options.Json = False,
) -> None:
    """Run work items from the broker, and serve Prometheus metrics."""
    names = queues.replace(",", " ").split()
    answer(lambda _: [], as_json, lambda client: client.worker(queues=names, concurrency=concurrency), queues=names)
