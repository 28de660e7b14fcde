"""One article or one concept, with its labels and the reason for each."""

from collections.abc import Collection, Sequence
from typing import Any

from pnrelabel.db.corpus import articles, vocabularies
from pnrelabel.db.labels import labels, reviews
from pnrelabel.db.sql import Connection
from pnrelabel.models.errors import NotFoundError
from pnrelabel.models.quality import precision
from pnrelabel.models.text import sentences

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


def article(db: Connection, pmid: int, vocabulary_id: int | None) -> dict[str, Any]:
    record = articles.record(db, pmid)
    if record is None:
        raise NotFoundError(f"PMID {pmid} is not in the store")
    given = labels.of_article(db, pmid)
    explain(db, given)
    held = vocabularies.concepts_of(db, vocabulary_id, record["headings"]) if vocabulary_id else []
    lacking = {c.ui for c in held if c.subordinate} - {row["concept_ui"] for row in given}
    return record | {
        "heading_names": vocabularies.descriptor_names(db, record["headings"]),
        "labels": given,
        "not_given": _why_not(db, pmid, lacking),
    }


def _why_not(db: Connection, pmid: int, concept_uis: Collection[str]) -> list[dict[str, str]]:
    why = dict.fromkeys(concept_uis, "not run")
    why |= dict.fromkeys(labels.origins(db, concept_uis), "not found")
    why |= dict.fromkeys(labels.awaiting(db, pmid, concept_uis), "newer than the run")
    why |= dict.fromkeys(reviews.rejected(db, pmid), "rejected")
    names = vocabularies.concept_names(db, why)
    return [{"concept_ui": ui, "concept": names[ui], "why": why[ui]} for ui in sorted(why, key=names.__getitem__)]


def concept(db: Connection, named: labels.Named, limit: int, pmids: list[int] | None) -> dict[str, Any]:
    ui, holder, vocabulary_id = named
    siblings = {c.ui: c for c in vocabularies.concepts_of(db, vocabulary_id, [holder])}
    found = siblings[ui]
    rows = labels.of_concept(db, ui, limit, pmids)
    explain(db, rows)
    return {
        "concept_ui": ui,
        "name": found.name,
        "descriptor_ui": holder,
        "descriptor": vocabularies.descriptor_names(db, [holder])[holder],
        "scope_note": found.scope_note,
        "terms": [term.text for term in found.terms],
        "subordinate_concepts": {c.ui: c.name for c in siblings.values() if c.subordinate and found.preferred},
        "origin": labels.origins(db, [ui]).get(ui),
        "counts": {row["source"]: row.pop("total") for row in rows},
        "review": reviewed(db, [ui])[0],
        "articles": rows,
    }


def reviewed(db: Connection, concept_uis: Collection[str]) -> list[dict[str, Any]]:
    """Each concept's decisions, and the precision that they give to each source and to all together."""
    names, origins = vocabularies.concept_names(db, concept_uis), labels.origins(db, concept_uis)
    decisions, tallies = reviews.of_concepts(db, concept_uis), reviews.tallies(db, concept_uis)
    return [
        {
            "concept_ui": ui,
            "concept": names[ui],
            "published": ui in origins,
            "accepted": [pmid for pmid, accepted in decisions[ui].items() if accepted],
            "rejected": [pmid for pmid, accepted in decisions[ui].items() if not accepted],
            "sources": {source: _measured([tally]) for source, tally in tallies[ui].items()},
            "all": _measured(tallies[ui].values()),
        }
        for ui in sorted(concept_uis)
    ]


def _measured(tallies: Collection[precision.Tally]) -> dict[str, float | None]:
    counts = {name: sum(getattr(tally, name) for tally in tallies) for name in precision.Tally._fields}
    estimate = precision.estimate(tallies)
    return {**counts, **(estimate._asdict() if estimate else dict.fromkeys(precision.Estimate._fields))}
