"""What the published labels can lend to articles that are not in the store."""

from collections.abc import Collection
from typing import NamedTuple

from pnrelabel.db.corpus.vocabularies import Edition
from pnrelabel.db.labels.published import POOLS
from pnrelabel.db.sql import Connection, records, value


class Reusable(NamedTuple):
    """A published pool."""

    id: int
    run_id: int
    concept_ui: str
    hosts: list[str]
    headings: list[str] | None  # None if it had no candidate


def pools(db: Connection, concept_uis: Collection[str], model: str, mesh: Edition) -> dict[str, Reusable]:
    """By concept, those that were made with this model and MeSH."""
    query = f"""SELECT p.id, run_id, p.concept_ui, hosts, headings FROM {POOLS}
                WHERE published.concept_ui = ANY(CAST(:concepts AS text[])) AND model = :model AND mesh_year = :year
                  AND run_id IN (SELECT id FROM runs WHERE published_at IS NOT NULL AND facts ? 'leads'
                                   AND (facts#>>'{{mesh,vocabulary_id}}')::int = :id
                                   AND facts#>>'{{relabeler,model}}' = :model)"""
    found = records(db, Reusable, query, concepts=list(concept_uis), model=model, **mesh._asdict())
    return {pool.concept_ui: pool for pool in found}


def stamp(db: Connection) -> str:
    """It changes with the models, the default one, the years of MeSH, users' concepts, and what is published."""
    query = """SELECT md5(concat_ws('|',
                   ARRAY(SELECT (name, folder) FROM models ORDER BY id),
                   ARRAY(SELECT name FROM default_model),
                   ARRAY(SELECT v FROM vocabularies v ORDER BY id),
                   ARRAY(SELECT c FROM own_concepts c ORDER BY ui),
                   ARRAY(SELECT id FROM runs WHERE published_at IS NOT NULL ORDER BY published_at)))"""
    return str(value(db, query))
