"""The tables that the terminal and the report both show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Result = Mapping[str, Any]
Progress = list[dict[str, Any]]  # one row for each kind of item of a run
METHODS = {"co": "CO", "alo3": "ALO3", "dbm": "DBM", "imported": "Imported"}
MEASURES = {
    "maP": "macro_precision",
    "maR": "macro_recall",
    "maF1": "macro_f1",
    "miP": "micro_precision",
    "miR": "micro_recall",
    "miF1": "micro_f1",
}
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
    title = f"Measures on {evaluation['labels']:,} labels: {evaluation['test']['kind']}"
    return Table(title, ["method", *MEASURES, "var F1"], rows, note=standing(evaluation))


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


def per_label(evaluation: Result) -> Table:
    rows = [
        [row["name"], f"{row['gold']:,}"]
        + [f"{row[method][key]:.2f}" for method in ("co", "relabelled") for key in ("precision", "recall")]
        for row in sorted(evaluation["per_label"], key=lambda row: -row["gold"])
    ]
    return Table("Each test label", ["label", "gold", "CO P", "CO R", "relabelled P", "relabelled R"], rows)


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


def _method(row: Result) -> str:
    return METHODS[row["base"]] + (", relabelled" if row["relabelled"] else "")
