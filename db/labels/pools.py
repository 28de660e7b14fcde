"""Pools: a label with its candidates and its profile, shared by the runs that add articles to it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal, NamedTuple

from pydantic import TypeAdapter

from pnrelabel.db.sql import Connection, Jsonb, array, binary_rows, column, copy, copy_aside, execute, records
from pnrelabel.models.candidates import Target

Purpose = Literal["publish", "test"]
TARGET = TypeAdapter(Target)
BACKFILLED_BEFORE = "CASE WHEN gold IS NOT NULL THEN (target#>>'{scope,indexed_before}')::int END"
OF_RUN = "run_pools r JOIN pools p ON p.id = r.pool_id AND r.run_id = :run"


@dataclass(frozen=True)
class Pool:
    id: int
    concept_ui: str
    mesh_year: int
    purpose: Purpose
    since: int  # 0 in the run that opens it
    hosts: list[str]
    gold: str | None
    headings: list[str] | None
    tailoring: str  # empty unless its target is tailored
    stored_target: str

    @cached_property
    def target(self) -> Target:
        return TARGET.validate_json(self.stored_target)

    def with_target(self, target: Target) -> "Pool":
        return replace(self, stored_target=TARGET.dump_json(target).decode())


class Earlier(NamedTuple):
    """A pool as an earlier run left it."""

    id: int
    sizes: list[int]
    host_changes: int
    headings: list[str] | None
    through: int
    hits: dict[str, int] | None
    weak: int
    relabels: int
    from_text: int


class Opened(NamedTuple):
    method: str  # a fingerprint of all that decides its labels, apart from the corpus
    target: Target
    sizes: list[int]  # the articles of its host, and of the host's family
    host_changes: int
    tailoring: str  # a fingerprint of what was asked for this concept alone


class Share(NamedTuple):
    """A run's share of a pool."""

    pool_id: int
    concept_ui: str
    host_articles: int
    since: int = 0  # the run labels the parts after this one
    hits: dict[str, int] | None = None  # CO's, by heading, where they decide which descendants are candidates
    weak: int = 0
    relabels: int = 0
    from_text: int = 0


class Surveyed(NamedTuple):
    id: int
    candidates: int
    headings: list[str]  # those that make an article a candidate
    sample: list[int] | None  # the candidates to make its profile from
    hits: dict[str, int] | None


class Count(NamedTuple):
    concept_ui: str
    concept: str
    descriptor_ui: str
    descriptor: str
    candidates: int
    weak: int
    relabels: int
    from_text: int
    host_articles: int
    tailoring: str

    @property
    def labels(self) -> int:
        return self.weak + self.relabels + self.from_text


class Backfilled(NamedTuple):
    concept_ui: str
    concept: str
    descriptor_ui: str  # its own
    host: str  # the first
    before: int  # a year
    labels: int


class Totals(NamedTuple):
    concepts: int
    candidates: int
    weak: int
    relabels: int
    from_text: int
    backfilled: int  # concepts
    backfill_labels: int


def complete(db: Connection, methods: Collection[str], through: int) -> dict[tuple[str, str], Earlier]:
    """For each method and concept, the pool that is complete for the most parts up to this one.

    A pool that is complete only for later parts will not do: it lacks the articles that those have revised.
    Until the commit, pruning leaves them.
    """
    execute(db, "LOCK run_pools IN ROW EXCLUSIVE MODE")
    query = "SELECT id, method, concept_ui FROM pools WHERE method = ANY(:methods)"
    keys = {row[0]: row[1:] for row in binary_rows(db, query, methods=list(methods))}
    query = """SELECT id FROM runs, corpus WHERE closed AND last_part BETWEEN kept_from AND :through
               ORDER BY last_part DESC, id DESC"""
    found: dict[tuple[str, str], Earlier] = {}
    for run_id in column(db, query, through=through):
        if not (wanted := [pool_id for pool_id, key in keys.items() if key not in found]):
            break
        query = f"""SELECT id, sizes, host_changes, headings, through, hits, weak, relabels, from_text FROM {OF_RUN}
                    WHERE pool_id = ANY(CAST(:ids AS bigint[])) AND through >= (SELECT kept_from FROM corpus)"""
        found |= {keys[row[0]]: Earlier(*row) for row in binary_rows(db, query, run=run_id, ids=array(wanted))}
    return found


