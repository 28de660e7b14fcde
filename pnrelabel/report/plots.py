"""The report's figures, as images that sit inside the page."""

import base64
import io
from collections.abc import Callable
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pnrelabel.tables import Result

GREY, BLUE, ORANGE, GREEN = "#7b8794", "#1f6fb2", "#d9730d", "#2f855a"
UNIT = (-0.03, 1.03)


class Plot(NamedTuple):
    caption: str
    source: str  # a data URL


def draw(evaluation: Result) -> list[Plot]:
    wanted = [(_labels, "Precision against recall, one dot for each test label that has gold.", True)]
    wanted += [(_sweep, "Macro measures of CO relabelled against the threshold.", evaluation["sweep"])]
    wanted += [(_reliability, "Share of right pairs at each probability, with counts.", evaluation["reliability"])]
    return [Plot(caption, _image(paint, evaluation)) for paint, caption, data in wanted if data]


def _image(paint: Callable[[Axes, Result], None], evaluation: Result) -> str:
    figure = Figure(figsize=(4.2, 3.6), layout="constrained")
    axes = figure.add_subplot(xlim=UNIT, ylim=UNIT)
    axes.spines[["top", "right"]].set_visible(False)
    paint(axes, evaluation)
    figure.legend(loc="outside upper center", ncols=4, frameon=False, columnspacing=1, handlelength=1.2)
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


def _labels(axes: Axes, evaluation: Result) -> None:
    rows = [row for row in evaluation["per_label"] if row["gold"]]
    shown = [("co", "CO", GREY), ("relabelled", "relabelled", BLUE)]
    for method, name, colour in shown if evaluation["model"] else shown[:1]:
        recall, precision = ([row[method][key] for row in rows] for key in ("recall", "precision"))
        axes.scatter(recall, precision, s=16, alpha=0.55, color=colour, linewidths=0, label=name)
    axes.set(xlabel="recall", ylabel="precision")


def _sweep(axes: Axes, evaluation: Result) -> None:
    rows = evaluation["sweep"]
    for name, colour in (("precision", ORANGE), ("recall", GREEN), ("F1", BLUE)):
        values = [row[f"macro_{name.lower()}"] for row in rows]
        axes.plot([row["threshold"] for row in rows], values, color=colour, label=name)
    axes.axvline(evaluation["threshold"], color=GREY, linestyle=":", label="used")
    axes.set(xlabel="threshold")


def _reliability(axes: Axes, evaluation: Result) -> None:
    rows = evaluation["reliability"]
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", label="ideal")
    axes.plot([row["probability"] for row in rows], [row["right"] for row in rows], "o-", color=BLUE, label="measured")
    for row in rows:
        axes.annotate(f"{row['pairs']:,}", (row["probability"], row["right"]), (5, -11), textcoords="offset points")
    axes.set(xlabel="probability", ylabel="share that is right")
