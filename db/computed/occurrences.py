"""CO's finds, for each revision of an article."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from pnrelabel.db.corpus.articles import Batch, Selected, count_by_heading
from pnrelabel.db.sql import Connection, Numbers, column, copy, execute, packed, unpack, value
from pnrelabel.models.dataset.selection import Tally

FOUND = """occurrences o JOIN articles a ON (a.pmid, a.part) = (o.pmid, o.part) AND o.analysis_id = :matching"""


class Occurrence(NamedTuple):
    pmid: int
    part: int
    concept_ui: str
    reason: str


def save(db: Connection, matching_id: int, found: Iterable[Occurrence]) -> int:
    types = {"analysis_id": "int4", "pmid": "int4", "part": "int4", "concept_ui": "text", "reason": "text"}
    return copy(db, "occurrences", types, ((matching_id, *row) for row in found))


def reasons(db: Connection, matching_id: int, concept_uis: Collection[str], batch: Batch) -> dict[str, dict[int, str]]:
    """Concept -> PMID of the batch -> why CO is positive."""
    parts = {article.pmid: part for article, part in zip(batch.articles, batch.parts, strict=True)}
    found: dict[str, dict[int, str]] = defaultdict(dict)
    for concept_ui, pmid, part, reason in execute(
        db,
        """SELECT concept_ui, pmid, part, reason FROM occurrences
           WHERE analysis_id = :matching AND concept_ui = ANY(:concepts) AND pmid BETWEEN :first AND :last
             AND part >= :part""",
        matching=matching_id,
        concepts=list(concept_uis),
        first=min(parts, default=0),
        last=max(parts, default=0),
        part=min(batch.parts, default=0),
    ):
        if parts.get(pmid) == part:
            found[concept_ui][pmid] = reason
    return found


def occurring(db: Connection, matching_id: int, concept_uis: Collection[str]) -> set[str]:
    query = """SELECT ui FROM unnest(CAST(:concepts AS text[])) ui, LATERAL (
                   SELECT FROM occurrences WHERE analysis_id = :matching AND concept_ui = ui LIMIT 1) one"""
    return set(column(db, query, matching=matching_id, concepts=list(concept_uis)))


def pmids(db: Connection, selected: Selected, concept_uis: Collection[str]) -> Numbers:
    """The articles in which CO finds any of the concepts."""
    query = f"""SELECT {packed("pmid")} FROM (
                    SELECT DISTINCT o.pmid FROM {FOUND} WHERE concept_ui = ANY(:concepts) AND {selected.where}) found"""
    return unpack(value(db, query, concepts=list(concept_uis), **selected.parameters))


def count(db: Connection, selected: Selected, concept_ui: str) -> int:
    query = f"SELECT count(*) FROM {FOUND} WHERE concept_ui = :concept AND {selected.where}"
    return int(value(db, query, concept=concept_ui, **selected.parameters))


def hits_by_heading(
    db: Connection, matching_id: int, concept_uis: Collection[str], own: Collection[str], others: Collection[str]
) -> dict[str, dict[str, int]]:
    """Concept -> heading among `others` -> CO positives that have it. Those with any of `own` are under ''."""
    hits: dict[str, dict[str, int]] = defaultdict(dict)
    for concept_ui, heading, found in execute(
        db,
        f"""SELECT concept_ui, heading, count(*) FROM {FOUND},
                unnest(a.headings || CASE WHEN a.headings && CAST(:own AS text[]) THEN '' END) heading
            WHERE concept_ui = ANY(:concepts) AND heading = ANY(:headings) GROUP BY 1, 2""",
        matching=matching_id,
        concepts=list(concept_uis),
        own=list(own),
        headings=["", *others],
    ):
        hits[concept_ui][heading] = found
    return hits


def against_gold(db: Connection, selected: Selected, vocabulary_id: int) -> dict[str, Tally]:
    """Descriptor -> how CO's finds of its preferred concept compare with its heading."""
    gold = count_by_heading(db, selected)
    rows = execute(
        db,
        f"""SELECT c.descriptor_ui, count(*), count(*) FILTER (WHERE c.descriptor_ui = ANY(a.headings))
            FROM {FOUND} JOIN concepts c ON c.vocabulary_id = :vocabulary AND c.ui = o.concept_ui AND c.preferred
            WHERE {selected.where} GROUP BY 1""",
        vocabulary=vocabulary_id,
        **selected.parameters,
    )
    never_found = {ui: Tally(gold=articles) for ui, articles in gold.items()}
    return never_found | {ui: Tally(gold.get(ui, 0), found, hits) for ui, found, hits in rows}


def refresh_statistics(db: Connection) -> None:
    execute(db, "ANALYZE occurrences, analysed, concepts")
