"""The shape of the code, as docs/architecture.md describes it."""

import ast
import graphlib
import re
import subprocess
import sys
import tomllib
from collections import Counter
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from docs.make_reference import pages
from pnrelabel.ingest.citations import formats
from pnrelabel.workers import pipeline

ROOT = Path(__file__).parents[2]
MAY_IMPORT = {
    "models": {"models"},
    "ingest": {"ingest", "models"},
    "db": {"db", "models"},
    "workers": {"workers", "ingest", "db", "models"},
}


def module_name(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(parts if parts[0] == "pnrelabel" else ("pnrelabel", *parts)).removesuffix(".__init__")


# `rglob` does not follow the links in pnrelabel/.
MODULES = {
    module_name(path): ast.parse(path.read_text())
    for folder in ("pnrelabel", *MAY_IMPORT)
    for path in (ROOT / folder).rglob("*.py")
}


def imported(module):
    """Every dotted name that it imports, also inside functions and for type checking."""
    for node in ast.walk(MODULES[module]):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (".".join(filter(None, [getattr(node, "module", None), alias.name])) for alias in node.names)


def in_layer(layer):
    return [name for name in MODULES if name.startswith(f"pnrelabel.{layer}.")]


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_point_one_way(layer):
    names = {name for module in in_layer(layer) for name in imported(module)}
    assert {name.split(".")[1] for name in names if name.startswith("pnrelabel.")} == MAY_IMPORT[layer]


def test_there_is_no_import_cycle():
    graph = {
        module: {name if name in MODULES else name.rpartition(".")[0] for name in imported(module)} & MODULES.keys()
        for module in MODULES
    }
    graph[pipeline.__name__] |= {f"pnrelabel.workers.steps.{name}" for name in pipeline.every_step()}
    graph[formats.__name__] |= {f"{formats.__package__}.{name}" for name in formats.MODULES}
    assert set(graphlib.TopologicalSorter(graph).static_order()) == MODULES.keys()  # a cycle raises, and is named


def test_no_folder_has_more_than_twenty_modules():
    folders = "pnrelabel", *MAY_IMPORT, "tests", "benchmarks"
    counts = Counter(path.parent for folder in folders for path in (ROOT / folder).rglob("*.py"))
    assert {folder: count for folder, count in counts.items() if count > 20} == {}


def test_only_the_db_layer_can_run_sql():
    outside = MODULES.keys() - in_layer("db")
    names = {name for module in outside for name in imported(module)}
    assert {name.rpartition(".")[2] for name in names if name.startswith("pnrelabel.db.sql")} == {
        *("Connection", "Json", "Numbers")
    }
    assert {name for name in names if re.match(r"psycopg|sqlalchemy(?!\.exc\.)", name)} == set()


def test_the_dependencies_are_the_libraries_that_are_imported():
    def plain(requirement):
        return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")

    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    tops = {name.partition(".")[0] for module in MODULES for name in imported(module)}
    owners = packages_distributions()
    assert {plain(owners[top][0]) for top in tops - sys.stdlib_module_names - {"pnrelabel"}} == set(
        map(plain, declared)
    )


def test_every_step_is_in_a_kind_of_run_and_no_two_stages_share_a_kind():
    declaring = {
        name.removeprefix("pnrelabel.workers.steps.")
        for name, tree in MODULES.items()
        if any(isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "STEP" for node in tree.body)
    }
    assert declaring == set(pipeline.every_step())
    assert {stage for name in declaring for stage in pipeline.step_named(name).stages} == {*pipeline.stages().values()}


def test_the_architecture_lists_each_step_with_its_stages():
    rows = re.findall(r"^\| `(\w+\.\w+)` \|.*?\|(.*?)\|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    assert {name: re.findall(r"\w+", stages) for name, stages in rows} == {
        name: [stage.kind for stage in pipeline.step_named(name).stages] for name in pipeline.every_step()
    }


def test_the_client_and_the_declarations_of_all_steps_import_nothing_slow():
    slow = {"torch", "transformers", "sklearn", "scipy", "pyarrow", "celery", "httpx", "alembic", "jinja2"}
    probe = "import sys, pnrelabel.client, pnrelabel.workers.pipeline as p; p.stages(); print(*sys.modules)"
    assert slow & set(subprocess.check_output([sys.executable, "-c", probe], text=True).split()) == set()


def test_the_reference_pages_are_current():
    for path, text in pages().items():
        assert path.read_text(encoding="utf-8") == text, "run: python -m docs.make_reference"
