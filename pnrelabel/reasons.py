"""One article or one concept, with its labels and the reason for each."""

from collections.abc import Sequence
from typing import Any

from pnrelabel.db import articles, labels, published, vocabularies
from pnrelabel.db.sql import Connection
from pnrelabel.models import sentences
from pnrelabel.models.errors import NotFoundError
from pnrelabel.workers.store import Store

BATCH = 2000


def explain(db: Connection, rows: Sequence[dict[str, Any]]) -> None:
    """Add its `sentence` to each row of `run_labels`: that of the matched words, or else the most telling one."""
    wordings = labels.wordings(db, {(row["run_id"], row["concept_ui"]) for row in rows})
    for start in range(0, len(rows), BATCH):
        batch = rows[start : start + BATCH]
        texts = {a.pmid: (a.title, a.abstract) for a in articles.load(db, {row["pmid"] for row in batch}).articles}
        for row in batch:
            text = texts.get(row["pmid"], ("", ""))  # its citation may just have been deleted
            kind, _, words = row["reason"].partition(": ")
            matched = kind in ("term", "substring") and sentences.holding(words, *text)
            row["sentence"] = matched or sentences.most_telling(*wordings[row["run_id"], row["concept_ui"]], *text)


def article(db: Connection, pmid: int) -> dict[str, Any]:
    record = articles.record(db, pmid)
    if record is None:
        raise NotFoundError(f"PMID {pmid} is not in the store")
    names = vocabularies.descriptor_names(db, record["headings"])
    return record | {"heading_names": names, "labels": labels.of_article(db, pmid)}


def concept(store: Store, typed: str, limit: int) -> dict[str, Any]:
    with store.begin() as db:
        year, vocabulary_id = vocabularies.choose(db, published.mesh_year(db))
        found = store.lookup(vocabulary_id).concept(typed)
        rows = labels.of_concept(db, found.ui, limit)
    host = store.vocabulary(vocabulary_id).holders[found.ui]
    return {
        "concept_ui": found.ui,
        "name": found.name,
        "mesh_year": year,
        "descriptor_ui": host.ui,
        "descriptor": host.name,
        "scope_note": found.scope_note,
        "terms": [term.text for term in found.terms],
        "subordinate_concepts": {c.ui: c.name for c in host.concepts if c.subordinate and found.preferred},
        "counts": {row["source"]: row.pop("total") for row in rows},
        "articles": rows,
    }
