"""What the release has stored opens, whole, in today's code. Every expected value is what the release itself showed."""

import json
import os
import shutil

import pytest

from pnrelabel import Client, sample
from tests import schema
from tests.builders import citation, medline_file, write
from tests.upgrade import release, seen

# Where the release was stopped: before each kind of item of a whole run, and midway in every other kind of run.
ITEMS = "plan mesh medline fetch count match names embed pairs train calibrate survey label score evaluate"
OTHER_RUNS = ["ingest", "dataset", "train", "relabel", "evaluate", "run with a model", "run without a model"]
STOPS = [f"run at {kind}" for kind in ITEMS.split()] + OTHER_RUNS


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("upgrade")


@pytest.fixture(scope="module")
def released(new_database, tiny_changes, folder, tmp_path_factory):
    code = release.check_out(tmp_path_factory.mktemp("release"))
    text = "Dementia began before the age of fifty in a young patient with Alzheimer disease."
    medline_file(folder / "update.xml", *(citation(n, text, "D900053", abstract=text * n) for n in (1, 2, 3)))
    mesh = write(folder / "source/desc2027.xml", (code / "pnrelabel/sample/desc2026.xml").read_text())
    os.utime(mesh, (0, 0))  # or the scheduler would wait for it to settle
    given = {"release": code, "folder": folder, "url": new_database("postgresql:///template0"), "changes": tiny_changes}
    printed = release.run_python(code, "-m", "tests.upgrade.fill", json.dumps(given, default=str))
    return json.loads(printed) | {"url": given["url"]}


@pytest.fixture
def upgraded(new_database, tmp_path):
    """Opens a copy of one of the release's databases."""
    return lambda url, **more: Client(
        home=tmp_path / "home", database_url=new_database(url), processes=1, item_pairs=200, **more
    )


def narrowed(now, then):
    """`now` without the keys that `then` lacks, since a later version may add some."""
    if isinstance(now, dict) and isinstance(then, dict) and then:
        return {key: narrowed(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(narrowed, now, then))
    return now


def assert_same(now, then):
    assert narrowed(now, then) == then


def test_the_release_has_stored_something_of_every_kind(released):
    shown, states = released["seen"], {run[0]: run[2] for run in released["seen"]["runs"]}
    assert [states[released["runs"][name]] for name in ("some", "held", "failed", "cancelled", "unfinished")] == [
        *("done", "held", "failed", "cancelled", "running")
    ]
    assert {row["source"] for row in shown["export"]} == {"co", "relabel", "review"}
    assert (len(shown["review"]["accepted"]), len(shown["review"]["rejected"]), len(shown["models"])) == (1, 1, 1)
    assert list(released["unfinished"]) == STOPS


def test_labels_reviews_scores_models_and_runs_are_as_they_were(released, upgraded):
    with upgraded(released["url"]) as client:
        assert_same(seen.everything(client), released["seen"])


def test_the_upgraded_schema_is_that_of_a_new_store(released, upgraded):
    with upgraded(released["url"]) as client:
        client.migrate()
        assert schema.dump(client.settings.database_url.get_secret_value()) == schema.FILE.read_text()


def test_every_report_can_still_be_written(released, upgraded, tmp_path):
    with upgraded(released["url"]) as client:
        for run in released["seen"]["exports"]:
            client.report(tmp_path / "report.html", run=int(run))
            assert f"pnrelabel run {run}" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("stop", STOPS)
def test_an_unfinished_run_ends_as_it_would_have(released, upgraded, stop):
    then = released["unfinished"][stop]
    with upgraded(then["url"]) as client:
        job = client.job(then["run"])
        assert job.state() == "running"
        job.wait()
        assert_same(seen.ending(job, client), {key: then[key] for key in ("result", "export")})


def test_the_same_command_goes_on_with_its_unfinished_run(released, upgraded):
    with upgraded(released["url"]) as client:
        assert client.relabel(mesh_year=2026, fresh=True).id == released["runs"]["unfinished"]


def test_a_cancelled_run_can_be_retried(released, upgraded):
    cancelled, unfinished = (released["runs"][name] for name in ("cancelled", "unfinished"))
    with upgraded(released["url"]) as client:
        client.job(unfinished).cancel()  # it asks for the same
        assert client.retry(cancelled).state() == "done"
        assert_same(seen.export(client), released["seen"]["exports"]["1"])


def test_a_held_run_stays_held_until_it_is_published_and_can_be_rolled_back(released, upgraded, folder):
    held = released["runs"]["held"]
    with upgraded(released["url"], source=str(folder / "source")) as client:
        assert client.poll() is None
        client.publish(held)
        assert_same(seen.export(client), released["seen"]["exports"][str(held)])
        client.rollback()
        client.job(released["runs"]["unfinished"]).cancel()
        assert client.prune(keep=0)
        assert_same(seen.export(client), released["seen"]["export"])


def test_the_next_days_run_adds_to_the_stored_labels(released, upgraded, folder):
    with upgraded(released["first"]) as client:
        client.ingest("medline", folder / "update.xml")
        assert_same(seen.ending(client.relabel(mesh_year=2026), client), released["next_day"])
    assert released["next_day"]["result"]["labels"]["candidates"] == 3 * 3  # the new articles, for three concepts


def test_a_rerun_keeps_the_model_that_the_release_trained(released, upgraded, tiny_changes, folder, tmp_path):
    with upgraded(released["first"]) as client:
        job = client.run(None, folder / "update.xml", tmp_path, changes=tiny_changes)
        assert "train" not in {stage["kind"] for stage in job.progress()}
        assert_same(seen.export(client), released["next_day"]["export"])


def test_an_exported_model_gives_the_same_labels(released, client, folder, tmp_path):
    client.import_model(folder / "model", name=released["seen"]["models"][0]["name"])
    client.run(sample.MESH, sample.CITATIONS, tmp_path, model=client.models()[0]["name"])
    then = released["unfinished"]["run at plan"]["export"]
    assert_same(seen.export(client), [row | {"score": pytest.approx(row["score"], abs=1e-3)} for row in then])


def test_a_laptops_private_database_opens(released, folder, tmp_path):
    with Client(home=shutil.move(folder / "laptop", tmp_path)) as client:
        assert_same(seen.export(client), released["laptop"])
    assert len(released["laptop"]) == 25
