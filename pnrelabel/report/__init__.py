"""A run's report: one HTML file that needs nothing beside it."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from pnrelabel import tables
from pnrelabel.db import evaluations, files, pools, published, recovered, runs
from pnrelabel.db.sql import Connection
from pnrelabel.models.errors import NotFoundError
from pnrelabel.output import replacing
from pnrelabel.report import plots

LABELS_SHOWN = 200
RELABELS_SHOWN = 20
FILES_NAMED = 8


def write_report(db: Connection, path: Path, run_id: int | None, notice: str = "") -> None:
    run_id = run_id or published.latest(db)
    if run_id is None:
        raise NotFoundError("nothing is published yet; run `pnrelabel relabel`, or name an evaluation with --run")
    run = runs.get(db, run_id)
    if run.state not in ("done", "held") or run.kind not in ("run", "relabel", "evaluate"):
        raise NotFoundError(f"run {run_id} ({run.kind}, {run.state}) has nothing to report")
    evaluation = evaluations.of_run(db, run_id)
    if evaluation is None and run.kind == "relabel" and run.facts["model"]:
        evaluation = evaluations.latest_of_model(db, run.facts["model"])
    labels = pools.counts(db, run_id)
    environment = Environment(loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined)
    page = environment.get_template("report.html").render(
        run=run,
        notice=notice,
        files=files.names(db, run_id),
        files_named=FILES_NAMED,
        labels=[row for row in labels[:LABELS_SHOWN] if row["weak"] or row["relabels"]],
        recovered=recovered.best(db, run_id, RELABELS_SHOWN),
        evaluation=evaluation,
        plots=plots.draw(evaluation) if evaluation else [],
        tables=tables,
    )
    with replacing(path) as file:
        file.write(page)
