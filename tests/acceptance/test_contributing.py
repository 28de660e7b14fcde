"""Follow CONTRIBUTING.md in a copy of the package: one new module, and one line elsewhere."""

import json
import re
import shutil
import subprocess

import pytest

from tests.builders import FEVER, ZED, citation, medline_file, write
from tests.servers import COMMAND, ROOT, environment

GUIDE = (ROOT / "CONTRIBUTING.md").read_text()


@pytest.fixture
def extended(settings, tmp_path):
    """Adds one of the guide's modules and its line, and gives a way to run the command of that copy."""
    package = shutil.copytree(ROOT / "pnrelabel", tmp_path / "copy/pnrelabel")

    def extend(module, table, after, line):
        (code,) = re.findall(rf"```python\n# {module}\n(.*?)```", GUIDE, re.DOTALL)
        assert f"`{line}`" in GUIDE
        assert not (package / module).exists()
        (package / module).write_text(code)
        before, found, rest = (package / table).read_text().partition(f"    {after}\n")
        (package / table).write_text(f"{before}{found}    {line}\n{rest}")
        return run

    def run(*arguments):
        command = [*COMMAND, *map(str, arguments)]
        return subprocess.run(command, cwd=package.parent, env=environment(settings), capture_output=True, text=True)

    return extend


def test_a_new_step_is_planned_done_shown_and_stored(zed, extended, tmp_path):
    zed.ingest("medline", medline_file(tmp_path / "a.xml", *(citation(n, "Zed fever.", ZED.ui) for n in (1, 2))))
    module = "workers/steps/labelling/announce.py"
    run = extended(module, "workers/pipeline.py", '"labelling.close",', '"labelling.announce",')
    done = run("relabel", "--weak-only", "--json")
    assert "Announce: 1 of 1" in done.stderr
    assert "MeSH 2020 gives 2 labels" in done.stderr
    shown = json.loads(run("runs", "show", json.loads(done.stdout)["run"], "--json").stdout)
    assert (shown["published"], shown["stages"][-1]["kind"]) == (True, "announce")


def test_a_new_format_is_found_in_a_folder_loaded_labelled_and_named_in_errors(zed, extended, exported, tmp_path):
    run = extended("ingest/citations/plain.py", "ingest/citations/formats.py", '"bioasq",', '"plain",')
    write(tmp_path / "in/a.plain.gz", "#plain\n7|Zed fever in May.|Zed Disease\n8|Nothing.|Quux\n")
    assert run("ingest", "medline", tmp_path / "in").stdout == "a.plain.gz: 2 citations\n"
    zed.relabel(weak_only=True)
    assert [row[:2] for row in exported(zed)] == [(FEVER, "7")]
    bad = write(tmp_path / "bad.plain", "#plain\nseven|A title.|Quux\n"), write(tmp_path / "b.pdf", "%PDF-1.7")
    errors = run("ingest", "medline", *bad).stderr
    assert "bad.plain: line 2: 'seven' is not a PMID" in errors
    assert "BioASQ JSON, or plain lines" in errors
