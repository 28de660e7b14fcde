"""worker, migrate, doctor and health."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, Typer

from pnrelabel.cli import options
from pnrelabel.cli.answer import answer
from pnrelabel.cli.showing.results import Blocks
from pnrelabel.models.errors import UsageError
from pnrelabel.tables import Result

if TYPE_CHECKING:
    from pnrelabel.client import Client

commands = Typer()


@contextmanager
def service() -> Iterator["Client"]:
    """The client of a long-running process, whose stderr is a log and shows no progress."""
    from pnrelabel.client import Client
    from pnrelabel.workers.monitoring import logs

    with Client() as client:
        logs.start(client.settings)
        yield client


@commands.command(epilog="Example: pnrelabel worker --queues ingest,cpu")
def worker(
    queues: Annotated[str, Option(metavar="Q,...", help="From ingest, cpu and gpu.")] = "ingest,cpu,gpu",
    concurrency: Annotated[int | None, Option(min=1, help="Processes. [1 with the gpu queue, else one a core]")] = None,
    as_json: options.Json = False,
) -> None:
    """Run work items from the broker, and serve Prometheus metrics."""
    names = queues.replace(",", " ").split()

    def act(_: "Client") -> None:
        with service() as client:
            client.worker(queues=names, concurrency=concurrency)

    answer(lambda _: [], as_json, act, queues=names)


@commands.command(epilog="Example: pnrelabel migrate")
def migrate(as_json: options.Json = False) -> None:
    """Create the database's schema, or bring it up to date."""
    answer(lambda done: [f"The schema is at {done['schema']}."], as_json, lambda client: {"schema": client.migrate()})


@commands.command(epilog="Example: pnrelabel doctor")
def doctor(as_json: options.Json = False) -> None:
    """Check the database, schema, broker, workers, model, GPU and disk.

    It changes nothing, and ends with status 1 if a check fails.
    """
    found: dict[str, object] = {}

    def act(client: "Client") -> Result:
        found.update(client.doctor())
        return found

    answer(_checks, as_json, act)
    raise Exit(0 if found["ok"] else 1)


@commands.command(epilog="Example: pnrelabel health")
def health(as_json: options.Json = False) -> None:
    """Ask a running worker or scheduler whether it reaches the database and the broker.

    It asks at PNRELABEL_METRICS_PORT, and is quick enough for a container's health check.
    """
    from pnrelabel.workers.monitoring.health import problems
    from pnrelabel.workers.settings import read_settings

    try:
        found = problems(read_settings())
    except UsageError as error:
        found = [str(error)]
    if as_json or not found:
        print(json.dumps({"ok": not found, "problems": found}, indent=1) if as_json else "It is healthy.")
    for problem in found:
        print(f"error: {problem}", file=sys.stderr)
    raise Exit(1 if found else 0)


def _checks(result: Result) -> Blocks:
    for check in result["checks"]:
        yield f"{check['state']:8}{check['check']:10}{check['found']}"
        if check["advice"]:
            yield f"{'':18}{check['advice']}"
