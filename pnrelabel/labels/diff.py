"""What differs between two runs, or two years of MeSH."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from pnrelabel import export
from pnrelabel.db.corpus import vocabularies
from pnrelabel.db.corpus.vocabularies import Edition
from pnrelabel.db.labels import differences, evaluations, pools, published
from pnrelabel.db.sql import Connection, Json
from pnrelabel.db.work import runs
from pnrelabel.db.work.runs import Run
from pnrelabel.models.errors import NotFoundError, UsageError
from pnrelabel.models.mesh import changes as mesh_changes
from pnrelabel.models.quality.results import Evaluation, Measures
from pnrelabel.running.views import labelling
from pnrelabel.tables import LABEL_CHANGES
from pnrelabel.workers.facts import Facts, Mesh, Publication, Relabeler


class NoEarlierRunError(NotFoundError):
    """There is nothing to compare a run with."""


def of_runs(db: Connection, numbers: Sequence[int], out: Path | None = None) -> Json:
    """Two runs; or one, by default the last published, against what was published when it ended."""
    if len(numbers) > 2:
        raise UsageError(f"diff compares two runs, not {len(numbers)}")
    if (last := numbers[-1] if numbers else published.latest(db)) is None:
        raise NotFoundError("nothing is published yet; name the runs to compare")
    new = _labelled(db, last)
    if len(numbers) == 2:
        old = _labelled(db, numbers[0])
        old_runs, whole = [old.id], differences.is_whole(db, old.id)
    else:
        old_runs, whole = _visible_before(db, new), True
        old = runs.get(db, old_runs[0])
    compared, left_out = differences.line_up(db, old_runs, new.id, old_is_whole=whole)
    concepts = [row._asdict() for row in differences.by_concept(db)]
    differing = {row["concept_ui"] for row in concepts}
    if out:
        _write(out, differences.PAIR, map(_with_numbers, differences.pairs(db)))
    before, after = _method(db, old), _method(db, new)
    old_mesh, new_mesh = _edition(old), _edition(new)
    return {
        "old": old.id,
        "new": new.id,
        "old_runs": old_runs,
        "concepts_compared": compared,
        "concepts_left_out": left_out,
        **{kind: sum(row[kind] for row in concepts) for kind in LABEL_CHANGES},
        "concepts": concepts,
        "backfilled": [row._asdict() for row in pools.backfilled(db, new.id) if row.concept_ui in differing],
        "method": [
            {"name": name, "old": before.get(name), "new": after.get(name)}
            for name in after | before
            if before.get(name) != after.get(name)
        ],
        "mesh": None if old_mesh == new_mesh else _mesh(db, old_mesh, new_mesh),
    }


def of_mesh(db: Connection, old: int, new: int, out: Path | None = None) -> Json:
    result = _mesh(db, vocabularies.choose(db, old), vocabularies.choose(db, new))
    if out:
        header = [field.name for field in fields(mesh_changes.Change)]
        _write(out, header, (list(change.values()) for change in result["changes"]))
    return result


def settings(run: Run) -> Json:
    """Named as `--set` names them."""
    recipe = dict(run.request["recipe"])
    named = {"recipe": recipe.pop("name"), "base": run.request["bases"]}
    return named | {f"{section}.{key}": value for section, keys in recipe.items() for key, value in keys.items()}


def evaluation(db: Connection, run: Run) -> Evaluation | None:
    """A `relabel` measures nothing, so its model's latest measures stand for it."""
    if run.kind == "relabel" and (relabeler := Facts(run.facts).get(Relabeler)):
        return evaluations.latest_of_model(db, relabeler.model)
    return evaluations.of_run(db, run.id)


def measures(run: Run, evaluation: Evaluation | None) -> Measures | None:
    """Those that hold for the run's own base and threshold. Another run's evaluation may have none."""
    if evaluation is None:
        return None
    base, threshold = run.request["bases"][0], labelling(run)["threshold"]
    rows: list[Measures]
    if threshold == evaluation["threshold"]:
        rows = [row for row in evaluation["methods"] if row["base"] == base]
    else:
        rows = [row for row in evaluation["sweep"] if base == "co" and row["threshold"] == threshold]
    return rows[-1] if rows else None


def _labelled(db: Connection, run_id: int) -> Run:
    if runs.may_be_pruned(db, run_id):
        raise NotFoundError(f"there is no run {run_id}; it may have been pruned")
    return runs.with_labels(db, run_id)


def _visible_before(db: Connection, run: Run) -> list[int]:
    if (previous := Facts(run.facts)[Publication].previous_run) is None:
        raise NoEarlierRunError(f"no labels were published before run {run.id}")
    if visible := differences.visible_at_end(db, run.id, previous):
        return visible
    raise NoEarlierRunError(f"run {previous}, which was published before run {run.id}, has been pruned")


def _method(db: Connection, run: Run) -> Json:
    measured = measures(run, evaluation(db, run))
    used = labelling(run)
    return {
        "MeSH year": used["mesh_year"],
        "model": used["model"],
        "threshold": used["threshold"],
        "macro-F1": round(measured["macro_f1"], 3) if measured else None,
        "micro-F1": round(measured["micro_f1"], 3) if measured else None,
        **settings(run),
    }


def _edition(run: Run) -> Edition:
    mesh = Facts(run.facts)[Mesh]
    return Edition(mesh.year, mesh.vocabulary_id)


def _mesh(db: Connection, old: Edition, new: Edition) -> Json:
    changes = mesh_changes.changes(vocabularies.load(db, old.id), vocabularies.load(db, new.id))
    counts = dict(Counter(change.kind for change in changes))
    return {"old_year": old.year, "new_year": new.year, "counts": counts, "changes": list(map(asdict, changes))}


def _with_numbers(pair: Sequence[Any]) -> list[Any]:
    """The store gives the scores as text."""
    cells = zip(differences.PAIR, pair, strict=True)
    return [float(cell) if cell and column.endswith("_score") else cell for column, cell in cells]


def _write(path: Path, header: Sequence[str], rows: Iterator[Sequence[Any]]) -> None:
    export.write_rows(export.plan_table(path.absolute(), header), rows)  # never stdout, which has the summary
