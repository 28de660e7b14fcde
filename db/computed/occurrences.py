"""CO's finds, for each revision of an article."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from pnrelabel.db.corpus.articles import CHANGES, Batch, Selected, count_by_heading
from pnrelabel.db.sql import Connection, Numbers, column, copy, execute, packed, stream, unpack, value
from pnrelabel.models.dataset.selection import Tally

FOUND = "occurrences o JOIN article_history a ON (a.pmid, a.part) = (o.pmid, o.part) AND o.analysis_id = :matching"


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
    db: Connection, selected: Selected, concept_uis: Collection[str], headings: Collection[str]
) -> dict[str, dict[str, int]]:
    """Concept -> one of the headings -> the selected articles that have it, and in which CO finds the concept."""
    hits: dict[str, dict[str, int]] = defaultdict(dict)
    query = f"""SELECT concept_ui, heading, count(*) FROM {FOUND}, unnest(a.headings) heading
                WHERE concept_ui = ANY(:concepts) AND heading = ANY(:wanted) AND {selected.where} GROUP BY 1, 2"""
    rows = execute(db, query, concepts=list(concept_uis), wanted=list(headings), **selected.parameters)
    for concept_ui, heading, found in rows:
        hits[concept_ui][heading] = found
    return hits


def changed_hits(db: Connection, selected: Selected, concept_uis: Collection[str]) -> Iterator[tuple[str, str, int]]:
    """For each concept and heading: how those counts have changed since the part that `selected` names."""
    query = f"""SELECT concept_ui, heading, sum(sign) FROM occurrences JOIN ({CHANGES}) a USING (pmid, part),
                    unnest(a.headings) heading
                WHERE analysis_id = :matching AND concept_ui = ANY(:concepts) GROUP BY 1, 2 HAVING sum(sign) <> 0"""
    return stream(db, query, concepts=list(concept_uis), **selected.parameters)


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
