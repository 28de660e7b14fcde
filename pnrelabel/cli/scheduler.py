"""scheduler and skip."""

import os
import signal
import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from pnrelabel.cli import options
from pnrelabel.cli.answer import answer
from pnrelabel.cli.services import service
from pnrelabel.cli.showing import results

if TYPE_CHECKING:
    from pnrelabel.client import Client

commands = Typer()


@commands.command(epilog="Example: pnrelabel scheduler --source nlm --every 3600")
@options.with_method
def scheduler(
    *,
    source: Annotated[
        str | None, Option(metavar="nlm|URL|DIR", help="NLM's servers, or a mirror. [PNRELABEL_SOURCE, or nlm]")
    ] = None,
    every: Annotated[float, Option(metavar="SECONDS", help="The time between polls.")] = 3600,
    once: Annotated[bool, Option("--once", help="Poll once, wait for the run, and end: for cron.")] = False,
    method: options.Method,
    backbone: options.Backbone = None,
    as_json: options.Json = False,
) -> None:
    """Load and label each new MeSH year, baseline and update file.

    It uses the default model, and trains one if there is none. A run whose labels look wrong is held back.
    With --once, the status is 1 for as long as a gap, or a failed, cancelled or held run, leaves files unpublished.
    """

    def act(client: "Client") -> object:
        given = method.keywords(backbone=backbone)
        if once:
            return client.poll(**given, every=every) or {"run": None}
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        with service() as own:
            own.serve_metrics()
            own.scheduler(**given, every=every)
        return None

    if source:
        os.environ["PNRELABEL_SOURCE"] = source
    answer(lambda result: results.outcome(result) if result.get("run") else ["Nothing is new."] * once, as_json, act)


@commands.command(epilog="Example: pnrelabel skip pubmed26n1300.xml.gz")
def skip(
    file: Annotated[str, Argument(metavar="FILE", help="The name of one of NLM's numbered files.")],
    undo: Annotated[bool, Option("--undo", help="Let the scheduler load it after all.")] = False,
    as_json: options.Json = False,
) -> None:
    """Let the scheduler pass over a file that is missing or stays corrupt.

    The new citations, revisions and deletions in it are not loaded.
    """
    said = f"From the next poll on, the scheduler {'no longer passes' if undo else 'passes'} over this file."
    answer(lambda _: [said], as_json, lambda client: client.skip(file, undo=undo), skipped=not undo)
