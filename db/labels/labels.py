"""Read the published labels, or one run's, and the concepts that they are of."""

from collections.abc import Collection, Generator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from pnrelabel.db.corpus.own_concepts import REMOVED
from pnrelabel.db.labels.pools import OF_RUN
from pnrelabel.db.labels.published import POOLS
from pnrelabel.db.sql import Connection, column, execute, records, stream

REASON = "concept_ui, concept, pmid, source, score, reason, run_id, mesh_year, model"
OF_ARTICLES = {"title", "abstract", "year", "journal"}
GATHERED = {"concept_uis": "concept_ui", "concepts": "concept", "sources": "source", "reasons": "reason"}


@dataclass(frozen=True)
class Filter:
    """What is None lets every label through."""

    run_id: int | None = None  # by default the published labels
    concept_uis: list[str] | None = None
    sources: list[str] | None = None
    min_score: float | None = None
    pmids: list[int] | None = None

    @property
    def rows(self) -> str:
        conditions = {
            f"run_id = :run_id AND concept_ui NOT IN ({REMOVED})": self.run_id,
            "concept_ui = ANY(CAST(:concept_uis AS text[]))": self.concept_uis,
            "pmid = ANY(CAST(:pmids AS int[]))": self.pmids,
            "source = ANY(CAST(:sources AS text[]))": self.sources,
            "score >= CAST(:min_score AS real)": self.min_score,  # as a double, 0.9 is above a stored 0.9
        }
        where = " AND ".join(condition for condition, given in conditions.items() if given is not None)
        return f"{'run_labels' if self.run_id else 'labels'} WHERE {where or 'true'}"


class Named(NamedTuple):
    concept_ui: str
    descriptor_ui: str
    vocabulary_id: int


@dataclass(frozen=True)
class Given:
    """A label that an article has, with the columns in REASON."""

    concept_ui: str
    concept: str
    pmid: int
    source: str
    score: float | None
    reason: str
    run_id: int
    mesh_year: int
    model: str | None


@dataclass(frozen=True)
class Titled(Given):
    title: str


class Best(NamedTuple):
    labels: list[Titled]
    totals: dict[str, int]  # of all the labels, by source


class Wording(NamedTuple):
    terms: list[str]
    host_name: str


class Origin(NamedTuple):
    """The run that publishes a concept, and the host that the concept had in that run."""

    run_id: int
    mesh_year: int
    model: str | None
    descriptor_ui: str
    descriptor: str
    hosts: list[str]  # a back-filled descriptor can have several
    backfilled: bool  # it was a descriptor of its own in that run


def by_label(db: Connection, columns: Sequence[str], wanted: Filter) -> Generator[Any]:
    return _export(db, columns, f"SELECT * FROM {wanted.rows}", "concept_ui, pmid", wanted)


def by_article(db: Connection, columns: Sequence[str], wanted: Filter) -> Generator[Any]:
    """The columns in GATHERED are lists, with an element for each of the article's labels."""
    lists = [f"array_agg({GATHERED[name]} ORDER BY concept_ui) AS {name}" for name in columns if name in GATHERED]
    return _export(db, columns, f"SELECT {', '.join(['pmid', *lists])} FROM {wanted.rows} GROUP BY 1", "pmid", wanted)


def _export(db: Connection, columns: Sequence[str], rows: str, order: str, wanted: Filter) -> Generator[Any]:
    execute(db, "SET LOCAL cursor_tuple_fraction = 1")  # a cursor is otherwise planned for its first tenth
    join = "" if OF_ARTICLES.isdisjoint(columns) else "JOIN articles USING (pmid)"
    yield from stream(db, f"SELECT {', '.join(columns)} FROM ({rows}) l {join} ORDER BY {order}", **asdict(wanted))


def pmids(db: Connection, concept_ui: str) -> list[int]:
    return column(db, "SELECT pmid FROM labels WHERE concept_ui = :concept", concept=concept_ui)


def of_article(db: Connection, pmid: int) -> list[Given]:
    return records(db, Given, f"SELECT {REASON} FROM labels WHERE pmid = :pmid ORDER BY 1", pmid=pmid)


