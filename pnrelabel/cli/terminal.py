"""Each command's result, for people."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from rich import box, table
from rich.console import Console

from pnrelabel import tables
from pnrelabel.cli.progress import STAGES
from pnrelabel.tables import Result, Table

Blocks = Iterator[str | Table]
CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
REAL_RUN = "pnrelabel run --mesh desc2026.xml --medline baseline/ --out out"


def show(view: str, result: Result) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 120
    blocks: Iterable[str | Table]
    if result.get("state") == "running":
        blocks = [f"Run {result['run']} is enqueued. Follow it with `pnrelabel status`."]
    else:
        blocks = _files(result) if result.get("state") == "failed" else VIEWS[view](result)
    for block in blocks:
        if isinstance(block, str):
            console.print(CONTROL.sub(" ", block), soft_wrap=True)
        elif block.rows:
            _print_table(console, block)


def _print_table(console: Console, shown: Table) -> None:
    grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for number, name in enumerate(shown.header):
        grid.add_column(name, justify="left" if number < shown.text_columns else "right", overflow="fold")
    for row in shown.rows:
        grid.add_row(*(CONTROL.sub(" ", cell) for cell in row))
    console.print(f"\n{shown.title}", style="bold")
    console.print(grid)
    if shown.note:
        console.print(shown.note, style="dim")


def _counts(counts: Result) -> str:
    """The largest first."""
    shown = [key for key, n in counts.items() if n and key not in ("year", "records", "series")]
    return ", ".join(f"{counts[key]:,} {key}" for key in sorted(shown, key=lambda key: -counts[key])) or "none"


def _files(result: Result) -> Blocks:
    for file in result.get("files") or ():
        yield f"{Path(file['file']).name}: {_counts(file['counts'])}{'' if file['new'] else ' (already loaded)'}"


def _dataset(result: Result) -> Blocks:
    yield tables.funnel(f"Labels from MeSH {result['mesh_year']} and {result['articles']:,} articles", result["funnel"])
    if result["problem"]:
        return
    rows = [[part, f"{n['pairs']:,}", f"{n['false_negatives']:,}"] for part, n in result["pairs"].items()]
    note = f"Labels: {_counts(result['labels'])}. Counts are before the screen and undersampling."
    yield Table("PN pairs", ["part", "pairs", "false negatives"], rows, note=note)


def _train(result: Result) -> Blocks:
    rows = [
        [str(s["seed"]), s["stopped_by"], f"{s['pairs']:,}", str(len(s["losses"])), f"{s['validation']['f1']:.3f}"]
        for s in result["seeds"]
    ]
    yield Table("Seeds, the chosen one first", ["seed", "stopped by", "pairs", "epochs", "validation F1"], rows, 2)
    yield f"\nModel {result['model']}, threshold {result['threshold']:g}"


def _relabel(result: Result) -> Blocks:
    counts = result["labels"]
    yield (
        f"Run {result['run']} published {counts['weak']:,} weak labels and {counts['relabels']:,} relabels "
        f"for {counts['concepts']:,} concepts, from {counts['candidates']:,} candidate pairs."
    )
    if left_out := counts.get("predictions_not_candidates"):
        yield f"{left_out:,} predictions were left out: their articles are not loaded, or not candidates."


def _evaluate(result: Result) -> Blocks:
    if "funnel" in result["test"]:
        yield tables.funnel("Test labels", result["test"]["funnel"])
    if "methods" in result:
        yield from (tables.methods(result), tables.uncertainty(result))


def _evaluate_in_full(result: Result) -> Blocks:
    if "methods" in result:
        yield tables.funnel("Labels of the model's dataset", result["funnel"])
        yield from (tables.categories(result["categories"]), tables.per_label(result), tables.sweep(result))
    yield from _evaluate(result)


def _run(result: Result) -> Blocks:
    if result["evaluation"]:
        yield tables.methods(result["evaluation"])
    rows = [[row["concept"], str(row["pmid"]), row["title"], f"{row['score']:.2f}"] for row in result["recovered"]]
    yield Table("Some articles that CO missed", ["concept", "PMID", "title", "probability"], rows, 3)
    yield ""
    yield from _relabel(result)
    yield f"Wrote {Path(result['out'], 'labels.tsv')} and {Path(result['out'], 'report.html')}"


def _demo(result: Result) -> Blocks:
    yield from _run(result)
    yield f"\n{result['notice']}\nFor real data:\n  {REAL_RUN}"


def _status(result: Result) -> Blocks:
    yield f"Articles: {result['articles']:,}"
    yield f"MeSH years: {', '.join(map(str, result['mesh_years'])) or 'none'}"
    yield f"Files: {_counts(result['files'])}"
    yield f"Models: {', '.join(result['models']) or 'none'}"
    yield f"Published labels: {_counts(result['labels'])}"
    rows = [
        [str(r["id"]), r["kind"], r["state"], r["started_at"], _doing(r), f"{r['seconds']:,}"] for r in result["runs"]
    ]
    yield Table("Runs", ["run", "kind", "state", "started", "", "seconds"], rows, 5)


def _doing(run: Result) -> str:
    unfinished = [stage for stage in run.get("stages", ()) if stage["progress"] < stage["items"]]
    doing = [f"{STAGES[stage['kind']]} {stage['progress'] / stage['items']:.0%}" for stage in unfinished]
    if run.get("stage_seconds_left"):
        doing.append(f"{run['stage_seconds_left']:,} s left in this stage")
    return ", ".join(doing) or (run["error"] or "").partition("\n")[0]


def _models(result: Result) -> Blocks:
    rows = [[m["name"], m["recipe"], m["backbone"], f"{m['threshold']:g}"] for m in result["models"]]
    yield Table("Models", ["name", "recipe", "backbone", "threshold"], rows, 3) if rows else "There is no model yet."


def _score(row: Result) -> str:
    return "" if row["score"] is None else f"{row['score']:.2f}"


def _article(result: Result) -> Blocks:
    yield f"PMID {result['pmid']} ({result['year'] or 'no year'}): {result['title']}\n\n{result['abstract']}\n"
    yield f"Headings: {'; '.join(result['heading_names'].get(ui, ui) for ui in result['headings']) or 'none'}"
    rows = [[r["concept"], r["concept_ui"], r["source"], r["reason"], _score(r)] for r in result["labels"]]
    yield Table("Labels", ["concept", "id", "source", "reason", "score"], rows, 4) if rows else "Labels: none"


def _concept(result: Result) -> Blocks:
    yield f"{result['name']} ({result['concept_ui']}), in {result['descriptor']} ({result['descriptor_ui']})"
    yield from filter(None, [result["scope_note"]])
    yield f"Terms: {'; '.join(result['terms'])}"
    yield f"Labels: {_counts(result['counts'])}"
    yield Table("Its subordinate concepts", ["id", "name"], list(result["subordinate_concepts"].items()), 2)
    rows = [[str(r["pmid"]), r["title"], r["source"], r["reason"], _score(r)] for r in result["articles"]]
    yield Table("Articles", ["PMID", "title", "source", "reason", "score"], rows, 4)


def _written(result: Result) -> Blocks:
    yield f"Wrote {result['out']}" + (f": {result['rows']:,} labels" if "rows" in result else "")


VIEWS: dict[str, Callable[[Result], Iterable[str | Table]]] = {
    "article": _article,
    "concept": _concept,
    "dataset": _dataset,
    "demo": _demo,
    "evaluate": _evaluate,
    "evaluate_in_full": _evaluate_in_full,
    "imported": lambda result: [f"Imported as {result['model']}"],
    "ingest": _files,
    "models": _models,
    "nothing": lambda _: [],
    "relabel": _relabel,
    "run": _run,
    "status": _status,
    "train": _train,
    "written": _written,
}