def create(db: Connection, mesh_year: int, model: str | None, opened: Sequence[Opened]) -> list[int]:
    """Returns their ids."""
    ids = column(db, "SELECT nextval('pools_id_seq') FROM generate_series(1, CAST(:n AS int))", n=len(opened))
    types = {"id": "int8", "method": "text", "concept_ui": "text", "hosts": "text[]", "gold": "text"}
    types |= {"mesh_year": "int2", "model": "text", "target": "jsonb", "sizes": "int4[]", "host_changes": "int4"}
    types |= {"tailoring": "text"}
    rows = (
        (pool_id, method, t.label.ui, list(t.label.hosts), t.label.gold, mesh_year, model, _as_json(t), *counts)
        for pool_id, (method, t, *counts) in zip(ids, opened, strict=True)
    )
    copy(db, "pools", types, rows)
    return ids


def _as_json(target: Target) -> Jsonb:
    return Jsonb(target, partial(TARGET.dump_json, exclude_defaults=True))


def add_to_run(db: Connection, run_id: int, purpose: Purpose, through: int, rows: Iterable[Share]) -> None:
    types = {"run_id": "int4", "purpose": "text", "through": "int4", "pool_id": "int8", "concept_ui": "text"}
    types |= {"host_articles": "int4", "since": "int4", "hits": "jsonb", "weak": "int4", "relabels": "int4"}
    types |= {"from_text": "int4"}
    copy(db, "run_pools", types, ((run_id, purpose, through, *row) for row in rows))
    execute(db, "ANALYZE run_pools; ANALYZE pools (id, method, concept_ui)")


def of_run(db: Connection, run_id: int, purpose: Purpose | None = None, *, with_work: bool = False) -> list[Pool]:
    work = "since < r.through" if with_work else "true"
    return _pools(db, run_id, f"purpose LIKE :purpose AND {work}", purpose=purpose or "%")


def tailored(db: Connection, run_id: int) -> list[Pool]:
    return _pools(db, run_id, "tailoring <> ''")


def publishing(db: Connection, run_id: int, concept_uis: Collection[str]) -> list[Pool]:
    return _pools(db, run_id, "purpose = 'publish' AND r.concept_ui = ANY(:concepts)", concepts=list(concept_uis))


def get(db: Connection, run_id: int, ids: Collection[int]) -> list[Pool]:
    return _pools(
        db, run_id, "r.pool_id = ANY(CAST(:ids AS bigint[])) AND id = ANY(CAST(:ids AS bigint[]))", ids=array(ids)
    )


def _pools(db: Connection, run_id: int, where: str, **parameters: object) -> list[Pool]:
    query = "SELECT id, p.concept_ui, mesh_year, purpose, since, hosts, gold, headings, tailoring, target::text"
    query += f" FROM {OF_RUN} WHERE {where} ORDER BY id"
    return [Pool(*row) for row in binary_rows(db, query, run=run_id, **parameters)]


def save_survey(db: Connection, run_id: int, rows: Iterable[Surveyed]) -> None:
    types = {"id": "int8", "candidates": "int4", "headings": "text[]", "sample": "int4[]", "hits": "jsonb"}
    copy_aside(db, "surveyed", types, rows)
    ours = "ANY(ARRAY(SELECT id FROM surveyed))"
    execute(
        db,
        f"""UPDATE pools p SET headings = s.headings, sample = s.sample FROM surveyed s
            WHERE p.id = s.id AND p.id = {ours} AND p.headings IS NULL""",
    )
    execute(
        db,
        f"""UPDATE run_pools r SET candidates = s.candidates, hits = coalesce(s.hits, r.hits) FROM surveyed s
            WHERE run_id = :run AND pool_id = s.id AND pool_id = {ours}""",
        run=run_id,
    )


