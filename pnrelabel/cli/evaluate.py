"""evaluate."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from pnrelabel.cli import options, results
from pnrelabel.cli.answer import answer
from pnrelabel.models.errors import UsageError
from pnrelabel.models.sources import Base

if TYPE_CHECKING:
    from pnrelabel.client import Client

commands = Typer()


@commands.command(epilog="Example: pnrelabel evaluate --base alo3 --report report.html")
@options.with_method
def evaluate(
    *,
    labels: Annotated[Path | None, Option(metavar="FILE", help="Test on these leaf descriptors, one a line.")] = None,
    split_year: Annotated[
        int | None, Option(metavar="YEAR", help="With --labels: test from this year on, and train DBM on earlier ones.")
    ] = None,
    promoted: Annotated[
        str | None,
        Option(metavar="YEARS", help="Test on concepts promoted between loaded years: 2020,2022 or 2006-2020."),
    ] = None,
    retrobm: Annotated[Path | None, Option(metavar="DIR", help="Test on the RetroBM generator's files.")] = None,
    run: Annotated[int | None, Option(metavar="ID", min=1, help="Show the measures stored with this run.")] = None,
    bases: Annotated[
        list[Base] | None, Option("--base", case_sensitive=False, help="Beside CO. Can be repeated.")
    ] = None,
    method: options.Method,
    mesh_year: options.MeshYear = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Also write the report, with the figures.")] = None,
    full: Annotated[bool, Option("--full", help="Also show the dataset's tables, the sweep and each label.")] = False,
    detach: options.Detach = False,
    as_json: options.Json = False,
) -> None:
    """Measure the weak labels with and without relabelling.

    By default the test is the model's held-out descriptors.
    """

    def act(client: "Client") -> dict[str, Any]:
        if run:
            job, result = client.job(run), client.evaluation(run)
        else:
            job = client.evaluate(
                labels=labels,
                split_year=split_year,
                promoted=_years(promoted, client) if promoted else (),
                retrobm=retrobm,
                bases=bases or (),
                mesh_year=mesh_year,
                detach=detach,
                **method.keywords(),
            )
            result = job.result()
        if report and not detach:
            client.report(report, run=job.id)
        return result

    answer(results.measures_in_full if full else results.measures, as_json, act)


def _years(typed: str, client: "Client") -> list[int]:
    if not re.fullmatch(r"[0-9]{4}(-[0-9]{4}|(\s*,\s*[0-9]{4})+)", typed.strip()):
        raise UsageError(f"--promoted takes years such as 2020,2022 or 2006-2020, not {typed!r}")
    years = [int(year) for year in re.findall(r"[0-9]+", typed)]
    return years + [year for year in client.mesh_years() if "-" in typed and years[0] < year < years[1]]
