import ast
from pathlib import Path

import pytest

from docs.make_reference import pages

ROOT = Path(__file__).parents[2]
MAY_IMPORT = {
    "models": {"models"},
    "ingest": {"ingest", "models"},
    "db": {"db", "models"},
    "workers": {"workers", "ingest", "db", "models"},
}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_point_one_way(layer):
    names = set()
    for path in (ROOT / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names |= {".".join(filter(None, [getattr(node, "module", None), a.name])) for a in node.names}
    assert {name.split(".")[1] for name in names if name.startswith("pnrelabel.")} == MAY_IMPORT[layer]


def test_the_reference_pages_are_current():
    for path, text in pages().items():
        assert path.read_text(encoding="utf-8") == text, "run: python -m docs.make_reference"
