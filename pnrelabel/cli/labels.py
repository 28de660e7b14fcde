"""export, report and show."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from pnrelabel.cli import options
from pnrelabel.cli.session import answer

commands = Typer()
show = Typer(
    name="show",
    help="Show an article or a concept, with its labels and their reasons.",
    epilog="Example: pnrelabel show article 31452104",
    no_args_is_help=True,
)
commands.add_typer(show)
Out = Annotated[Path, Option(metavar="FILE", help="The file to write.")]


@commands.command(epilog="Example: pnrelabel export --out labels.tsv")
def export(out: Out, run: options.Run = None, as_json: options.Json = False) -> None:
    """Write the published labels, or one run's, as TSV."""
    answer("written", as_json, lambda client: {"rows": client.export(out, run=run)}, out=str(out))


@commands.command(epilog="Example: pnrelabel report --out report.html")
def report(out: Out, run: options.Run = None, as_json: options.Json = False) -> None:
    """Write a run's report: by default, the last published run's."""
    answer("written", as_json, lambda client: client.report(out, run=run), out=str(out))


@show.command(epilog="Example: pnrelabel show article 31452104")
def article(pmid: Annotated[int, Argument(min=1, max=2**31 - 1)], as_json: options.Json = False) -> None:
    """Show a citation, its headings and its labels."""
    answer("article", as_json, lambda client: client.show_article(pmid))


@show.command(epilog='Example: pnrelabel show concept "Early Onset Alzheimer Disease"')
def concept(
    name: Annotated[str, Argument(metavar="NAME_OR_UI")],
    limit: Annotated[int, Option(min=1, help="Articles to show from each source.")] = 10,
    as_json: options.Json = False,
) -> None:
    """Show a concept and its articles."""
    answer("concept", as_json, lambda client: client.show_concept(name, limit=limit))
