"""export."""

from typer import Typer

from pnrelabel.cli import options
from pnrelabel.cli.results import written
from pnrelabel.cli.session import answer

commands = Typer()


@commands.command(epilog="Example: pnrelabel export --out labels.tsv")
def export(out: options.OutFile, run: options.Run = None, as_json: options.Json = False) -> None:
    """Write the published labels, or one run's, as TSV."""
    answer(written, as_json, lambda client: {"rows": client.export(out, run=run)}, out=str(out))
