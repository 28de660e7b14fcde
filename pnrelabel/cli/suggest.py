"""suggest."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from pnrelabel.cli import options
from pnrelabel.cli.answer import answer
from pnrelabel.cli.showing import suggestions
from pnrelabel.models.errors import UsageError
from pnrelabel.output import STDOUT
from pnrelabel.tables import Result

if TYPE_CHECKING:
    from pnrelabel.client import Client

commands = Typer()


@commands.command(epilog='Example: pnrelabel suggest --text "Dementia that began before the age of fifty"')
def suggest(
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="A plain text, or citations. By default a text on stdin.")
    ] = None,
    text: Annotated[str | None, Option("--text", metavar="TEXT", help="The text itself.")] = None,
    limit: Annotated[int, Option(min=1, metavar="N", help="Concepts for each text or citation.")] = 10,
    min_score: Annotated[float, Option(metavar="P", help="Only concepts with at least this probability.")] = 0,
    model: options.Model = None,
    mesh_year: Annotated[
        int | None, Option(metavar="YEAR", help="A loaded MeSH year. By default the published labels', or the newest.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write a table: .tsv, .csv, .jsonl or .parquet, or - for stdout.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Suggest concepts for a text or for citations, with probabilities and reasons. Nothing is stored."""

    def act(client: "Client") -> Result:
        if as_json and str(out) == STDOUT:
            raise UsageError("--json and --out - would both write to stdout")
        source = _source(file, text)
        result = client.suggest(source, limit=limit, min_score=min_score, model=model, mesh_year=mesh_year, out=out)
        sys.stderr.writelines(f"note: {note}\n" for note in result["notes"])
        return result | ({"out": str(out)} if out else {})

    answer(suggestions.written if out else suggestions.suggested, as_json, act)


def _source(file: Path | None, text: str | None) -> Path | str:
    from pnrelabel.ingest.texts import read_stream

    if file and text is not None:
        raise UsageError("give FILE or --text, not both")
    if text is not None:
        return text
    if file and str(file) != "-":
        return file
    if not sys.stdin or (not file and sys.stdin.isatty()):
        raise UsageError("give a FILE, --text, or a text on stdin")
    return read_stream(sys.stdin.buffer, Path("stdin"))
