"""List, a line for each, the names that users' programs rely on.

`released.txt` is this list for the release: python -m tests.upgrade.surface > tests/upgrade/released.txt
"""

import inspect
import json
import os
import re
import sys
import typing
from pathlib import Path
from tempfile import TemporaryDirectory

from typer.main import get_command
from typer.testing import CliRunner

import pnrelabel
from pnrelabel import sample
from pnrelabel.cli import app
from tests.upgrade import release
from tests.upgrade.seen import CONCEPT

KEYED_BY_DATA = {"heading_names", "subordinate_concepts"}


def commands(command=None, path="pnrelabel"):
    command = command or get_command(app)
    yield f"command {path}"
    arguments = (parameter for parameter in command.params if parameter.param_type_name == "argument")
    for place, argument in enumerate(arguments, 1):
        yield from (f"command {path} argument {place} {value}".strip() for value in _values(argument))
    for option in (parameter for parameter in command.params if parameter.param_type_name == "option"):
        yield from (f"command {path} {flag} {value}".strip() for flag in option.opts for value in _values(option))
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{path} {name}")


def _values(parameter):
    yield "repeated" if parameter.multiple or parameter.nargs == -1 else ""
    annotation = parameter.type_descriptor.annotation
    for kind in (annotation, *typing.get_args(annotation)):
        choices = (
            typing.get_args(kind) if typing.get_origin(kind) is typing.Literal else getattr(kind, "__members__", ())
        )
        yield from (f"takes {choice}" for choice in choices)
    if parameter.default not in (None, False):
        yield f"defaults to {parameter.default}"


def python_names():
    for name in pnrelabel.__all__:
        kind = getattr(pnrelabel, name)
        yield f"python {name}"
        if issubclass(kind, Exception):
            yield from (f"python {name} is a {base.__name__}" for base in kind.__mro__[1:-2])
            continue
        for method, function in inspect.getmembers(kind, inspect.isfunction):
            if not method.startswith("_"):
                yield f"python {name}.{method}"
                yield from (f"python {name}.{method} {line}" for line in _parameters(function))


def _parameters(function):
    for place, parameter in list(enumerate(inspect.signature(function).parameters.values()))[1:]:
        if parameter.kind == parameter.VAR_KEYWORD:
            (keywords,) = typing.get_args(parameter.annotation)
            yield from (f"takes {name}" for name in keywords.__annotations__)
            continue
        yield f"takes {parameter.name}"
        if parameter.kind != parameter.KEYWORD_ONLY:
            yield f"takes {parameter.name} at place {place}"
        if parameter.default not in (parameter.empty, None, False, ()):
            yield f"has {parameter.name}={parameter.default!r}"


def settings_and_metrics():
    """From the reference pages, which another test holds to the code."""
    docs = Path(pnrelabel.__file__).parents[1] / "docs"
    yield from (f"setting {name}" for name in re.findall(r"^\| `(\S+)`", (docs / "settings.md").read_text(), re.M))
    for name, kind, labels in re.findall(r"^\| `(\S+)` \| (\w+) \| (.*?) \|", (docs / "metrics.md").read_text(), re.M):
        yield from (
            f"metric {name} {part}" for part in (kind, *(f"by {label}" for label in labels.split(", ") if label))
        )


def json_keys(folder, changes):
    """Of each command's `--json`, on the sample."""
    environment = {"PNRELABEL_HOME": str(folder / "home"), "PNRELABEL_PROCESSES": "1", "PNRELABEL_SOURCE": str(folder)}
    training = [f"--set={key}={value}" for key, value in changes.items()]
    sheet, pairs = folder / "sheet.csv", folder / "pairs.tsv"
    pairs.write_text("label\ttext\nTylenol\tFever fell.\n")
    (next_year := folder / "desc2027.xml").write_text(sample.MESH.read_text().replace("Familial Alz", "Inherited Alz"))
    os.utime(next_year, (0, 0))  # or the scheduler would wait for it to settle

    def keys(name, *arguments):
        done = CliRunner().invoke(app, [*name.split(), *map(str, arguments), "--json"], env=environment)
        assert done.stdout, done.exception
        return (f"json {name}: {path}" for path in _paths(json.loads(done.stdout)))

    yield from keys("run", "--mesh", sample.MESH, "--medline", sample.CITATIONS, "--out", folder, *training)
    yield from keys("ingest", "medline", sample.CITATIONS)
    yield from keys("dataset", *training)
    yield from keys("train", *training, "--name", "mine")
    yield from keys("evaluate")
    yield from keys("relabel --dry-run", "--fresh")
    yield from keys("ingest", "mesh", next_year)
    yield from keys("relabel", "--threshold", 0.05)
    yield from keys("diff", "--out", folder / "diff.tsv")
    yield from keys("diff --mesh", 2026, 2027, "--out", folder / "mesh.tsv")
    yield from keys("review", CONCEPT, "--out", sheet, "--size", 1)
    sheet.write_text(sheet.read_text().replace("\n,", "\naccept,"))
    yield from keys("review --load", sheet)
    yield from keys("review", CONCEPT)
    yield from keys("show concept", CONCEPT)
    yield from keys("show article", 990000108)
    yield from keys("export", "--out", folder / "all.tsv", "--extra", "title,year,run_id,mesh_year,model")
    yield from keys("report", "--out", folder / "report.html")
    yield from keys("score", pairs)
    yield from keys("models export", "mine", folder / "model")
    yield from keys("models import", folder / "model")
    yield from keys("ingest", "medline", folder / "missing.xml")
    for run in (1, 8):
        yield from keys("runs show", run)
    for name in ("runs rollback", "runs list", "models list", "status", "doctor", "migrate"):
        yield from keys(name)
    for name, run in (("runs publish", 7), ("runs cancel", 7), ("runs retry", 8)):
        yield from keys(name, run)
    yield from keys("scheduler --once", "--weak-only")
    yield from keys("runs prune", "--keep", 1)
    for name in ("all.tsv", "diff.tsv", "mesh.tsv"):
        header = (folder / name).read_text().partition("\n")[0].split("\t")
        yield from (f"column {place} of {name} is {column}" for place, column in enumerate(header, 1))


def _paths(value, path=""):
    if isinstance(value, list):
        for element in value:
            yield from _paths(element, f"{path}[]")
    elif isinstance(value, dict) and path.rpartition(".")[2] not in KEYED_BY_DATA:
        for key, inner in value.items():
            yield from _paths(inner, f"{path}.{key}")
    elif value is not None:
        yield f"{path} is {'a number' if type(value) in (int, float) else type(value).__name__}"


def surface(changes):
    with TemporaryDirectory() as folder:
        return sorted({*commands(), *python_names(), *settings_and_metrics(), *json_keys(Path(folder), changes)})


if __name__ == "__main__":
    if sys.argv[1:]:
        print(*surface(sample.CHANGES), sep="\n")
    else:
        with TemporaryDirectory() as code:
            print(release.run_python(release.check_out(code), "-m", "tests.upgrade.surface", "released"), end="")
