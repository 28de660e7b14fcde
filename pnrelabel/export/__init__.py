"""Stream labels from the store to a file, a batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, cast

from isal.igzip import IGzipFile

from pnrelabel import output
from pnrelabel.db.labels import labels
from pnrelabel.db.sql import Connection
from pnrelabel.export import by_article, by_label
from pnrelabel.export.by_label import Batch, Batches
from pnrelabel.models.errors import UsageError

COLUMNS = ("concept_ui", "pmid", "source", "score", "concept", "descriptor_ui", "reason")
EXTRAS = ("title", "year", "run_id", "mesh_year", "model")
BATCH = 10_000


@dataclass(frozen=True)
class Format:
    suffixes: tuple[str, ...]
    write: Callable[[BinaryIO, Sequence[str], Batches], None]
    of_articles: tuple[str, ...] = ()  # the columns of a format that has one record for each article


FORMATS = {
    "tsv": Format((".tsv", ""), by_label.tsv),
    "csv": Format((".csv",), by_label.csv),
    "jsonl": Format((".jsonl", ".ndjson"), by_label.json_lines),
    "parquet": Format((".parquet",), by_label.parquet),
    "ris": Format((".ris",), by_article.ris, ("pmid", "title", "abstract", "year", "concepts", "sources", "reasons")),
    "bioasq": Format((".json",), by_article.bioasq, ("pmid", "concept_uis")),
    "bioasq-train": Format((), by_article.bioasq_train, ("pmid", "title", "abstract", "year", "journal", "concepts")),
    "pmids": Format((".pmids",), by_article.pmids, ("pmid",)),
    "query": Format((".query",), by_article.query, ("pmid",)),
}


@dataclass(frozen=True)
class Plan:
    path: Path
    format: Format
    columns: tuple[str, ...]
    gzip: bool


def plan(path: Path, name: str | None = None, extras: Sequence[str] = ()) -> Plan:
    """The format is the named one, or else that of the path's suffix."""
    gzip = path.suffix.lower() == ".gz"
    name = name.lower() if name else _format_of(path)
    if name is None:
        known = ", ".join(one.suffixes[0] for one in FORMATS.values() if one.suffixes)
        raise UsageError(f"{path}: no format has this suffix; end the name in one of {known}, or give --format")
    if name not in FORMATS:
        raise UsageError(f"there is no format {name!r}; choose from {', '.join(FORMATS)}")
    if name == "parquet" and gzip:
        raise UsageError(f"{path}: Parquet compresses itself, and its readers cannot open a .gz")
    if unknown := [extra for extra in extras if extra not in EXTRAS]:
        raise UsageError(f"there is no extra column {unknown[0]!r}; choose from {', '.join(EXTRAS)}")
    if extras and FORMATS[name].of_articles:
        raise UsageError(f"the format {name} has fixed fields, and takes no extra columns")
    return Plan(path, FORMATS[name], FORMATS[name].of_articles or (*COLUMNS, *dict.fromkeys(extras)), gzip)


def plan_table(path: Path, columns: Sequence[str]) -> Plan:
    """For rows other than labels. A suffix that no format has gives TSV."""
    planned = plan(path, _format_of(path) or "tsv")
    if planned.format.of_articles:
        raise UsageError(f"{path}: this format cannot hold a table; end the name in .tsv, .csv, .jsonl or .parquet")
    return replace(planned, columns=tuple(columns))


def _format_of(path: Path) -> str | None:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return next((name for name, one in FORMATS.items() if suffix in one.suffixes), None)


def write(db: Connection, planned: Plan, wanted: labels.Filter) -> int:
    """Returns the number of records: labels, or articles in a format that groups them."""
    read = labels.by_article if planned.format.of_articles else labels.by_label
    with closing(read(db, planned.columns, wanted)) as rows:
        return write_rows(planned, rows)


def write_rows(planned: Plan, rows: Iterator[Sequence[Any]]) -> int:
    count = 0

    def batches() -> Iterator[Batch]:
        nonlocal count
        while batch := list(islice(rows, BATCH)):
            count += len(batch)
            yield batch

    with ExitStack() as stack:
        piped = str(planned.path) == output.STDOUT
        file = stack.enter_context(output.standard_output() if piped else output.replacing_bytes(planned.path))
        if planned.gzip:  # with no name or time, so that the same labels give the same bytes
            packed = IGzipFile("", "wb", fileobj=file, mtime=0)  # type: ignore[no-untyped-call]
            file = cast(BinaryIO, stack.enter_context(packed))
        planned.format.write(file, planned.columns, batches())
    return count
