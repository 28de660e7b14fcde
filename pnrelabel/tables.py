"""The tables that the terminal and the report both show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Result = Mapping[str, Any]
Progress = list[dict[str, Any]]  # one row for each stage of a run
METHODS = {"co": "CO", "alo3": "ALO3", "dbm": "DBM", "imported": "Imported"}
MEASURES = {
    "maP": "macro_precision",
    "maR": "macro_recall",
    "maF1": "macro_f1",
    "miP": "micro_precision",
    "miR": "micro_recall",
    "miF1": "micro_f1",
}
LABEL_CHANGES = {"added": "added", "removed": "removed", "changed": "changed source"}
MESH_CHANGES = {kind: kind for kind in ("new", "promoted", "renamed", "moved", "removed")} | {"terms": "changed terms"}
LEFT_OUT = {
    "no_headings": "have no headings, and the run's settings ask for the host's",
    "newer": "are no older than the descriptor, so NLM decides on them",
    "other_headings": "lack the host's heading, and do not name the concept clearly enough to make up for that",
}
MOST_CHANGED = 10
CATEGORIES = {
    "A": "Anatomy",
    "B": "Organisms",
    "C": "Diseases",
    "D": "Chemicals and Drugs",
    "E": "Techniques and Equipment",
    "F": "Psychiatry and Psychology",
    "G": "Phenomena and Processes",
    "H": "Disciplines and Occupations",
    "I": "Social Phenomena",
    "J": "Technology and Agriculture",
    "K": "Humanities",
    "L": "Information Science",
    "M": "Named Groups",
    "N": "Health Care",
    "Z": "Geographicals",
    "all": "categories",
}


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # the others hold numbers
    note: str = ""


def funnel(title: str, steps: Sequence[Result]) -> Table:
    return Table(title, ["condition", "descriptors"], [[s["condition"], f"{s['descriptors']:,}"] for s in steps])


def categories(rows: Sequence[Result]) -> Table:
    def spread(row: Result, measure: str) -> str:
        return f"{row[measure]:.2f} ± {row[f'{measure}_deviation']:.2f}"

    cells = [
        [f"{r['category']} {CATEGORIES.get(r['category'], '')}", f"{r['descriptors']:,}"]
        + [spread(r, measure) for measure in ("precision", "recall")]
        for r in rows
    ]
    note = "Mean and deviation over the single-concept leaves that have articles, with the paper's candidates."
    return Table("CO by MeSH category", ["category", "descriptors", "precision", "recall"], cells, note=note)


def methods(evaluation: Result) -> Table:
    rows = [
        [_method(row), *(f"{row[key]:.3f}" for key in (*MEASURES.values(), "f1_variance"))]
        for row in evaluation["methods"]
    ]
    title = f"Measures on {plural(evaluation['labels_with_gold'], 'label')} with gold: {evaluation['test']['kind']}"
    note = f"{resting_on(evaluation, 'label')} {standing(evaluation)}"
    return Table(title, ["method", *MEASURES, "var F1"], rows, note=note)


def resting_on(measured: Result, noun: str) -> str:
    tested, some, ten = (measured[key] for key in ("labels", "labels_with_gold", "labels_with_10_gold"))
    text = f"{plural(tested, noun)} tested: {some:,} with a gold article, {ten:,} with 10 or more."
    return text + (f" Macro averages skip the {tested - some:,} with none." if some < tested else "")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def uncertainty(evaluation: Result) -> Table:
    def span(row: Result, key: str, sign: str = "") -> str:
        return f"{row[key][0]:{sign}.3f} to {row[key][1]:{sign}.3f}"

    rows = []
    for row in evaluation["methods"]:
        rows.append([_method(row), span(row, "macro_f1_interval"), span(row, "micro_f1_interval"), ""])
        if row["relabelled"]:
            gains = (span(row, f"{average}_f1_gain_interval", "+") for average in ("macro", "micro"))
            rows.append(["  its gain", *gains, f"{row['wilcoxon_p']:.2g}"])
    note = "95% bootstrap intervals over labels; one-sided Wilcoxon signed-rank test on per-label F1."
    return Table("Uncertainty", ["method", "maF1", "miF1", "p"], rows, note=note)


def sweep(evaluation: Result) -> Table:
    rows = [[f"{r['threshold']:g}", *(f"{r[key]:.3f}" for key in MEASURES.values())] for r in evaluation["sweep"]]
    return Table("CO relabelled, by threshold", ["threshold", *MEASURES], rows, text_columns=0)


def reliability(evaluation: Result) -> Table:
    rows = [[f"{r['probability']:.2f}", f"{r['right']:.2f}", f"{r['pairs']:,}"] for r in evaluation["reliability"]]
    return Table("Bands of probability", ["mean probability", "share that is right", "pairs"], rows, text_columns=0)


def per_label(evaluation: Result) -> Table:
    rows = [
        [row["name"], f"{row['gold']:,}"]
        + [f"{row[method][key]:.2f}" for method in ("co", "relabelled") for key in ("precision", "recall")]
        for row in sorted(evaluation["per_label"], key=lambda row: -row["gold"])
    ]
    return Table("Each test label", ["label", "gold", "CO P", "CO R", "relabelled P", "relabelled R"], rows)


def against_gold(result: Result) -> Table:
    rows = [
        [name, *(f"{result['methods'][method][key]:.3f}" for key in MEASURES.values())]
        for method, name in (("terms", "term matches alone"), ("all", "all labels"))
    ]
    title = f"Measures on {plural(result['labels_with_gold'], 'concept')} with gold"
    note = f"{resting_on(result, 'concept')} {plural(result['gold'], 'gold annotation')}."
    return Table(title, ["labels", *MEASURES], rows, note=note)


def concepts_against_gold(concepts: Sequence[Result]) -> Table:
    def cells(row: Result, method: str) -> list[str]:
        """Blank where a measure is undefined."""
        scores = row[method]
        defined = {"precision": scores["hits"] + scores["wrong"], "recall": row["gold"], "f1": row["gold"]}
        return [f"{scores[key]:.2f}" if count else "" for key, count in defined.items()]

    rows = [
        [row["name"], f"{row['gold']:,}", f"{row['all']['hits'] + row['all']['wrong']:,}"]
        + [cell for method in ("terms", "all") for cell in cells(row, method)]
        for row in concepts
    ]
    header = ["concept", "gold", "labels", "terms P", "terms R", "terms F1", "all P", "all R", "all F1"]
    return Table("Each concept", header, rows)


def standing(evaluation: Result) -> str:
    """Whether the result may be called zero-shot."""
    gold = f"{evaluation['gold']:,} gold annotations."
    if evaluation["model"] is None:
        return f"{gold} No relabeler was used."
    model = f"{gold} Model {evaluation['model']}, threshold {evaluation['threshold']:g}."
    if seen := evaluation["seen_labels"]:
        listed = ", ".join(seen[:5]) + (", ..." if len(seen) > 5 else "")
        return f"{model} NOT zero-shot: it trained or calibrated on {len(seen)} of these labels ({listed})."
    return f"{model} Zero-shot: it neither trained nor calibrated on these labels."


def reach(labelling: Result) -> Iterator[str]:
    """What a run has labelled beyond its hosts' articles, and which articles it could not consider."""
    counts, coverage = labelling["labels"], labelling["coverage"]
    if not coverage:  # the run is from before these were counted
        return
    if counts["from_text"]:
        yield f"Another {counts['from_text']:,} labels, with the source `text`, are on articles that lack the host."
    if counts["backfilled"]:
        yield (
            f"Of the concepts, {counts['backfilled']:,} are back-filled descriptors, "
            f"with {counts['backfill_labels']:,} labels on older articles."
        )
    causes = "; ".join(f"{count:,} {LEFT_OUT[cause]}" for cause, count in coverage["left_out"].items())
    considered = (
        f"It could not consider {sum(coverage['left_out'].values()):,} of the" if causes else "It considered all"
    )
    yield f"{considered} {coverage['articles']:,} articles{': ' * bool(causes)}{causes}."
    if coverage["from_text"]:
        yield f"It had only the text of {coverage['from_text']:,}, which have no headings."


