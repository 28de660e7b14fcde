"""Leads: the pairs that an article's text suggests, for each revision of it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from pnrelabel.db.corpus.articles import Batch, Selected
from pnrelabel.db.sql import Connection, Numbers, add_missing, array, column, execute, mapping, packed, unpack
from pnrelabel.models.leads.lead import Lead

SIGNATURE = "leads {}"
WANTED = "analysis_id = :search AND concept_ui = ANY(CAST(:concepts AS text[])) AND coalesce(score, 1) > :least"


class Counted(NamedTuple):
    """Articles with and without headings."""

    indexed: int
    unindexed: int


def covered(db: Connection, search_ids: Collection[int]) -> dict[int, int]:
    """Each search's last part."""
    return mapping(db, "SELECT id, through FROM analyses WHERE id = ANY(CAST(:ids AS int[]))", ids=array(search_ids))


def note_covered(db: Connection, search_ids: Collection[int], through: int) -> None:
    query = """UPDATE analyses SET through = :through WHERE id IN (
                   SELECT id FROM analyses WHERE id = ANY(CAST(:ids AS int[])) AND through < :through
                   ORDER BY id FOR NO KEY UPDATE)"""
    if execute(db, query, ids=array(search_ids), through=through).rowcount:
        execute(db, "ANALYZE leads")


def save(db: Connection, part: int, found: Iterable[tuple[int, Lead]]) -> None:
    """Each comes after the id of its search."""
    types = {"analysis_id": "int4", "part": "int4", "concept_ui": "text", "pmid": "int4", "reason": "text"}
    add_missing(db, "leads", types | {"score": "float4"}, ((search_id, part, *lead) for search_id, lead in found))


def with_any(db: Connection, search_id: int, concept_uis: Collection[str], since: int, least: float) -> set[str]:
    """The concepts that have a lead with a higher score in a later part."""
    query = f"SELECT DISTINCT concept_ui FROM leads WHERE {WANTED} AND part > :since"
    return set(column(db, query, search=search_id, concepts=list(concept_uis), least=least, since=since))


def pmids(
    db: Connection, search_id: int, concept_uis: Collection[str], selected: Selected, least: float = -1
) -> dict[str, Numbers]:
    """Concept -> the selected articles that lead to it with a higher score."""
    query = f"""SELECT concept_ui, {packed("pmid")} FROM leads l JOIN article_history a USING (pmid, part)
                WHERE {WANTED} AND l.part > :since AND {selected.where} GROUP BY 1"""
    found = mapping(db, query, search=search_id, concepts=list(concept_uis), least=least, **selected.parameters)
    return {ui: unpack(data) for ui, data in found.items()}


def count(
    db: Connection, searches: Collection[tuple[int | None, str]], selected: Selected, without: Collection[str]
) -> Counted:
    """The selected articles that have none of these headings, and a lead to a concept in its search."""
    query = f"""SELECT count(DISTINCT pmid) FILTER (WHERE headings <> '{{}}'),
                       count(DISTINCT pmid) FILTER (WHERE headings = '{{}}')
                FROM unnest(CAST(:searches AS int[]), CAST(:concepts AS text[])) wanted (analysis_id, concept_ui)
                JOIN leads USING (analysis_id, concept_ui) JOIN article_history a USING (pmid, part)
                WHERE {selected.where} AND NOT headings && CAST(:without AS text[])"""
    ids, uis = [search for search, _ in searches], [ui for _, ui in searches]
    return Counted(*execute(db, query, searches=ids, concepts=uis, without=list(without), **selected.parameters).one())


def load(db: Connection, search_id: int, concept_uis: Collection[str], batch: Batch) -> dict[str, dict[int, Lead]]:
    """Concept -> PMID of the batch -> its lead."""
    parts = {article.pmid: part for article, part in zip(batch.articles, batch.parts, strict=True)}
    found: dict[str, dict[int, Lead]] = defaultdict(dict)
    query = f"""SELECT part, concept_ui, pmid, reason, score FROM leads
                WHERE {WANTED} AND pmid BETWEEN :first AND :last AND part >= :part"""
    span = {"first": min(parts, default=0), "last": max(parts, default=0), "part": min(batch.parts, default=0)}
    for part, *row in execute(db, query, search=search_id, concepts=list(concept_uis), least=-1, **span):
        if parts.get((lead := Lead(*row)).pmid) == part:
            found[lead.concept_ui][lead.pmid] = lead
    return found


def forget_unused(db: Connection) -> None:
    query = """DELETE FROM analyses WHERE signature LIKE :pattern AND id NOT IN (
                   SELECT found::int FROM runs, jsonb_path_query(facts, '$.leads.searches.*') found) RETURNING id"""
    if ids := column(db, query, pattern=SIGNATURE.format("%")):
        execute(db, "DELETE FROM leads WHERE analysis_id = ANY(CAST(:ids AS int[]))", ids=ids)
