"""What the report's figures show. Both axes run from 0 to 1, and plot.html draws them."""

from typing import NamedTuple

from pnrelabel.tables import Result


class Point(NamedTuple):
    x: float
    y: float
    note: str = ""


class Series(NamedTuple):
    name: str
    colour: str  # a class of the style sheet
    points: list[Point]
    line: bool = True


class Plot(NamedTuple):
    caption: str
    x: str
    y: str
    series: list[Series]


def of(evaluation: Result) -> list[Plot]:
    wanted = [(_labels, "per_label"), (_sweep, "sweep"), (_reliability, "reliability")]
    return [plot(evaluation) for plot, data in wanted if evaluation[data]]


def _labels(evaluation: Result) -> Plot:
    rows = [row for row in evaluation["per_label"] if row["gold"]]
    methods = [("co", "CO", "orange"), ("relabelled", "relabelled", "blue")]
    series = [
        Series(name, colour, [Point(r[key]["recall"], r[key]["precision"], r["name"]) for r in rows], line=False)
        for key, name, colour in (methods if evaluation["model"] else methods[:1])
    ]
    return Plot("One dot for each test label. The top right is best.", "recall", "precision", series)


def _sweep(evaluation: Result) -> Plot:
    series = [
        Series(name, colour, [Point(row["threshold"], row[f"macro_{name.lower()}"]) for row in evaluation["sweep"]])
        for name, colour in (("precision", "orange"), ("recall", "green"), ("F1", "blue"))
    ]
    used = Series("used", "guide", [Point(evaluation["threshold"], y) for y in (0, 1)])
    return Plot("What another threshold would give.", "threshold", "mean over labels", [*series, used])


def _reliability(evaluation: Result) -> Plot:
    points = [Point(row["probability"], row["right"], f"{row['pairs']:,} pairs") for row in evaluation["reliability"]]
    series = [Series("measured", "blue", points), Series("ideal", "guide", [Point(0, 0), Point(1, 1)])]
    return Plot("How often a label with each probability is right.", "probability", "share that is right", series)
