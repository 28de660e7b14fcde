"""Sheets of labels for people to accept or reject."""

import codecs
from collections.abc import Sequence
from pathlib import Path

from pnrelabel.db.corpus import articles
from pnrelabel.db.labels import reviews
from pnrelabel.db.labels.labels import Titled
from pnrelabel.db.sql import Connection, Json
from pnrelabel.export import by_label
from pnrelabel.export.by_article import pubmed_link
from pnrelabel.ingest.sheets.reviews import read_decisions
from pnrelabel.labels.choosing import find_concepts
from pnrelabel.labels.reasons import explained, reviewed
from pnrelabel.models.errors import InputError, NotFoundError, UsageError
from pnrelabel.output import replacing_bytes
from pnrelabel.workers import outlook
from pnrelabel.workers.request import Entry
from pnrelabel.workers.store import Store

# The source and the score are left out, since they would sway the reviewer.
COLUMNS = ("decision", "concept", "title", "sentence", "link", "pmid", "concept_ui", "abstract")
MOST_ESTIMATED = 10  # concepts of one sheet, since each takes a second or so
MOST_ROWS = 2**31  # more than there are PMIDs, and few enough for SQL


def write_sheet(db: Connection, path: Path, concept_ui: str, sources: list[str] | None, size: int, seed: int) -> int:
    """A random sample. Returns the number of rows."""
    _check_sheet(path, size)
    rows = reviews.sample(db, concept_ui, sources, min(size, MOST_ROWS), seed)
    if not rows:
        origin = f" from {' or '.join(sources)}" if sources else ""
        raise NotFoundError(f"{concept_ui} has no published label{origin} that is still to be reviewed")
    return _write(db, path, rows)


def write_unsure_sheet(store: Store, db: Connection, path: Path, concept_ui: str, size: int) -> int:
    """The articles on which a decision helps most, labelled or not. Returns the number of rows."""
    _check_sheet(path, size)
    pmids = outlook.prospects(store, db, concept_ui).unsure(min(size, MOST_ROWS))
    if not (rows := reviews.asked(db, concept_ui, pmids)):
        raise NotFoundError(f"{concept_ui} has no candidate that is still to be reviewed")
    return _write(db, path, rows)


def _write(db: Connection, path: Path, rows: Sequence[Titled]) -> int:
    abstracts = {a.pmid: a.abstract for a in articles.load(db, [row.pmid for row in rows]).articles}
    filled = (
        row | {"decision": "", "link": pubmed_link(row["pmid"]), "abstract": abstracts.get(row["pmid"], "")}
        for row in explained(db, rows)
    )
    batches = [[[row[name] for name in COLUMNS] for row in filled]]
    with replacing_bytes(path) as file:
        if path.suffix.lower() == ".csv":
            by_label.csv(file, COLUMNS, batches)
        else:
            file.write(codecs.BOM_UTF8)  # unlike an exported TSV, this one is for Excel
            by_label.tsv(file, COLUMNS, batches)
    return len(rows)


def _check_sheet(path: Path, size: int) -> None:
    if size < 1:
        raise UsageError(f"a sheet needs a size of 1 or more, not {size}")
    if path.suffix.lower() not in (".csv", ".tsv"):
        raise UsageError(f"{path}: end the name of a review sheet in .csv or .tsv")
    _check_replaceable(path)


def _check_replaceable(path: Path) -> None:
    if not path.is_file() or not path.stat().st_size:
        return
    try:
        decided = list(read_decisions(path))
    except InputError as error:
        raise UsageError(f"{path} is not a blank review sheet, so it is kept; choose another name ({error})") from None
    if decided:
        raise UsageError(f"{path} holds decisions, so it is kept; choose another name")


def load_sheet(store: Store, db: Connection, path: Path) -> Json:
    decisions = _read_sheet(store, db, path)
    saved = reviews.save(db, decisions)
    return {"decisions": saved._asdict(), "concepts": reviewed(db, {concept_ui for concept_ui, _ in decisions})}


def with_completeness(store: Store, db: Connection, loaded: Json) -> Json:
    """Add it to the result of `load_sheet`, once the decisions are safely stored."""
    is_quick = len(loaded["concepts"]) <= MOST_ESTIMATED
    for concept in loaded["concepts"]:
        concept["completeness"] = completeness(store, db, concept["concept_ui"]) if is_quick else None
    return loaded


def standing(store: Store, db: Connection, concept_ui: str) -> Json:
    """A concept's decisions, its precision, and how complete its labels are."""
    return reviewed(db, [concept_ui])[0] | {"completeness": completeness(store, db, concept_ui)}


def completeness(store: Store, db: Connection, concept_ui: str) -> Json | None:
    """None where there is nothing to estimate it from."""
    try:
        prospects = outlook.prospects(store, db, concept_ui)
    except outlook.NoOutlookError:
        return None
    expected = prospects.completeness()
    if not prospects.sees_misses or expected.recall is None:
        return None
    return {"recall": round(expected.recall, 3), **{name: round(n, 1) for name, n in expected._asdict().items()}}


def _read_sheet(store: Store, db: Connection, path: Path) -> dict[tuple[str, int], bool]:
    """(Concept, PMID) -> whether it is accepted. Any row that cannot be used is an error."""
    rows = list(read_decisions(path))
    if not rows:
        raise InputError(path, "no row has a decision; write accept or reject in that column, and save the sheet")
    concepts = find_concepts(store, db, [Entry(text=row.concept, where=f"{path}: line {row.line}") for row in rows])
    missing = reviews.missing_articles(db, {row.pmid for row in rows})
    first: dict[tuple[str, int], tuple[int, bool]] = {}
    for (line, text, pmid, accepted), concept in zip(rows, concepts, strict=True):
        if pmid in missing:
            raise InputError(path, f"line {line}: PMID {pmid} is not in the store")
        earlier, decision = first.setdefault((concept.concept_ui, pmid), (line, accepted))
        if decision != accepted:
            raise InputError(path, f"line {line}: the decision on {text} and PMID {pmid} contradicts line {earlier}")
    return {pair: accepted for pair, (_, accepted) in first.items()}


def withdraw(db: Connection, concept_ui: str, pmids: Sequence[int]) -> None:
    decided = reviews.of_concepts(db, [concept_ui])[concept_ui]
    if undecided := [pmid for pmid in pmids if pmid not in decided]:
        raise NotFoundError(f"there is no decision on {concept_ui} and PMID {undecided[0]}")
    reviews.withdraw(db, concept_ui, pmids)
