"""What each kind of run says when it ends."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from pnrelabel import tables
from pnrelabel.cli.showing import defined
from pnrelabel.tables import Result, Table

if TYPE_CHECKING:
    from pnrelabel.db.work.runs import Kind

Blocks = Iterator[str | Table]


def outcome(result: Result) -> Blocks:
    if result["state"] == "running":
        yield f"Run {result['run']} is enqueued. Follow it with `pnrelabel status`."
    elif result["state"] in ("failed", "cancelled"):
        yield from _files(result)
    else:
        yield from _ending(result["kind"])(result)


def _ending(kind: "Kind") -> Callable[[Result], Blocks]:
    match kind:
        case "ingest":
            return _files
        case "dataset":
            return _dataset
        case "train":
            return _train
        case "relabel":
            return _relabel
        case "evaluate":
            return measures
        case "run":
            return _run


def counted(counts: Result) -> str:
    """The largest first."""
    shown = [key for key, n in counts.items() if n and key not in ("year", "records", "series", "unknown_headings")]
    return ", ".join(f"{counts[key]:,} {key}" for key in sorted(shown, key=lambda key: -counts[key])) or "none"


def _files(result: Result) -> Blocks:
    for file in result.get("files") or ():
        yield f"{Path(file['file']).name}: {counted(file['counts'])}{'' if file['new'] else ' (already loaded)'}"
        yield from defined.lines([one for one in result.get("concepts", ()) if one["file"] == file["file"]])
    yield from _unknown_headings(result)


def _unknown_headings(result: Result) -> Blocks:
    files = result.get("files") or ()
    if total := sum(file["counts"].get("unknown_headings", 0) for file in files if file["new"]):
        examples = list(dict.fromkeys(name for file in files for name in file.get("unknown_examples", ())))
        yield f"{total:,} headings are not in the loaded MeSH, such as: {'; '.join(examples[:5])}"


def _dataset(result: Result) -> Blocks:
    yield tables.funnel(f"Labels from MeSH {result['mesh_year']} and {result['articles']:,} articles", result["funnel"])
    if result["problem"]:
        return
    rows = [[part, f"{n['pairs']:,}", f"{n['false_negatives']:,}"] for part, n in result["pairs"].items()]
    note = f"Labels: {counted(result['labels'])}. Counts are before the screen and undersampling."
    yield Table("PN pairs", ["part", "pairs", "false negatives"], rows, note=note)


def _train(result: Result) -> Blocks:
    rows = [
        [str(s["seed"]), s["stopped_by"], f"{s['pairs']:,}", str(len(s["losses"])), f"{s['validation']['f1']:.3f}"]
        for s in result["seeds"]
    ]
    if rows:
        yield Table("Seeds, the chosen one first", ["seed", "stopped by", "pairs", "epochs", "validation F1"], rows, 2)
    yield f"\nModel {result['model']}, threshold {result['threshold']:g}. {result['encoder']}"


def _relabel(result: Result) -> Blocks:
    from pnrelabel.models.saved import starter  # imports pydantic, which `--help` can do without

    counts = result["labels"]
    if result["model"] == starter.NAME:
        yield (
            "This used the starter, the model that comes with pnrelabel. "
            f"With {starter.FEWEST_ARTICLES:,} indexed abstracts or more, `run` trains a model of its own."
        )
    yield (
        f"Run {result['run']} {'has' if result['state'] == 'held' else 'published'} {counts['weak']:,} weak labels and "
        f"{counts['relabels']:,} relabels for {counts['concepts']:,} concepts. "
        f"It looked at {counts['candidates']:,} new candidate pairs."
    )
    yield from tables.reach(result)
    if result["state"] == "held":
        yield f"It is held back:\n{result['error']}"
    if left_out := counts.get("predictions_not_candidates"):
        yield f"{left_out:,} predictions were left out: their articles are not loaded, or not candidates."


def measures(result: Result) -> Blocks:
    if "funnel" in result["test"]:
        yield tables.funnel("Test labels", result["test"]["funnel"])
    if "methods" in result:
        yield from (tables.methods(result), tables.uncertainty(result))


def measures_in_full(result: Result) -> Blocks:
    if "methods" in result:
        yield tables.funnel("Labels of the model's dataset", result["funnel"])
        yield from (tables.categories(result["categories"]), tables.per_label(result), tables.sweep(result))
    yield from measures(result)


def _run(result: Result) -> Blocks:
    if result["evaluation"]:
        yield tables.methods(result["evaluation"])
    rows = [[row["concept"], str(row["pmid"]), row["title"], f"{row['score']:.2f}"] for row in result["recovered"]]
    yield Table("Some articles that CO missed", ["concept", "PMID", "title", "probability"], rows, 3)
    yield ""
    yield from _unknown_headings(result)
    yield from _relabel(result)
    if "out" in result:
        yield f"Wrote {Path(result['out'], 'labels.tsv')} and {Path(result['out'], 'report.html')}"


def written(result: Result) -> Blocks:
    yield f"Wrote {result['out']}" + (f": {result['rows']:,} labels" if "rows" in result else "")
