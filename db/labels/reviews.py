"""People's decisions. They belong to a concept and an article, and not to a run, so they outlast every run."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from pnrelabel.db.labels.labels import REASON, Filter, Titled
from pnrelabel.db.labels.published import POOLS
from pnrelabel.db.sql import Connection, array, column, copy_aside, execute, lock, records
from pnrelabel.models.quality.precision import LEAST_PERCENT_DECIDED, Tally

# A label's place in a seed's order. Stored samples refer to it, so it must never change.
PLACE = """(md5(concat_ws(' ', seed, concept_ui, pmid)) COLLATE "C")"""
END = "g"  # after every place
# The labels that the published method gives, with their decisions. Examples are the user's labels, not the method's.
GIVEN = """given_labels g JOIN published USING (concept_ui, run_id) LEFT JOIN reviews USING (concept_ui, pmid)
           WHERE concept_ui = ANY(:concepts) AND source <> 'example'
             AND EXISTS (SELECT FROM articles a WHERE a.pmid = g.pmid)"""


class Saved(NamedTuple):
    """Numbers of decisions."""

    new: int
    changed: int
    unchanged: int


def sample(db: Connection, concept_ui: str, sources: list[str] | None, size: int, seed: int) -> list[Titled]:
    """The first labels without a decision in one seeded order, so that all the sheets together are one sample.

    It records how far it has got, for `tallies`.
    """
    wanted = Filter(concept_uis=[concept_ui], sources=sources)
    query = f"""SELECT {REASON}, title, place FROM (
                    SELECT *, {PLACE} AS place FROM CAST(:seed AS text) seed, {wanted.rows}
                    AND source NOT IN ('review', 'example') ORDER BY place LIMIT :size
                ) drawn JOIN articles USING (pmid) ORDER BY place"""
    rows = execute(db, query, **vars(wanted), size=size, seed=str(seed)).all()
    if rows:
        _note_sample(db, concept_ui, sources, seed, rows[-1].place if len(rows) == size else END)
    return [Titled(*row[:-1]) for row in rows]


def asked(db: Connection, concept_ui: str, pmids: Collection[int]) -> list[Titled]:
    """Articles as if they had a published concept's label. All look alike, so that a sheet does not show which have."""
    query = f"""SELECT r.concept_ui, concept, pmid, '' AS source, NULL AS score, '' AS reason, run_id, mesh_year, model,
                       title
                FROM {POOLS}, articles WHERE r.concept_ui = :concept AND pmid = ANY(CAST(:pmids AS int[]))
                ORDER BY pmid"""
    return records(db, Titled, query, concept=concept_ui, pmids=array(pmids))


def _note_sample(db: Connection, concept_ui: str, sources: list[str] | None, seed: int, last_place: str) -> None:
    """Also for a source that gave the sheet no row: all its labels up to that place have a decision."""
    query = f"""INSERT INTO review_samples AS old (concept_ui, seed, source, last_place)
                SELECT DISTINCT concept_ui, :seed, source, :place FROM {GIVEN}
                AND coalesce(source = ANY(CAST(:sources AS text[])), true) ORDER BY source
                ON CONFLICT (concept_ui, seed, source) DO UPDATE
                SET last_place = greatest(old.last_place, excluded.last_place)"""
    execute(db, query, concepts=[concept_ui], sources=sources, seed=str(seed), place=last_place)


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


def every(db: Connection) -> dict[tuple[str, int], bool]:
    """(Concept, PMID) -> whether it is accepted."""
    rows = execute(db, "SELECT concept_ui, pmid, accepted FROM reviews ORDER BY 1, 2")
    return {(concept_ui, pmid): accepted for concept_ui, pmid, accepted in rows}


def rejected(db: Connection, pmid: int) -> list[str]:
    return column(db, "SELECT concept_ui FROM reviews WHERE pmid = :pmid AND NOT accepted ORDER BY 1", pmid=pmid)


def tallies(db: Connection, concept_uis: Collection[str]) -> dict[str, dict[str, Tally]]:
    """Concept -> source -> the labels that the published run's method gives, and the decisions on a random sample.

    The sample is, for each seed, the longest start of its order that sheets have reached, that ends in a decision, and
    in which nearly all labels have one. A source whose labels all have a decision needs no sample.
    """
    found: dict[str, dict[str, Tally]] = defaultdict(dict)
    query = f"""
        WITH given AS MATERIALIZED (SELECT concept_ui, source, pmid, accepted FROM {GIVEN}),
        walked AS (
            SELECT given.*, seed, count(*) OVER so_far AS rank, count(accepted) OVER so_far AS decided
            FROM given JOIN review_samples USING (concept_ui, source) WHERE {PLACE} <= last_place
            WINDOW so_far AS (PARTITION BY concept_ui, source, seed ORDER BY {PLACE})),
        reached AS (
            SELECT *, max(rank) FILTER (WHERE 100 * decided >= :percent * rank)
                      OVER (PARTITION BY concept_ui, source, seed) AS reach
            FROM walked WHERE accepted IS NOT NULL),
        sampled AS (SELECT DISTINCT concept_ui, source, pmid, accepted FROM reached WHERE rank <= reach),
        counts AS (
            SELECT concept_ui, source, count(*) AS labels, count(accepted) AS decided,
                   count(*) FILTER (WHERE accepted) AS accepted FROM given GROUP BY 1, 2)
        SELECT concept_ui, source, labels,
               CASE WHEN decided = labels THEN decided ELSE count(s.pmid) END,
               CASE WHEN decided = labels THEN c.accepted ELSE count(*) FILTER (WHERE s.accepted) END
        FROM counts c LEFT JOIN sampled s USING (concept_ui, source)
        GROUP BY concept_ui, source, labels, decided, c.accepted ORDER BY 1, 2"""
    for concept_ui, source, *counts in execute(db, query, concepts=list(concept_uis), percent=LEAST_PERCENT_DECIDED):
        found[concept_ui][source] = Tally(*counts)
    return found
