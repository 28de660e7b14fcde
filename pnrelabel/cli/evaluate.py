"""evaluate."""

import re
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from pnrelabel import tables
from pnrelabel.cli import options
from pnrelabel.cli.answer import answer
from pnrelabel.cli.showing import results
from pnrelabel.models.errors import UsageError
from pnrelabel.models.sources import Base
from pnrelabel.tables import Result, plural

if TYPE_CHECKING:
    from pnrelabel.client import Client

commands = Typer()
CONCEPTS_SHOWN = 20
LEFT_OUT_SHOWN = 5
JUDGED = {
    "decided pairs": "only the pairs that have a decision. They are not a random sample, so these figures need not "
    "hold for other articles, and recall is only over the decided pairs",
    "listed pairs": "only the pairs that have an answer",
    "listed articles": "each of the file's concepts, on every article that it lists. It has no column of answers, "
    "so its rows are the right labels, and any other label on those articles is wrong",
    "given articles": "each of the file's concepts, on every article of --articles. It has no column of answers, "
    "so its rows are the right labels, and any other label on those articles is wrong",
    "whole store": "the file's one concept, on every article in the store. It has no column of answers, so its rows "
    "are the right labels, and any other label is wrong. If you have read only some articles, give those as --articles",
}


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
    gold: Annotated[
        str | None,
        Option(metavar="FILE", help="Measure the published labels against your own answers: a sheet, or `reviews`."),
    ] = None,
    articles: Annotated[
        Path | None,
        Option(metavar="FILE", help="With --gold: judge the articles of this file, such as a saved search."),
    ] = None,
    run: Annotated[
        int | None,
        Option(metavar="ID", min=1, help="Show this run's stored measures or, with --gold, take its labels."),
    ] = None,
    bases: Annotated[
        list[Base] | None, Option("--base", case_sensitive=False, help="Beside CO. Can be repeated.")
    ] = None,
    method: options.Method,
    mesh_year: options.MeshYear = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Also write the report, with the figures.")] = None,
    pairs: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also write every pair, with gold and score, as .tsv, .csv, .jsonl or .parquet."),
    ] = None,
    full: Annotated[bool, Option("--full", help="Also show the dataset's tables, the sweep and each label.")] = False,
    detach: options.Detach = False,
    as_json: options.Json = False,
) -> None:
    """Measure the weak labels with and without relabelling.

    By default the test is the model's held-out descriptors. With --gold nothing is run or stored.
    """
    of_tests: dict[str, object] = {"--labels": labels, "--split-year": split_year, "--promoted": promoted}
    of_tests |= {"--retrobm": retrobm, "--base": bases, "--mesh-year": mesh_year, "--report": report}
    of_tests |= {"--detach": detach}

    def act(client: "Client") -> dict[str, Any]:
        if pairs:
            _check_pairs(pairs, detach)
        if gold is not None:
            _check_gold(gold, [flag for flag, value in of_tests.items() if value], method)
            return client.evaluate_gold(gold, run=run, articles=articles, pairs=pairs)
        if articles:
            raise UsageError("--articles says which articles your own answers cover, and so needs --gold")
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
        if pairs and not result["test"].get("problem"):
            return result | {"pairs": {"out": str(pairs), "rows": client.evaluation_pairs(job.id, pairs)}}
        return result

    def view(result: Result) -> results.Blocks:
        if gold is not None:
            yield from _against_gold(result, full)
        else:
            yield from results.measures_in_full(result) if full else results.measures(result)
        if "pairs" in result:
            yield f"\nWrote {pairs}: {plural(result['pairs']['rows'], 'pair')}"

    answer(view, as_json, act)


def _check_pairs(path: Path, detach: bool) -> None:
    """Before the test, which can take hours."""
    from pnrelabel import export, output

    if detach:
        raise UsageError("--pairs needs the finished test; when it has ended, give `evaluate --run ID --pairs FILE`")
    if str(path) == output.STDOUT:
        raise UsageError("the measures go to stdout, so --pairs needs a file")
    export.plan_table(path, ())


def _check_gold(gold: str, other_flags: list[str], method: options.Method) -> None:
    if not gold:
        raise UsageError("--gold takes a file, or the word reviews")
    if other_flags or method != options.Method():
        unwanted = other_flags[0] if other_flags else "model, threshold or setting"
        raise UsageError(f"--gold measures the published labels, or those of --run, and so takes no {unwanted}")


def _years(typed: str, client: "Client") -> list[int]:
    if not re.fullmatch(r"[0-9]{4}(-[0-9]{4}|(\s*,\s*[0-9]{4})+)", typed.strip()):
        raise UsageError(f"--promoted takes years such as 2020,2022 or 2006-2020, not {typed!r}")
    years = [int(year) for year in re.findall(r"[0-9]+", typed)]
    return years + [year for year in client.mesh_years() if "-" in typed and years[0] < year < years[1]]


def _against_gold(result: Result, full: bool) -> results.Blocks:
    whose = f"The labels of run {result['run']}" if result["run"] else "The published labels"
    decided = result["judged"] == "decided pairs"
    yield f"{whose}, before review, against {'the stored decisions' if decided else result['answers']}."
    count = f" ({plural(result['judged_pairs'], 'pair')})" if result["judged_pairs"] else ""
    yield f"Judged{count}: {JUDGED[result['judged']]}."
    concepts = sorted(result["per_label"], key=lambda row: -row["gold"])
    if result["judged_pairs"] == sum(row["all"]["hits"] + row["all"]["wrong"] for row in concepts):
        yield "Every judged pair is a label, as in a review sheet, so recall says nothing of what was missed."
    yield from _left_out(result)
    yield tables.concepts_against_gold(concepts if full else concepts[:CONCEPTS_SHOWN])
    if not full and len(concepts) > CONCEPTS_SHOWN:
        yield f"These are the {CONCEPTS_SHOWN} with the most gold; --full shows all."
    yield tables.against_gold(result)


def _left_out(result: Result) -> results.Blocks:
    by_reason = defaultdict(list)
    for row in result["left_out"]:
        pair = f"{row['concept_ui']} and PMID {row['pmid']}"
        by_reason[row["why"]].append(f"line {row['line']} ({pair})" if row["line"] else pair)
    for why, places in by_reason.items():
        more = "; --json has all" if len(places) > LEFT_OUT_SHOWN else ""
        yield f"Left out {plural(len(places), 'answer')}, {why}: {', '.join(places[:LEFT_OUT_SHOWN])}{more}."
    if result["unanswered"]:
        yield f"Left out {plural(result['unanswered'], 'row')} without an answer."
    if result["articles_not_in_store"]:
        yield f"Left out {plural(result['articles_not_in_store'], 'article')} of --articles, not in the store."