def profiles(db: Connection, ids: Collection[int]) -> dict[int, bytes | list[int] | None]:
    """Each pool's profile or, while it has none, the sample to make it from."""
    rows = binary_rows(db, "SELECT id, profile, sample FROM pools WHERE id = ANY(:ids)", ids=list(ids))
    return {pool_id: profile or sample for pool_id, profile, sample in rows}


def save_profiles(db: Connection, made: Mapping[int, bytes]) -> None:
    """Items that make the same profile at once make it alike, so the later one need not wait."""
    copy_aside(db, "made", {"id": "int8", "profile": "bytea"}, made.items())
    execute(
        db,
        """UPDATE pools p SET profile = made.profile, sample = NULL FROM made WHERE p.id = made.id AND p.id = ANY(ARRAY(
               SELECT id FROM pools WHERE id = ANY(:ids) AND profile IS NULL FOR UPDATE SKIP LOCKED))""",
        ids=list(made),
    )


def close(db: Connection, run_id: int) -> None:
    """The run's labelling is over: later runs can go on from its pools, and its labels can be counted."""
    execute(db, "UPDATE runs SET closed = true WHERE id = :run", run=run_id)
    execute(db, "ANALYZE annotations (pool_id, pmid, part), revisions")
    now = "coalesce(n.weak, 0), coalesce(n.relabels, 0), coalesce(n.from_text, 0)"
    execute(  # most counts are as the run took them over, and their rows are left alone
        db,
        f"""WITH counted AS MATERIALIZED (
               SELECT pool_id, count(*) FILTER (WHERE source NOT IN ('relabel', 'text')) AS weak,
                      count(*) FILTER (WHERE source = 'relabel') AS relabels,
                      count(*) FILTER (WHERE source = 'text') AS from_text
               FROM given_labels WHERE run_id = :run GROUP BY pool_id)
           UPDATE run_pools r SET (weak, relabels, from_text) = ({now})
           FROM run_pools own LEFT JOIN counted n USING (pool_id)
           WHERE own.run_id = :run AND r.run_id = :run AND r.pool_id = own.pool_id
             AND (r.weak, r.relabels, r.from_text) <> ({now})""",
        run=run_id,
    )


def counts(db: Connection, run_id: int) -> list[Count]:
    """The labels that the run publishes, those with the most relabels first."""
    return records(
        db,
        Count,
        f"""SELECT p.concept_ui, concept, descriptor_ui, descriptor, candidates, weak, relabels, from_text,
                   host_articles, tailoring FROM {OF_RUN}
            WHERE purpose = 'publish' ORDER BY relabels DESC, weak DESC, concept_ui""",
        run=run_id,
    )


def backfilled(db: Connection, run_id: int) -> list[Backfilled]:
    """Those with the most labels first."""
    query = f"""SELECT p.concept_ui, concept, gold AS descriptor_ui, descriptor AS host, {BACKFILLED_BEFORE} AS before,
                       weak + relabels + from_text AS labels
                FROM {OF_RUN} WHERE purpose = 'publish' AND gold IS NOT NULL ORDER BY labels DESC, concept_ui"""
    return records(db, Backfilled, query, run=run_id)


def totals(db: Connection, run_id: int) -> Totals:
    query = f"""SELECT count(*) AS concepts, coalesce(sum(candidates), 0) AS candidates, coalesce(sum(weak), 0) AS weak,
                      coalesce(sum(relabels), 0) AS relabels, coalesce(sum(from_text), 0) AS from_text,
                      count(gold) AS backfilled,
                      coalesce(sum(weak + relabels + from_text) FILTER (WHERE gold IS NOT NULL), 0) AS backfill_labels
                FROM {OF_RUN} WHERE purpose = 'publish'"""
    return records(db, Totals, query, run=run_id)[0]
