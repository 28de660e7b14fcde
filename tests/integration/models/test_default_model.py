"""Which model is the default, and the deleting of models."""

import json
import os

import pytest

from pnrelabel import Client, JobError, NotFoundError, UsageError
from pnrelabel.running.method import resolve
from pnrelabel.workers import planning
from pnrelabel.workers.request import Request
from tests.builders import SMALL_MESH, mesh_file
from tests.labelled import invoke, sql


def used(client, **method):
    """The model that a run would get."""
    return resolve(client._session, method).model


def test_trying_a_folder_does_not_make_it_the_default(loaded, variant):
    with pytest.raises(JobError):
        loaded.evaluate(model=str(variant("a")), labels=["No Such Descriptor"])
    assert used(loaded) == used(loaded, recipe="default") == "starter"
    assert [(model["name"] == "starter", model["default"]) for model in loaded.models()] == [
        *((True, True), (False, False))
    ]


def test_import_and_use_choose_the_default_and_naming_a_model_does_not(client, settings, variant):
    first = variant("a")
    client.import_model(first, name="first")
    client.import_model(variant("b"), name="second")
    assert (used(client, model="first"), used(client, model=str(first)), used(client)) == ("first", "first", "second")
    assert invoke(settings, "models", "use", "first").exit_code == 0
    assert used(client) == used(client, recipe="default") == "first"
    listed = json.loads(invoke(settings, "models", "--json").stdout)["models"]
    assert [(model["name"], model["default"]) for model in listed] == [("first", True), ("second", False)]
    assert ["yes" in line for line in invoke(settings, "models").stdout.splitlines() if "first" in line] == [True]
    client.use_model("starter")
    assert used(client) == client.models()[0]["name"] == "starter"
    with pytest.raises(NotFoundError, match="no model 'third'"):
        client.use_model("third")


def test_the_scheduler_trains_despite_a_tried_model_but_not_once_the_starter_is_chosen(settings, variant, tmp_path):
    with Client(**settings, source=str(tmp_path / "source")) as client:

        def asked_for(year):
            os.utime(mesh_file(tmp_path / f"source/desc{year}.xml", *SMALL_MESH), (0, 0))
            with pytest.raises(JobError, match="no citations") as raised:
                client.poll()
            return client.show_run(raised.value.job.id)["settings"]["model"]

        client.use_model("starter")
        assert asked_for(2020) == "starter"
        sql(client, "DELETE FROM default_model")
        used(client, model=str(variant("a")))
        assert asked_for(2021) is None


def test_run_sets_only_a_missing_default_and_makes_a_deleted_model_again_and_train_sets_any(
    trained, finished_run, tiny_changes, tmp_path
):
    def run():
        return trained.run(None, (), tmp_path, changes=changes, descriptors=["Acetaminophen"]).result()["model"]

    assert used(trained) == finished_run[2]["model"]
    trained.use_model("starter")
    changes = tiny_changes | {"screen.encoder": "never"}
    trained.delete_model(own := run())
    assert run() == own
    assert used(trained) == "starter" != own
    assert trained.train(changes=changes).result()["model"] == used(trained) == own


def test_a_deleted_model_leaves_its_labels_reports_and_diffs_and_nothing_else(
    trained, trained_settings, finished_run, exported, tmp_path
):
    name, labels = finished_run[2]["model"], exported(trained)
    first, second = finished_run[2]["run"], trained.relabel().id
    list(trained.score([("Tylenol", "Fever fell.")]))
    trained.report(tmp_path / "before.html")
    difference, key = trained.diff(first, second), sql(trained, "SELECT folder FROM models")[0][0]
    assert sql(trained, "SELECT count(*) FROM scores") != [(0,)]
    trained.use_model("starter")
    assert invoke(trained_settings, "models", "delete", name).exit_code == 0

    assert trained.status()["models"] == []
    assert sql(trained, "SELECT FROM folders WHERE key = :key UNION ALL SELECT FROM scores", key=key) == []
    assert not (trained.settings.home / "models" / key).exists()
    with pytest.raises(NotFoundError, match="was deleted"):
        trained.relabel(model=name)
    assert (exported(trained), trained.diff(first, second)) == (labels, difference)
    trained.report(tmp_path / "after.html")
    assert (tmp_path / "after.html").read_text() == (tmp_path / "before.html").read_text()


def test_the_default_the_starter_and_the_model_of_an_unfinished_run_are_not_deleted(client, store, variant):
    client.import_model(variant("a"), name="mine")
    with pytest.raises(UsageError, match=r"is the default.*models use"):
        client.delete_model("mine")
    client.use_model("starter")
    with pytest.raises(UsageError, match="comes with pnrelabel"):
        client.delete_model("starter")
    with pytest.raises(NotFoundError, match="no model 'other'"):
        client.delete_model("other")
    run_id = store.transact(lambda db: planning.enqueue(db, "relabel", Request(model="mine")))
    with pytest.raises(UsageError, match=f"runs cancel {run_id}"):
        client.delete_model("mine")
    client.job(run_id).cancel()
    client.delete_model("mine")


def test_files_stay_while_another_name_has_them(client, variant, tmp_path):
    client.import_model(folder := variant("a"), name="one")
    client.import_model(folder, name="two")
    client.delete_model("one")
    client.export_model("two", tmp_path / "again")
    client.import_model(variant("b"), name="one")


def test_a_name_that_stored_runs_carry_goes_to_no_other_model(loaded, variant):
    loaded.import_model(folder := variant("a"), name="mine")
    loaded.relabel()
    loaded.use_model("starter")
    loaded.delete_model("mine")
    with pytest.raises(UsageError, match="deleted model named 'mine'"):
        loaded.import_model(variant("b"), name="mine")
    assert loaded.import_model(folder, name="mine") == loaded.relabel().result()["model"]
