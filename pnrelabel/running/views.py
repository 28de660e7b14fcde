"""The state of the store and of its runs, as `--json` prints it."""

from typing import assert_never

from pnrelabel.db.computed import trained
from pnrelabel.db.corpus import articles, files, own_concepts, vocabularies
from pnrelabel.db.labels import evaluations, published, recovered
from pnrelabel.db.sql import Connection, Json
from pnrelabel.db.work import items, presence, runs
from pnrelabel.models.errors import NotFoundError
from pnrelabel.workers import pipeline
from pnrelabel.workers.facts import Coverage, Dataset, Facts, Mesh, Publication, Relabeler, Test, Trained
from pnrelabel.workers.request import Request
from pnrelabel.workers.shared.loading import loaded_files

RUNS_SHOWN = 5
RECOVERED_SHOWN = 5


def models(db: Connection) -> list[Json]:
    """The starter is listed only as the default, and only where there is a choice to show."""
    own, default = trained.models(db), trained.model(db)
    with_starter = default not in own and (own or trained.default_name(db))
    return [
        {
            "name": model.name,
            "default": model.name == default.name,
            "recipe": model.card.recipe.name,
            "backbone": model.card.recipe.train.backbone if model.card.seeds else None,
            "encoder": model.card.encoder_note,
            "threshold": model.card.threshold(model.card.recipe.decision),
            "training_labels": len(model.card.labels["training"]),
        }
        for model in ([default, *own] if with_starter else own)
    ]


def status(db: Connection) -> Json:
    return {
        "articles": articles.total(db),
        "mesh_years": list(vocabularies.by_year(db)),
        "files": {kind: len(names) for kind, names in files.names(db).items()},
        "models": [model.name for model in trained.models(db)],
        "concepts": own_concepts.counts(db),
        "labels": published.counts(db),
        "workers": [worker._asdict() for worker in presence.workers(db)],
        "runs": recent_runs(db, RUNS_SHOWN),
    }


def recent_runs(db: Connection, limit: int) -> list[Json]:
    def shown(run: runs.Listed) -> Json:
        if run.state != "running":
            return run._asdict()
        stages = items.progress(db, run.id)
        return run._asdict() | {"stages": _titled(stages), "stage_seconds_left": _seconds_left(stages)}

    return list(map(shown, runs.recent(db, limit)))


def progress(db: Connection, run_id: int) -> list[Json]:
    return _titled(items.progress(db, run_id))


def record(db: Connection, run_id: int) -> Json:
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
        **{key: value or None for key, value in labelling(run).items()},
        "given": [source.shown for source in request.sources],
        "sources": files.names(db, run.id),
        "settings": request.model_dump(mode="json", exclude={"sources"}),
        "stages": progress(db, run.id),
        "failed_items": [item._asdict() for item in items.failed(db, run.id)],
    }


def result(db: Connection, run_id: int) -> Json:
    """What a run has to report so far."""
    run = runs.get(db, run_id)
    return {"run": run.id, "kind": run.kind, "state": run.state, "error": run.error} | _of_its_kind(db, run)


def evaluation(db: Connection, run_id: int) -> Json:
    if found := evaluations.of_run(db, run_id):
        return dict(found)
    raise NotFoundError(f"run {run_id} has no measures")


def labelling(run: runs.Run) -> Json:
    """What a run labels with, and how many labels it has, as far as that is known."""
    facts = Facts(run.facts)
    mesh, relabeler, publication = facts.get(Mesh), facts.get(Relabeler), facts.get(Publication)
    chosen = relabeler or facts.get(Trained)
    return {
        "mesh_year": mesh.year if mesh else None,
        "model": chosen.model if chosen else None,
        "threshold": relabeler.threshold if relabeler else None,
        "labels": publication.labels if publication else {},
        "coverage": coverage.model_dump() if (coverage := facts.get(Coverage)) else None,
    }


def _of_its_kind(db: Connection, run: runs.Run) -> Json:
    facts = Facts(run.facts)
    match run.kind:
        case "ingest":
            defined = [one for sheet in items.results(db, run.id, "concepts") for one in sheet["concepts"]]
            return {"files": loaded_files(db, run.id)} | ({"concepts": defined} if defined else {})
        case "dataset":
            return dict(dataset.summary) if (dataset := facts.get(Dataset)) else {}
        case "train":
            if not (own := facts.get(Trained)):
                return {"model": None}
            card = trained.card(db, own.model)
            threshold = card.threshold(card.recipe.decision)
            return {"model": own.model, "threshold": threshold, "seeds": card.seeds, "encoder": card.encoder_note}
        case "relabel":
            return labelling(run)
        case "evaluate":
            test = facts.get(Test)
            return {"test": test.description if test else {}, **(evaluations.of_run(db, run.id) or {})}
        case "run":
            return {
                "files": loaded_files(db, run.id),
                **labelling(run),
                "evaluation": evaluations.of_run(db, run.id),
                "recovered": [row._asdict() for row in recovered.best(db, run.id, RECOVERED_SHOWN)],
            }
    assert_never(run.kind)


def _titled(stages: list[items.StageProgress]) -> list[Json]:
    """An old run can have a stage that no longer exists."""
    known = pipeline.stages()
    return [row._asdict() | {"title": known[row.kind].title if row.kind in known else row.kind} for row in stages]


def _seconds_left(stages: list[items.StageProgress]) -> int | None:
    """At the pace so far. The items of later steps are not known until those are planned."""
    active = [stage for stage in stages if stage.running and stage.progress]
    return max((round(stage.seconds * (stage.items / stage.progress - 1)) for stage in active), default=None)
