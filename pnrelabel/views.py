"""Read-only answers: one article, one concept, and the state of the store."""

from typing import Any

from pnrelabel.db import annotations, articles, files, ledger, runs, trained, vocabularies
from pnrelabel.db.sql import Connection
from pnrelabel.models.errors import NotFoundError
from pnrelabel.workers.store import Store

RUNS_SHOWN = 5


def article(db: Connection, pmid: int) -> dict[str, Any]:
    record = articles.record(db, pmid)
    if record is None:
        raise NotFoundError(f"PMID {pmid} is not in the store")
    names = vocabularies.descriptor_names(db, record["headings"])
    return record | {"heading_names": names, "labels": annotations.of_article(db, pmid)}


def concept(store: Store, typed: str, limit: int) -> dict[str, Any]:
    with store.begin() as db:
        year, vocabulary_id = vocabularies.choose(db, annotations.published_year(db))
        found = store.lookup(vocabulary_id).concept(typed)
        rows = annotations.of_concept(db, found.ui, limit)
    host = store.vocabulary(vocabulary_id).holders[found.ui]
    return {
        "concept_ui": found.ui,
        "name": found.name,
        "mesh_year": year,
        "descriptor_ui": host.ui,
        "descriptor": host.name,
        "scope_note": found.scope_note,
        "terms": [term.text for term in found.terms],
        "subordinate_concepts": {c.ui: c.name for c in host.concepts if c.subordinate and found.preferred},
        "counts": {row["source"]: row.pop("total") for row in rows},
        "articles": rows,
    }


def models(db: Connection) -> list[dict[str, Any]]:
    return [
        {
            "name": model.name,
            "recipe": model.card.recipe.name,
            "backbone": model.card.recipe.train.backbone,
            "threshold": model.card.threshold(model.card.recipe.decision),
            "training_labels": len(model.card.labels["training"]),
        }
        for model in trained.models(db)
    ]


def status(db: Connection) -> dict[str, Any]:
    recent = runs.recent(db, RUNS_SHOWN)
    for run in recent:
        if run["state"] == "running":
            run["stages"] = ledger.progress(db, run["id"])
            run["stage_seconds_left"] = _seconds_left(run["stages"])
    return {
        "articles": articles.total(db),
        "mesh_years": list(vocabularies.by_year(db)),
        "files": {kind: len(names) for kind, names in files.names(db).items()},
        "models": [model.name for model in trained.models(db)],
        "labels": annotations.published_counts(db),
        "runs": recent,
    }


def _seconds_left(stages: list[dict[str, Any]]) -> int | None:
    """At the pace so far. Later stages are not known until they are planned."""
    active = [stage for stage in stages if stage["running"] and stage["progress"]]
    return max((round(s["seconds"] * (s["items"] / s["progress"] - 1)) for s in active), default=None)
