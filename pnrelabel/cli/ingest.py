"""ingest."""

from typing import Annotated

from typer import Argument, Typer

from pnrelabel.cli import options
from pnrelabel.cli.answer import answer
from pnrelabel.cli.showing import results
from pnrelabel.ingest.kinds import Kind

commands = Typer()


@commands.command(epilog="Example: pnrelabel ingest medline baseline/ updatefiles/")
def ingest(
    kind: Annotated[Kind, Argument(case_sensitive=False, help="What the files hold.")],
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files, folders or URLs. For MeSH, also a year.")],
    detach: options.Detach = False,
    as_json: options.Json = False,
) -> None:
    """Load MeSH, citations, UMLS, SemMedDB, your own weak labels, or a sheet of your own concepts and synonyms.

    A file that is already loaded changes nothing, except that a sheet of concepts is applied again.
    A bad file is refused, and the others still load.
    """
    answer(results.outcome, as_json, lambda client: client.ingest(kind, paths, detach=detach))
