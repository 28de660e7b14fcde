"""report."""

from typer import Typer

from pnrelabel.cli import options
from pnrelabel.cli.results import written
from pnrelabel.cli.session import answer

commands = Typer()


@commands.command(epilog="Example: pnrelabel report --out report.html")
def report(out: options.OutFile, run: options.Run = None, as_json: options.Json = False) -> None:
    """Write a run's report: by default, the last published run's."""
    answer(written, as_json, lambda client: client.report(out, run=run), out=str(out))
