"""Answer a request for suggestions, as a document or as a table."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from pnrelabel import export
from pnrelabel.db.corpus import vocabularies
from pnrelabel.db.labels import published
from pnrelabel.db.sql import Json
from pnrelabel.models.errors import UsageError
from pnrelabel.running.session import Session
from pnrelabel.suggesting import given
from pnrelabel.workers.runtime.tuning import rare_collections

# `score` and `predicted` are what the other tables call a probability and a verdict.
NAMED_ALIKE = "concept_ui", "concept", "descriptor_ui", "descriptor", "source", "reason", "sentence"
COLUMNS = "id", "pmid", "score", "predicted", *NAMED_ALIKE, "title"


def suggest(
    session: Session,
    source: given.Texts,
    limit: int,
    min_score: float,
    model: str | None,
    mesh_year: int | None,
    out: Path | None,
) -> Json:
    """Whatever can be refused is refused before the seconds that loading takes."""
    if limit < 1:
        raise UsageError(f"the limit must be 1 or more, not {limit}")
    if not 0 <= min_score <= 1:
        raise UsageError(f"the minimum score must be from 0 to 1, not {min_score}")
    table, store = export.plan_table(out, COLUMNS) if out else None, session.store
    mesh = store.transact(lambda db: vocabularies.choose(db, mesh_year or published.mesh_year(db)))
    reading = given.Input(store, mesh.id, source)
    batches = reading.batches()
    first = next(batches, [])
    if not table and next(batches, None):
        raise UsageError(f"one answer holds at most {given.BATCH:,} texts or citations; write more with --out FILE")

    with rare_collections():
        from pnrelabel.suggesting.kit import load_kit  # these import SciPy and LightGBM
        from pnrelabel.suggesting.ranking import Ranking

        kit = load_kit(session, model, mesh)
    ranking = Ranking(store, kit, limit, min_score)
    articles = chain.from_iterable(map(ranking.of_batch, chain([first], batches)))
    found = {"rows": export.write_rows(table, _rows(articles))} if table else {"articles": list(articles)}
    notes = [*kit.notes, *reading.notes, *ranking.notes]
    return {"model": kit.model.name, "mesh_year": mesh.year, "read": reading.count, "notes": notes, **found}


def _rows(articles: Iterable[Json]) -> Iterator[tuple[object, ...]]:
    for article in articles:
        place = str(article["number"]), article["pmid"]
        for one in article["suggestions"]:
            yield *place, one["probability"], int(one["would_label"]), *map(one.get, NAMED_ALIKE), article["title"]
