"""Turn the paths and lists that users give into the parts of a request."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import get_args

from pnrelabel.ingest import folders
from pnrelabel.ingest.citations.citation import Citation
from pnrelabel.ingest.citations.formats import read_medline
from pnrelabel.ingest.kinds import Kind
from pnrelabel.ingest.reading.pmids import typed_pmid
from pnrelabel.ingest.remote import listing, nlm, urls
from pnrelabel.ingest.retrobm import read_use_cases
from pnrelabel.ingest.semmeddb.tables import table_of
from pnrelabel.ingest.sheets.lists import read_list
from pnrelabel.models.errors import InputError, UsageError
from pnrelabel.workers.request import Entry, Source, UseCase, source_at

Where = str | os.PathLike[str]
Paths = Where | int | Iterable[Where | int]  # files, folders or URLs; for MeSH, also a year
Articles = Where | Iterable[int] | None
Names = Where | Iterable[str]  # a file that lists them, or the ids and names themselves

UI = re.compile(r"[MDU][0-9]{6,9}", re.IGNORECASE)


def sources(kind: Kind, paths: Paths, nlm_source: str) -> list[Source]:
    """In the order of their names, whatever the order of the arguments."""
    if kind not in get_args(Kind):
        raise UsageError(f"cannot ingest {kind!r}; choose from {', '.join(get_args(Kind))}")
    given = [paths] if isinstance(paths, str | int | os.PathLike) else paths
    found = {source.shown: source for place in given for source in _at(kind, str(place), nlm_source)}
    return sorted(found.values(), key=_natural)


def entries(names: Names | None, option: str) -> list[Entry]:
    if names is None:
        return []
    if isinstance(names, str) and not os.path.exists(names):  # noqa: PTH110, never raises
        if not UI.fullmatch(names):
            raise InputError(names, f"there is no such file; if this is a name, give it in a list: {[names]}")
        names = [names]
    if isinstance(names, str | os.PathLike):
        return [Entry(text=text, where=f"{readable(names)}, line {line}") for line, text in read_list(Path(names))]
    if found := [Entry(text=storable(text), where=option) for text in names]:
        return found
    raise UsageError(f"{option} is an empty list")


def descriptor_entries(descriptors: Sequence[str]) -> list[Entry]:
    return entries([descriptors] if isinstance(descriptors, str) else descriptors or None, "--descriptor")


def readable(name: Where) -> str:
    """With its bytes that are not UTF-8 as escapes."""
    return str(name).encode(errors="surrogateescape").decode(errors="backslashreplace")


def storable(name: Where) -> str:
    if readable(name) != str(name):
        raise not_utf_8(name)
    return str(name)


def not_utf_8(name: Where) -> UsageError:
    return UsageError(f"{readable(name)}: this name is not UTF-8, so the store cannot hold it; rename it")


def pmid(given: object) -> int:
    try:
        return given if isinstance(given, int) else typed_pmid(str(given), ", and give one article at a time")
    except ValueError as error:
        raise UsageError(str(error)) from None


def pmids(articles: Articles) -> list[int] | None:
    """Those of a file of citations, or the numbers themselves."""
    if isinstance(articles, str | os.PathLike):
        return [record.pmid for record in read_medline(Path(articles)) if isinstance(record, Citation)]
    return None if articles is None else list(articles)


def retrobm(folder: Where) -> tuple[list[Source], list[UseCase]]:
    """Each UseCasesSelected_YYYY.csv of a folder, with that year's test and train files."""
    root, cases = Path(folder).expanduser().absolute(), []
    for table in sorted(root.rglob("UseCasesSelected_*.csv")):
        test, train = (table.with_name(f"{part}_{table.stem.rpartition('_')[2]}.json") for part in ("test", "train"))
        if not test.exists():
            raise InputError(table, f"{test.name} is not beside it")
        beside = {"test": test, "train": train if train.exists() else None, "where": str(table)}
        cases += [
            UseCase.model_validate({"descriptor_ui": c.descriptor_ui, "hosts": c.hosts, "valid": c.valid, **beside})
            for c in read_use_cases(table)
        ]
    if not cases:
        raise InputError(root, "no UseCasesSelected_YYYY.csv is in this folder")
    files = sorted({file for case in cases for file in (case.test, case.train) if file})
    return [_source("retrobm", file) for file in files], cases


def _at(kind: Kind, place: str, nlm_source: str) -> list[Source]:
    if kind == "mesh" and re.fullmatch(r"[0-9]{4}", place) and not Path(place).exists():
        return [source_at(kind, nlm.find_mesh(nlm_source, int(place)))]
    if urls.is_url(place):
        listed = listing.expand(place, re.compile(folders.NAMES[kind], re.IGNORECASE).fullmatch)
        if not listed:
            raise InputError(urls.shown(place), f"the folder holds no {kind} files")
        return [source_at(_table_named(file.name) if kind == "semmeddb" else kind, file) for file in listed]
    files = folders.files_of(kind, Path(place).expanduser().absolute())
    return [_source(_table(file) if kind == "semmeddb" else kind, file) for file in files]


def _table_named(name: str) -> str:
    return "sentences" if "SENTENCE" in name.upper() else "entities"


def _source(kind: str, path: Path) -> Source:
    stamp = ""
    with suppress(OSError):  # its item will report it, and the other files will load
        stamp = f"{path.stat().st_size} {path.stat().st_mtime_ns}"
    return Source(kind=kind, path=Path(storable(path)), stamp=stamp)


def _table(path: Path) -> str:
    with suppress(InputError):  # as above
        if table_of(path) == "sentence":
            return "sentences"
    return "entities"


def _natural(source: Source) -> tuple[list[str], str]:
    """update-9 comes before update-10."""
    pieces = re.split(r"([0-9]+)", source.path.name)
    return [piece.zfill(20) if piece.isdecimal() else piece for piece in pieces], source.shown