def of_concept(db: Connection, concept_ui: str, limit: int, pmids: list[int] | None) -> Best:
    """Up to `limit` articles of each source, the most certain first."""
    wanted = Filter(concept_uis=[concept_ui], pmids=pmids)
    query = f"""SELECT {REASON}, title, total FROM (
                    SELECT *, count(*) OVER (PARTITION BY source) AS total,
                           row_number() OVER (PARTITION BY source ORDER BY score DESC NULLS LAST, pmid DESC) AS place
                    FROM {wanted.rows}) ranked JOIN articles USING (pmid)
                WHERE place <= :limit ORDER BY source, place"""
    rows = execute(db, query, **vars(wanted), limit=limit).all()
    return Best([Titled(*row[:-1]) for row in rows], {row.source: row.total for row in rows})


def wordings(db: Connection, pairs: Collection[tuple[int, str]]) -> dict[tuple[int, str], Wording]:
    """(Run, concept) -> the concept as that run knew it."""
    query = """SELECT run_id, r.concept_ui, descriptor, concept,
                      jsonb_path_query_array(target, '$.label.concept.terms[*].text')
               FROM unnest(CAST(:runs AS int[]), CAST(:concepts AS text[])) wanted (run_id, concept_ui)
               JOIN run_pools r USING (run_id, concept_ui) JOIN pools p ON p.id = pool_id WHERE purpose = 'publish'"""
    rows = execute(db, query, runs=[run for run, _ in pairs], concepts=[ui for _, ui in pairs])
    return {(run, ui): Wording([name, *terms], host) for run, ui, host, name, terms in rows}


def origins(db: Connection, concept_uis: Collection[str]) -> dict[str, Origin]:
    """For those of the concepts that are published."""
    query = f"""SELECT r.concept_ui, run_id, mesh_year, model, descriptor_ui, descriptor, hosts,
                       target @> '{{"label": {{"concept": {{"preferred": true}}}}}}'
                FROM {POOLS} WHERE r.concept_ui = ANY(:concepts)"""
    return {ui: Origin(*rest) for ui, *rest in execute(db, query, concepts=list(concept_uis))}


def awaiting(db: Connection, pmid: int, concept_uis: Collection[str]) -> set[str]:
    """The concepts whose published run is older than the article's last change."""
    query = f"""SELECT r.concept_ui FROM {POOLS} JOIN articles a ON a.pmid = :pmid AND a.part > r.through
                WHERE r.concept_ui = ANY(:concepts)"""
    return set(column(db, query, pmid=pmid, concepts=list(concept_uis)))


def named(db: Connection, vocabulary_id: int, texts: Collection[str]) -> dict[str, Named]:
    """The texts that are an id, or the name of just one concept, in any letter case.

    A descriptor stands for its preferred concept. An id that this year lacks is sought in the others.
    """
    query = """WITH typed AS (SELECT text FROM unnest(CAST(:texts AS text[])) text),
               found AS (
                   SELECT text, ui, descriptor_ui, vocabulary_id FROM typed JOIN concepts ON ui = upper(text)
                   WHERE vocabulary_id = ANY(ARRAY(SELECT id FROM vocabularies))
                   UNION ALL
                   SELECT text, ui, descriptor_ui, vocabulary_id FROM typed JOIN concepts ON descriptor_ui = upper(text)
                   WHERE preferred AND text ~* '^D[0-9]+$'
                   UNION ALL
                   SELECT text, min(ui), min(descriptor_ui), :vocabulary
                   FROM typed JOIN concepts ON lower(name) = lower(text)
                   WHERE vocabulary_id = :vocabulary AND text !~* '^[DM][0-9]{6,}$' GROUP BY 1 HAVING count(*) = 1)
               SELECT DISTINCT ON (text) found.* FROM found JOIN vocabularies v ON v.id = vocabulary_id
               ORDER BY text, v.id = :vocabulary DESC, year DESC, v.id DESC"""
    return {text: Named(*rest) for text, *rest in execute(db, query, vocabulary=vocabulary_id, texts=list(set(texts)))}


def hosted_by(db: Connection, descriptor_uis: Collection[str], run_id: int | None) -> list[str]:
    """The concepts that the published labels, or a run's, have under these descriptors."""
    pools = OF_RUN if run_id else POOLS
    query = f"SELECT r.concept_ui FROM {pools} WHERE hosts && CAST(:descriptors AS text[])"
    return column(db, query, run=run_id, descriptors=list(descriptor_uis))
