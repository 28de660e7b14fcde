"""What pruning frees once the old runs are gone."""

import pytest

from pnrelabel.db.computed import analyses, folders, scores, trained, unused
from pnrelabel.db.work import ledger, runs
from pnrelabel.running.method import resolve
from pnrelabel.workers import planning
from pnrelabel.workers.request import Request
from tests.builders import OTHER, SMALL_MESH, ZED, mesh_file, write
from tests.labelled import sql


@pytest.fixture
def free(client, store):
    def free(hours_later=2):
        sql(client, "UPDATE folders SET wanted_at = wanted_at - make_interval(hours => :hours)", hours=hours_later)
        store.transact(unused.free)
        store.drop_unused_copies()

    return free


def tried(client, folder):
    return resolve(client._session, {"model": str(folder)}).model


def stored(client):
    return {key for (key,) in sql(client, "SELECT key FROM folders")}


def ended_run(store, state, request=None, facts=None, work=()):
    with store.begin() as db:
        run_id = runs.start(db, "run", "", (request or Request()).model_dump(mode="json"), ["corpus.match"])
        runs.advance(db, run_id, None, facts or {})
        ledger.add(db, run_id, work)
        runs.end(db, run_id, state)
    return run_id


def test_a_tried_model_goes_after_its_runs_with_its_files_scores_and_copies(client, store, free, variant):
    client.import_model(variant("a"), name="imported")
    client.use_model(chosen := tried(client, variant("b")))
    client.use_model("starter")
    trial = tried(client, variant("c"))
    keys = {model.name: model.folder for model in store.transact(trained.models)}
    for key in keys.values():
        with store.begin() as db:
            scores.save(db, analyses.find(db, f"scores {key}"), [(scores.Key(1, 2, 3), 0.5)])
    copies = {name: store.folder(key) for name, key in keys.items()}
    ended_run(store, "failed", Request(model=trial))
    free()
    assert stored(client) == set(keys.values())

    sql(client, "DELETE FROM runs")
    free()
    assert set(client.status()["models"]) == {"imported", chosen}
    assert {name for name, copy in copies.items() if copy.exists()} == {"imported", chosen}
    assert stored(client) == {keys["imported"], keys[chosen]}
    assert sql(client, "SELECT count(*) FROM scores") == [(2,)]


def test_a_model_that_a_run_trained_stays_while_it_is_the_default_and_one_from_train_for_good(trained, tiny_changes):
    def left():
        sql(trained, "TRUNCATE runs CASCADE")
        sql(trained, "UPDATE folders SET wanted_at = '2000-01-01'")
        trained._store.transact(unused.free)
        return trained.status()["models"]

    assert len(left()) == 1
    name = trained.train(changes=tiny_changes | {"screen.encoder": "never"}).result()["model"]
    trained.use_model("starter")
    assert left() == [name]


def test_what_a_command_has_stored_for_a_run_that_is_not_yet_enqueued_stays(client, free, variant, tmp_path):
    old = tried(client, variant("a"))
    backbone = write(tmp_path / "backbone/config.json", "{}").parent
    resolve(client._session, {"changes": {"train.backbone": str(backbone)}})
    sql(client, "UPDATE folders SET wanted_at = '2000-01-01'")
    resolve(client._session, {"model": old, "changes": {"train.backbone": str(backbone)}})
    tried(client, variant("b"))
    free(hours_later=0)
    assert len(stored(client)) == 3
    free()
    assert stored(client) == set()


def test_nothing_goes_while_a_run_is_being_enqueued_or_is_unfinished(client, store, free, variant):
    tried(client, variant("a"))
    with store.begin() as db:
        planning.enqueue(db, "relabel", Request())
        free()
    free()
    assert len(client.status()["models"]) == 1


def test_seeds_and_checkpoints_go_once_no_run_can_be_retried_with_them(client, store, free, tmp_path):
    with store.begin() as db:
        for name in ("encoder", "dbm"):
            key = folders.put(db, write(tmp_path / name / "weights", name).parent)
            trained.save_seed(db, name, trained.Seed(key, {}))
        for name in ("stopped", "abandoned"):
            folders.replace(db, f"checkpoint-{name}", tmp_path / "dbm")
    ended_run(store, "done", facts={"dbm": {"voters": [{"concepts": [], "seeds": ["dbm"]}]}})
    work = [ledger.Work("train", "0", {"fingerprint": "stopped"})]
    stopped = ended_run(store, "cancelled", facts={"dataset": {"id": 1}}, work=work)
    free()
    assert (len(stored(client)), "checkpoint-stopped" in stored(client)) == (3, True)
    sql(client, "DELETE FROM runs WHERE id = :id", id=stopped)
    free()
    assert (sql(client, "SELECT fingerprint FROM trained"), stored(client)) == ([("dbm",)], {key})


def test_only_a_replaced_edition_of_mesh_that_no_run_uses_goes_and_it_can_be_loaded_again(loaded, free, tmp_path):
    def editions():
        return sql(loaded, "SELECT year, count(*) FROM vocabularies GROUP BY 1 ORDER BY 1")

    loaded.relabel(weak_only=True)
    loaded.ingest("mesh", unwanted := mesh_file(tmp_path / "b/desc2020.xml", ZED))
    loaded.ingest("mesh", mesh_file(tmp_path / "c/desc2020.xml", ZED, OTHER))
    loaded.ingest("mesh", mesh_file(tmp_path / "desc2019.xml", *SMALL_MESH))
    free()
    assert editions() == [(2019, 1), (2020, 2)]
    loaded.ingest("mesh", unwanted)
    assert editions() == [(2019, 1), (2020, 3)]