def compared(difference: Result) -> str:
    """What a diff of runs covers."""
    old, *older = difference["old_runs"]
    against = f"run {old}" + (" and, for other concepts, the runs published before it" if older else "")
    text = f"Run {difference['new']} against {against}: {len(difference['concepts']):,} of "
    text += f"{difference['concepts_compared']:,} concepts differ."
    if left_out := difference["concepts_left_out"]:
        text += f" Left out, because a run was on a few concepts only: {left_out:,}."
    return text


def most_changed(difference: Result) -> Table:
    rows = [
        [f"{row['concept']} ({row['concept_ui']})", *(f"{row[kind]:,}" for kind in LABEL_CHANGES)]
        for row in difference["concepts"][:MOST_CHANGED]
    ]
    return Table("The concepts that changed most", ["concept", *LABEL_CHANGES.values()], rows)


def backfilled(rows: Sequence[Result], most: int | None = None) -> Table:
    cells = [[f"{r['concept']} ({r['descriptor_ui']})", r["host"], str(r["before"]), f"{r['labels']:,}"] for r in rows]
    note = f"These are the first {most} of {len(rows):,}; --json has all." if most and len(rows) > most else ""
    return Table("Back-filled descriptors", ["descriptor", "host", "before", "labels"], cells[:most], 2, note)


def method_changes(difference: Result) -> Table:
    rows = [[row["name"], setting(row["old"]), setting(row["new"])] for row in difference["method"]]
    return Table("What else changed", ["what", f"run {difference['old']}", f"run {difference['new']}"], rows, 3)


def mesh_counts(mesh: Result) -> str:
    counts = ", ".join(f"{count:,} {MESH_CHANGES[kind]}" for kind, count in mesh["counts"].items())
    return f"Subordinate concepts from MeSH {mesh['old_year']} to {mesh['new_year']}: {counts or 'no change'}."


def mesh_changes(changes: Sequence[Result]) -> Table:
    rows = [[MESH_CHANGES[c["kind"]], c["name"], c["concept_ui"], c["before"], c["after"]] for c in changes]
    note = "For changed terms, before lists those that were lost, and after those that were gained."
    return Table("Changes in MeSH", ["change", "concept", "id", "before", "after"], rows, 5, note)


def setting(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "none" if value is None else f"{value:.7g}" if isinstance(value, float) else str(value)


def _method(row: Result) -> str:
    return METHODS[row["base"]] + (", relabelled" if row["relabelled"] else "")
