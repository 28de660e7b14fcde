"""Each kind of run is a list of steps. A step's name is that of its module under `steps`."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any, get_args

from pnrelabel.db.work.runs import Kind
from pnrelabel.workers.facts import Fact, UndeclaredFactError
from pnrelabel.workers.request import Request
from pnrelabel.workers.step import Stage, Step

INGEST = [
    "loading.mesh",
    "loading.files",
    "loading.dependent_files",
    "loading.retire",
]
DATASET = [
    "learning.choose_labels",
    "learning.vectors",
    "learning.first_pairs",
    "learning.first_pass",
    "learning.pairs",
    "learning.second_pass",
    "learning.count_pairs",
]
LEARN = [
    *DATASET,
    "learning.train",
    "learning.calibrate",
    "learning.adopt",
]
LABEL = [
    "labelling.dbm",
    "labelling.survey",
    "labelling.score",
    "labelling.close",
]
CHOOSE_MESH = ["corpus.choose_mesh"]
MATCH = ["corpus.match"]
STARTER = ["learning.use_starter"]
FETCH = ["learning.fetch"]
REUSE = ["learning.reuse"]
CHECK_CONCEPTS = ["labelling.check_concepts"]
USE_MODEL = ["labelling.use_model"]
CONCEPTS = ["labelling.choose_concepts", "labelling.find_leads"]
TESTS = ["labelling.choose_tests"]
EVALUATE = ["labelling.evaluate"]
PUBLISH = ["labelling.publish"]


def steps_of(kind: Kind, request: Request) -> list[str]:
    match kind:
        case "ingest":
            return INGEST
        case "dataset":
            return CHOOSE_MESH + MATCH + DATASET
        case "train":
            return CHOOSE_MESH + FETCH + MATCH + LEARN
        case "relabel":
            return CHOOSE_MESH + CHECK_CONCEPTS + USE_MODEL + MATCH + CONCEPTS + LABEL + PUBLISH
        case "evaluate":
            return INGEST + CHOOSE_MESH + USE_MODEL + MATCH + TESTS + LABEL + EVALUATE
        case "run":
            preparation = MATCH if request.model or request.weak_only else STARTER + FETCH + MATCH + REUSE + LEARN
            targets = CONCEPTS if request.weak_only else CONCEPTS + TESTS
            labelling = USE_MODEL + targets + LABEL + EVALUATE + PUBLISH
            return INGEST + CHOOSE_MESH + CHECK_CONCEPTS + preparation + labelling


def step_named(name: str) -> Step:
    step: Step = import_module(f"pnrelabel.workers.steps.{name}").STEP
    return step


def check_order(names: Sequence[str]) -> None:
    """So that a step in the wrong place fails when its run is enqueued, and not hours into it."""
    given: set[type[Fact]] = set()
    for name in names:
        step = step_named(name)
        if missing := [fact.__name__ for fact in step.needs if fact not in given]:
            raise UndeclaredFactError(f"{name} needs {' and '.join(missing)}, which no step before it gives")
        given.update(step.gives)


def every_step() -> list[str]:
    return list(dict.fromkeys(name for kind in get_args(Kind) for name in steps_of(kind, Request())))


@cache
def stages() -> dict[str, Stage[Any]]:
    """By the kind of their items."""
    return {stage.kind: stage for name in every_step() for stage in step_named(name).stages}
