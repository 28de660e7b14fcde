"""The state of the store, and of its runs."""

from typing import Any

from pnrelabel.db.computed import trained
from pnrelabel.db.corpus import articles, files, vocabularies
from pnrelabel.db.labels import published
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import items, presence, runs
from pnrelabel.workers.request import Request

RUNS_SHOWN = 5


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
    return {
        "articles": articles.total(db),
        "mesh_years": list(vocabularies.by_year(db)),
        "files": {kind: len(names) for kind, names in files.names(db).items()},
        "models": [model.name for model in trained.models(db)],
        "labels": published.counts(db),
        "workers": presence.workers(db),
        "runs": recent_runs(db, RUNS_SHOWN),
    }


def recent_runs(db: Connection, limit: int) -> list[dict[str, Any]]:
    recent = runs.recent(db, limit)
    for run in recent:
        if run["state"] == "running":
            run["stages"] = items.progress(db, run["id"])
            run["stage_seconds_left"] = _seconds_left(run["stages"])
    return recent


def record(db: Connection, run_id: int) -> dict[str, Any]:
    """What a run was made from, and how it went."""
    run = runs.get(db, run_id)
    request = Request.model_validate(run.request)
    return {
        "id": run.id,
        "kind": run.kind,
        "state": run.state,
        "error": run.error,
        "scheduled": run.version is not None,
        "published": run.published,
        **{key: run.facts.get(key) or None for key in ("mesh_year", "model", "threshold", "labels")},
        "given": [source.shown for source in request.sources],
        "sources": files.names(db, run.id),
        "settings": request.model_dump(mode="json", exclude={"sources"}),
        "stages": items.progress(db, run.id),
        "failed_items": items.failed(db, run.id),
    }


def _seconds_left(stages: list[dict[str, Any]]) -> int | None:
    """At the pace so far. Later stages are not known until they are planned."""
    active = [stage for stage in stages if stage["running"] and stage["progress"]]
    return max((round(s["seconds"] * (s["items"] / s["progress"] - 1)) for s in active), default=None)
