"""People's decisions. They belong to a concept and an article, and not to a run, so they outlast every run."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from pnrelabel.db.labels.labels import REASON, Filter, Titled
from pnrelabel.db.sql import Connection, array, column, copy_aside, execute, lock, records
from pnrelabel.models.quality.precision import Tally


class Saved(NamedTuple):
    """Numbers of decisions."""

    new: int
    changed: int
    unchanged: int


def sample(db: Connection, concept_ui: str, sources: list[str] | None, size: int, seed: int) -> list[Titled]:
    """The first labels without a decision in one seeded order, so that all the sheets together are one sample."""
    wanted = Filter(concept_uis=[concept_ui], sources=sources)
    query = f"""SELECT {REASON}, title FROM (
                    SELECT *, md5(concat_ws(' ', CAST(:seed AS text), concept_ui, pmid)) COLLATE "C" AS place
                    FROM {wanted.rows} AND source <> 'review' ORDER BY place LIMIT :size
                ) drawn JOIN articles USING (pmid) ORDER BY place"""
    return records(db, Titled, query, **vars(wanted), size=size, seed=str(seed))


def missing_articles(db: Connection, pmids: Collection[int]) -> set[int]:
    query = """SELECT pmid FROM unnest(CAST(:pmids AS int[])) wanted (pmid)
               WHERE NOT EXISTS (SELECT FROM articles a WHERE a.pmid = wanted.pmid)"""
    return set(column(db, query, pmids=array(pmids)))


def save(db: Connection, decisions: Mapping[tuple[str, int], bool]) -> Saved:
    """`decisions` says, for a concept and a PMID, whether the label is accepted."""
    lock(db, "reviews")
    types = {"concept_ui": "text", "pmid": "int4", "accepted": "bool"}
    copy_aside(db, "decided", types, ((*pair, accepted) for pair, accepted in decisions.items()))
    query = """SELECT count(*) FILTER (WHERE w.accepted IS NULL) AS new,
                      count(*) FILTER (WHERE w.accepted <> d.accepted) AS changed,
                      count(*) FILTER (WHERE w.accepted = d.accepted) AS unchanged
               FROM decided d LEFT JOIN reviews w USING (concept_ui, pmid)"""
    counts = records(db, Saved, query)[0]
    execute(
        db,
        """INSERT INTO reviews (concept_ui, pmid, accepted) SELECT * FROM decided
           ON CONFLICT (concept_ui, pmid) DO UPDATE SET accepted = excluded.accepted, reviewed_at = now()
           WHERE reviews.accepted <> excluded.accepted""",
    )
    execute(db, "ANALYZE reviews")
    return counts


def withdraw(db: Connection, concept_ui: str, pmids: Collection[int]) -> None:
    query = "DELETE FROM reviews WHERE concept_ui = :concept AND pmid = ANY(CAST(:pmids AS int[]))"
    execute(db, query, concept=concept_ui, pmids=array(pmids))


def of_concepts(db: Connection, concept_uis: Collection[str]) -> dict[str, dict[int, bool]]:
    """Concept -> PMID -> whether it is accepted."""
    found: dict[str, dict[int, bool]] = defaultdict(dict)
    query = "SELECT concept_ui, pmid, accepted FROM reviews WHERE concept_ui = ANY(:concepts) ORDER BY pmid"
    for concept_ui, pmid, accepted in execute(db, query, concepts=list(concept_uis)):
        found[concept_ui][pmid] = accepted
    return found


def rejected(db: Connection, pmid: int) -> list[str]:
    return column(db, "SELECT concept_ui FROM reviews WHERE pmid = :pmid AND NOT accepted ORDER BY 1", pmid=pmid)


def tallies(db: Connection, concept_uis: Collection[str]) -> dict[str, dict[str, Tally]]:
    """Concept -> source -> the labels that the published run's method gives, and what review made of them."""
    found: dict[str, dict[str, Tally]] = defaultdict(dict)
    query = """SELECT concept_ui, source, count(*), count(accepted), count(*) FILTER (WHERE accepted)
               FROM given_labels g JOIN published USING (concept_ui, run_id) LEFT JOIN reviews USING (concept_ui, pmid)
               WHERE concept_ui = ANY(:concepts) AND EXISTS (SELECT FROM articles a WHERE a.pmid = g.pmid)
               GROUP BY 1, 2 ORDER BY 1, 2"""
    for concept_ui, source, *counts in execute(db, query, concepts=list(concept_uis)):
        found[concept_ui][source] = Tally(*counts)
    return found
