"""What the release has stored opens, whole, in today's code. Every expected value is what the release itself showed."""

import copy
import json
import os
import shutil

import pytest

from pnrelabel import Client, JobError, NotFoundError, sample
from pnrelabel.models.saved import starter
from tests import schema
from tests.builders import citation, medline_file, write
from tests.recomputing import assert_gives_the_measures
from tests.upgrade import release, seen

# Where the release was stopped: before some kinds of item of a whole run, and midway in other kinds of run.
STOPS = ["run at plan", "run at embed", "run at calibrate", "run at score", "ingest", "relabel"]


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
    changes = {key: value for key, value in tiny_changes.items() if key not in ("screen.encoder", "screen.epochs")}
    given = {"release": code, "folder": folder, "url": new_database("postgresql:///template0")}
    given["changes"] = changes | {"dataset.max_share": 1}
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
        now, then = seen.everything(client), copy.deepcopy(released["seen"])
    for record in then["records"]:
        del record["settings"]["recipe"]["screen"]["embedder_tokens"]  # the changelog says that this setting is gone
    for files in then["model_files"].values():
        for name in [name for name in files if name.startswith("embedder/")]:
            del files[name]  # and that an export no longer has the embedder
    then["models"][0]["threshold"] = starter.card().thresholds["micro"]["balanced"]  # it comes with the screen
    assert_same(now, then)


def test_the_newest_model_becomes_the_default(released, upgraded):
    with upgraded(released["paper"]["url"]) as client:
        assert [(model["recipe"], model["default"]) for model in client.models()] == [
            *(("paper", True), ("default", False))
        ]


def test_the_upgraded_schema_is_that_of_a_new_store(released, upgraded):
    with upgraded(released["url"]) as client:
        client.migrate()
        assert schema.dump(client.settings.database_url.get_secret_value()) == schema.FILE.read_text()


def test_every_report_can_still_be_written(released, upgraded, tmp_path):
    with upgraded(released["url"]) as client:
        for run in released["seen"]["exports"]:
            client.report(tmp_path / "report.html", run=int(run))
            assert f"pnrelabel run {run}" in (tmp_path / "report.html").read_text()


def test_the_pairs_of_a_released_test_give_its_measures(released, upgraded, tmp_path):
    with upgraded(released["first"]) as client:
        client.evaluation_pairs(1, out := tmp_path / "pairs.jsonl")
        assert_gives_the_measures(list(map(json.loads, out.read_text().splitlines())), client.evaluation(1))


def test_an_unfinished_load_goes_on(released, upgraded):
    then = released["unfinished"]["ingest"]
    with upgraded(then["url"]) as client:
        (job := client.job(then["run"])).wait()
        assert_same(seen.ending(job, client), then["ending"])


@pytest.mark.parametrize("stop", [stop for stop in STOPS if stop != "ingest"])
def test_an_unfinished_run_that_has_other_steps_now_says_so_and_changes_no_label(released, upgraded, stop):
    then = released["unfinished"][stop]
    with upgraded(then["url"]) as client:
        with pytest.raises(JobError, match="give its command again"):
            client.job(then["run"]).wait()
        assert client.show_run(then["run"])["state"] == "cancelled"
        assert {"text": 0} | client.status()["labels"] == {"text": 0} | then["labels"]


def test_its_command_then_ends_as_in_a_new_store(released, upgraded, tiny_changes, finished_run, tmp_path):
    with upgraded(released["unfinished"]["run at calibrate"]["url"]) as client:
        client.run(sample.MESH, sample.CITATIONS, tmp_path, changes=tiny_changes)
    assert (tmp_path / "labels.tsv").read_text() == (finished_run[1] / "labels.tsv").read_text()


def test_a_held_run_stays_held_until_it_is_published_and_can_be_rolled_back(released, upgraded, folder):
    held = released["runs"]["held"]
    with upgraded(released["url"], source=str(folder / "source")) as client:
        assert (client.poll().id, client.job(held).state()) == (held, "held")
        client.publish(held)
        assert_same(seen.export(client), released["seen"]["exports"][str(held)])
        client.rollback()
        client.job(released["runs"]["unfinished"]).cancel()
        assert client.prune(keep=0)
        assert_same(seen.export(client), released["seen"]["export"])


def pairs_and_scores(client):
    return [(row["concept_ui"], row["pmid"], row["score"]) for row in seen.export(client)]


def test_a_released_model_labels_with_the_starters_screen_and_with_its_own_encoder_if_told_to(released, upgraded):
    with upgraded(released["first"]) as client:
        client.relabel(model="starter")
        by_starter = pairs_and_scores(client)
        assert client.relabel().result()["model"] == released["seen"]["models"][0]["name"]
        assert pairs_and_scores(client) == by_starter
        job = client.relabel(changes={"screen.encoder": "always"})
        assert "score" in {stage["kind"] for stage in job.progress()}
        assert pairs_and_scores(client) != by_starter


def test_an_exported_model_is_imported_with_its_encoder(released, client, folder, tmp_path):
    client.run(sample.MESH, sample.CITATIONS, tmp_path, model=client.import_model(folder / "model"))
    assert list(client.score(seen.PAIRS)) == pytest.approx(released["seen"]["scores"], abs=1e-3)
    assert {row["source"] for row in seen.export(client)} == {"co", "relabel"}


def test_a_released_model_of_the_paper_gives_the_same_probabilities(released, upgraded):
    def relabels(rows):
        return {(row["concept_ui"], row["pmid"]): row["score"] for row in rows if row["source"] == "relabel"}

    with upgraded(released["paper"]["url"]) as client:
        client.relabel(changes={"decision.threshold": 0})
        now, then = relabels(seen.export(client)), relabels(released["paper"]["export"])
    assert len(now) > 0.9 * len(then)  # the term matcher may now find some of them
    assert now == pytest.approx({pair: then[pair] for pair in now}, abs=1e-3)


def test_a_laptops_private_database_opens(released, folder, tmp_path):
    with Client(home=shutil.move(folder / "laptop", tmp_path)) as client:
        assert_same(seen.export(client), released["laptop"])
    assert len(released["laptop"]) == 25


def test_released_labels_have_an_unsure_sheet_only_after_a_new_run(released, upgraded, tmp_path):
    concept = released["seen"]["review"]["concept_ui"]
    with upgraded(released["first"]) as client:
        assert client.review(concept)["completeness"] is None
        with pytest.raises(NotFoundError, match="version of pnrelabel; label it again"):
            client.review_sheet(concept, tmp_path / "sheet.csv", unsure=True)
        client.relabel(concepts=[concept])
        assert client.review_sheet(concept, tmp_path / "sheet.csv", unsure=True, size=5) == 5
