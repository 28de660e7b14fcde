"""A run's report: one HTML file that needs nothing beside it."""

import base64
import hashlib
from collections import defaultdict
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from pnrelabel import tables
from pnrelabel.db.computed import trained
from pnrelabel.db.corpus import files
from pnrelabel.db.labels import pools, published, recovered
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import runs
from pnrelabel.labels import diff, reasons
from pnrelabel.models.errors import NotFoundError
from pnrelabel.output import replacing
from pnrelabel.report import plots
from pnrelabel.running.views import labelling
from pnrelabel.tables import Result
from pnrelabel.workers.facts import Facts, Relabeler, Test

# These bound the file's size.
CONCEPTS_SAMPLED = 500
SAMPLES_EACH = 3


def write_report(db: Connection, path: Path, run_id: int | None, notice: str = "") -> None:
    run_id = run_id or published.latest(db)
    if run_id is None:
        raise NotFoundError("nothing is published yet; run `pnrelabel relabel`, or name an evaluation with --run")
    run = runs.get(db, run_id)
    if run.state not in ("done", "held") or run.kind not in ("run", "relabel", "evaluate"):
        raise NotFoundError(f"run {run_id} ({run.kind}, {run.state}) has nothing to report")
    evaluation, labels = diff.evaluation(db, run), pools.counts(db, run_id)
    try:
        difference, no_difference = diff.of_runs(db, [run_id]) if run.whole is not None else None, ""
    except diff.NoEarlierRunError as error:
        difference, no_difference = None, str(error)
    mesh, test = difference and difference["mesh"], Facts(run.facts).get(Test)
    page = _render(
        run=run,
        facts={**labelling(run), "test": dict(test.description) if test else {}},
        notice=notice,
        model_notes=_model_notes(db, run),
        files=files.names(db, run_id),
        settings=diff.settings(run),
        evaluation=evaluation,
        measures=diff.measures(run, evaluation),
        plots=plots.of(evaluation) if evaluation else [],
        backfilled=[row._asdict() for row in pools.backfilled(db, run_id) if row.labels],
        difference=difference,
        no_difference=no_difference,
        data={
            "labels": _rows(labels, difference),
            "samples": _samples(db, run_id, labels),
            "mesh": tables.mesh_changes(mesh["changes"]).rows if mesh else [],
        },
    )
    with replacing(path) as file:
        file.write(page)


def _model_notes(db: Connection, run: runs.Run) -> dict[str, str]:
    if not (relabeler := Facts(run.facts).get(Relabeler)):
        return {}
    card = trained.card(db, relabeler.model)
    used = "It read the pairs that were in doubt." if relabeler.runs_encoder else "It did not run."
    notes = {"encoder": f"{card.encoder_note} {used}" if card.signals and card.seeds else card.encoder_note}
    return notes | ({"credits": card.credits} if card.credits else {})


def _rows(labels: list[pools.Count], difference: Result | None) -> list[list[Any]]:
    """In the order of the template's columns."""
    shown = ("concept", "concept_ui", "descriptor", "descriptor_ui", "candidates", "weak", "relabels", "from_text")
    rows = [[getattr(label, key) for key in shown] for label in labels]
    if difference:
        changes = {row["concept_ui"]: (row["added"], row["removed"]) for row in difference["concepts"]}
        for row, label in zip(rows, labels, strict=True):
            row += changes.get(label.concept_ui, (0, 0))
    return rows


def _samples(db: Connection, run_id: int, labels: list[pools.Count]) -> dict[str, list[Result]]:
    concepts = [label.concept_ui for label in labels[:CONCEPTS_SAMPLED] if label.relabels]
    rows = recovered.newest(db, run_id, concepts, SAMPLES_EACH)
    samples: dict[str, list[Result]] = defaultdict(list)
    for row, sentence in zip(rows, reasons.telling_sentences(db, rows), strict=True):
        shown = {"pmid": row.pmid, "title": row.title, "year": row.year, "score": row.score, "sentence": sentence}
        samples[row.concept_ui].append(shown)
    return samples


def _render(**context: object) -> str:
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"number": "{:,}".format, "sha256": _sha256}
    style, script = (Path(__file__).with_name(name).read_text("utf-8") for name in ("report.css", "report.js"))
    return environment.get_template("report.html").render(
        context, tables=tables, style=style, script=script, concepts_sampled=CONCEPTS_SAMPLED
    )


def _sha256(source: str) -> str:
    """How a Content-Security-Policy names the one script, or style sheet, that it allows."""
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
