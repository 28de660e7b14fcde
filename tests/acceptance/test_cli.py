import json
import subprocess
import sys
from collections import Counter

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from pnrelabel.cli import app
from tests.builders import FEVER, SMALL_MESH, ZED, citation, medline_file, mesh_file, write
from tests.servers import command, command_json, environment


def invoke(settings, *arguments):
    """In this process, which saves each command's imports."""
    return CliRunner().invoke(app, list(map(str, arguments)), env=environment(settings))


def test_the_demo_recovers_articles_and_leaves_the_users_store_alone(tmp_path):
    own = {"home": tmp_path / "home", "database_url": f"postgresql:///absent?host={tmp_path}"}
    done = command(own, "demo", "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    for words in ("The sample is invented", "Some articles that CO missed", "pnrelabel run --mesh"):
        assert words in done.stdout
    sources = Counter(line.split("\t")[2] for line in (tmp_path / "out/labels.tsv").read_text().splitlines())
    assert sources["co"] == 25
    assert sources["relabel"] > 0
    assert "The sample is invented" in (tmp_path / "out/report.html").read_text()
    assert not (tmp_path / "home").exists()


def test_commands_share_a_private_database_under_the_home(tmp_path):
    home = {"home": tmp_path / "home"}
    mesh, medline = tmp_path / "desc2020.xml", tmp_path / "a.xml"
    mesh_file(mesh, *SMALL_MESH)
    medline_file(medline, citation(7, "Zed fever [red]now[/red].", ZED.ui))
    command_json(home, "run", "--mesh", mesh, "--medline", medline, "--out", tmp_path / "out", "--weak-only")
    assert command_json(home, "status")["articles"] == 1
    article = command_json(home, "show", "article", 7)
    assert [article[key] for key in ("pmid", "abstract", "year", "headings")] == [7, "An abstract.", None, [ZED.ui]]
    assert [(label["concept_ui"], label["reason"]) for label in article["labels"]] == [(FEVER, "term: Zed fever")]
    assert "Zed fever [red]now[/red]." in command(home, "show", "concept", "zed fever").stdout


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["status"], "Articles: 401"),
        (["models"], "default"),
        (["dataset", "--recipe", "paper"], "not a check tag"),
        (["relabel", "--descriptor", "alzheimer disease", "--preset", "recall"], "for 3 concepts"),
        (["evaluate", "--base", "alo3", "--full"], "ALO3, relabelled"),
        (["evaluate", "--run", "1"], "Zero-shot"),
        (["show", "concept", "Tylenol"], "1 co"),
        (["show", "article", "990000108"], "Alzheimer Disease"),
    ],
)
def test_each_command_answers_people_and_programs(trained_settings, arguments, expected):
    assert expected in invoke(trained_settings, *arguments).stdout
    assert json.loads(invoke(trained_settings, *arguments, "--json").stdout)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["relabel", "--recipe", "paper"], 1, "no paper model yet"),
        (["dataset"], 1, "no MeSH is loaded"),
        (["show", "article", "5"], 1, "PMID 5 is not in the store"),
        (["relabel", "--recipe", "best"], 2, "choose default or paper"),
        (["train", "--set", "epochs"], 2, "KEY=VALUE"),
        (["evaluate", "--promoted", "lately"], 2, "such as 2020,2022"),
        (["export", "--out", "labels.xlsx"], 2, "no format has this suffix"),
        (["worker"], 2, "PNRELABEL_BROKER_URL"),
    ],
)
def test_a_failure_has_a_message_and_its_exit_status(settings, arguments, status, message):
    done = invoke(settings, *arguments, "--json")
    assert done.exit_code == status
    assert message in done.stderr
    assert message in json.loads(done.stdout)["error"]


def test_a_failed_ingest_still_lists_the_files_that_loaded(settings, tmp_path):
    files = medline_file(tmp_path / "good.xml", citation(1)), write(tmp_path / "bad.xml", "<a></a>")
    done = invoke(settings, "ingest", "medline", *files)
    assert (done.exit_code, done.stdout.strip()) == (1, "good.xml: 1 citations")
    assert "bad.xml: this seems to be XML with the root <a>" in done.stderr


def test_a_wrong_setting_is_named_and_a_password_is_not_shown(tmp_path):
    assert "PNRELABEL_LEASE_SECONDS" in invoke({"lease_seconds": "soon"}, "status").stderr
    done = invoke({"database_url": f"postgresql://user:s3cret@/db?host={tmp_path}"}, "status")
    assert (done.exit_code, "cannot use the database" in done.stderr, "s3cret" in done.output) == (1, True, False)


def test_every_command_has_an_example_in_its_help():
    for name in get_command(app).commands:
        assert f"Example: pnrelabel {name}" in invoke({}, name, "--help").stdout


def test_help_imports_nothing_heavy():
    probe = "import sys, pnrelabel.cli; print({'torch', 'numpy', 'sqlalchemy', 'pydantic'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"
