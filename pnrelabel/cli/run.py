"""demo and run."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from pnrelabel.cli import options
from pnrelabel.cli.answer import answer
from pnrelabel.cli.showing import results
from pnrelabel.models.errors import UsageError
from pnrelabel.tables import Result

if TYPE_CHECKING:
    from pnrelabel.client import Client

commands = Typer()
REAL_RUN = "pnrelabel run --mesh desc2026.xml --medline baseline/ --out out"
Out = Annotated[Path, Option(metavar="DIR", help="The folder for labels.tsv and report.html.")]


@commands.command(epilog="Example: pnrelabel demo --out demo")
def demo(out: Out = Path("pnrelabel-demo"), as_json: options.Json = False) -> None:
    """Do all that `run` does, on a small invented sample.

    It uses a store of its own, and leaves yours as it is.
    """
    answer(_demo, as_json, lambda client: client.demo(out), out=str(out))


@commands.command(epilog=f"Example: {REAL_RUN}")
@options.with_method
def run(
    *,
    medline: Annotated[
        list[str], Option(metavar="PATH", help="A file of citations, a folder or a URL. Can be repeated.")
    ],
    out: Out,
    mesh: Annotated[
        str | None, Option(metavar="FILE", help="MeSH's descriptor file, its URL or its year. [the newest loaded]")
    ] = None,
    umls: Annotated[str | None, Option(metavar="FILE", help="MRCONSO.RRF, which SemMedDB needs.")] = None,
    semmeddb: Annotated[list[str] | None, Option(metavar="PATH", help="ENTITY, and SENTENCE. Can be repeated.")] = None,
    concepts: options.Concepts = None,
    descriptors: options.Descriptors = None,
    backbone: options.Backbone = None,
    method: options.Method,
    as_of: options.AsOf = None,
    fresh: options.Fresh = False,
    detach: options.Detach = False,
    as_json: options.Json = False,
) -> None:
    """Ingest, train, relabel, evaluate, and write the labels and a report.

    With --model it does not train, and with too few citations it uses the starter model.
    Run again, it goes on where it stopped, or labels only what is new.
    """

    def act(client: "Client") -> object:
        if backbone and (method.model or method.weak_only):
            raise UsageError("--backbone is for training, which --model and --weak-only skip")
        return client.run(
            mesh,
            medline,
            out,
            umls=umls or (),
            semmeddb=semmeddb or (),
            concepts=concepts,
            descriptors=descriptors or (),
            fresh=fresh,
            detach=detach,
            **method.keywords(backbone=backbone, as_of=as_of),
        )

    answer(results.outcome, as_json, act, out=str(out))


def _demo(result: Result) -> results.Blocks:
    yield from results.outcome(result)
    yield f"\n{result['notice']}\nFor real data:\n  {REAL_RUN}"
