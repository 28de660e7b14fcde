"""A model with a missing, cut or changed file never labels."""

import hashlib
import json
import os
import re
import shutil

import pytest
from safetensors.numpy import load_file, save_file

from pnrelabel import InputError, JobError, PnrelabelError, model_files, sample
from pnrelabel.db.computed import folders, trained
from pnrelabel.db.work import runs
from pnrelabel.models.saved import starter
from pnrelabel.models.saved.formats import read_card
from pnrelabel.workers import planning
from pnrelabel.workers.request import Request
from tests.labelled import sql

PAIRS = [("Tylenol", "Fever fell in the children.")]
ENCODER_READS_ALL = {"screen.encoder": "always", "screen.cut": 0}


def remove(path):
    path.unlink()


def cut(path):
    os.truncate(path, path.stat().st_size // 2)


def end_in_zeros(path):
    """As a copy does that was given its whole size first, and then stopped."""
    size = path.stat().st_size
    cut(path)
    os.truncate(path, size)


def drop_head(path):
    save_file({name: x for name, x in load_file(path).items() if "classifier" not in name}, path)


def keep_words(count):
    def damage(path):
        tokenizer = json.loads(path.read_text())
        tokenizer["model"]["vocab"] = dict(list(tokenizer["model"]["vocab"].items())[:count])
        path.write_text(json.dumps(tokenizer))

    return damage


def assert_refused(client, folder, name, damage, cause):
    sound = (folder / name).read_bytes()
    damage(folder / name)
    with pytest.raises(InputError, match=f"{re.escape(str(folder / name))}: .*{cause}"):
        client.import_model(folder)
    (folder / name).write_bytes(sound)


def test_a_card_has_the_hash_of_each_file_beside_it(sound_folder):
    for folder in (sound_folder, starter.FOLDER):
        files = json.loads((folder / "pnrelabel.json").read_text())["files"]
        assert {name: file["sha256"] for name, file in files.items()} == {
            path.name: hashlib.sha256(path.read_bytes()).hexdigest()
            for path in folder.iterdir()
            if path.name != "pnrelabel.json"
        }


def test_import_names_any_file_that_is_missing_cut_or_changed(client, folder):
    for name in sorted({path.name for path in folder.iterdir()} - {"pnrelabel.json"}):
        for damage, cause in ((remove, "missing"), (cut, "cut short"), (end_in_zeros, "changed")):
            assert_refused(client, folder, name, damage, cause)
    assert_refused(client, folder, "pnrelabel.json", cut, "not a model's card")
    assert client.models() == []


def test_a_damaged_folder_is_not_tried_or_scored_with(loaded, folder):
    remove(folder / "tokenizer.json")
    for use in (lambda: loaded.relabel(model=str(folder)), lambda: list(loaded.score(PAIRS, model=str(folder)))):
        with pytest.raises(InputError, match=r"tokenizer\.json: .*missing"):
            use()


def test_a_file_that_the_card_does_not_list_is_left_out(client, folder, tmp_path):
    (folder / "added_tokens.json").write_text('{"fever": 1}')
    client.export_model(client.import_model(folder), tmp_path / "again")
    assert {path.name for path in folder.iterdir()} - {path.name for path in (tmp_path / "again").iterdir()} == {
        "added_tokens.json"
    }


def test_a_folder_without_hashes_is_probed(client, first_format):
    for name in sorted({path.name for path in first_format.iterdir()} - {"pnrelabel.json"}):
        assert_refused(client, first_format, name, remove, "missing")
        assert_refused(client, first_format, name, cut, "cannot be read")
    assert_refused(client, first_format, "model.safetensors", end_in_zeros, "blank")
    assert_refused(client, first_format, "model.safetensors", drop_head, "lacks some")
    assert_refused(client, first_format, "tokenizer.json", keep_words(20), "20 tokens")
    assert client.models() == []
    client.import_model(first_format)
    assert len(list(client.score(PAIRS))) == 1


def test_a_damaged_model_that_the_store_already_holds_does_not_label(loaded, store, first_format):
    remove(first_format / "tokenizer.json")
    card = read_card(first_format)
    with store.begin() as db:
        trained.save_model(db, trained.Model("old", folders.put(db, first_format), card))
    damaged = r"damaged: tokenizer\.json: .*missing.*models use"
    with pytest.raises(PnrelabelError, match=damaged):
        loaded.relabel(model="old", changes=ENCODER_READS_ALL)
    assert len(loaded.runs()) == 2  # those that loaded the files

    screen = card.recipe.screen.model_copy(update={"encoder": "always", "cut": 0})
    request = Request(model="old", recipe=card.recipe.model_copy(update={"screen": screen}))
    with pytest.raises(JobError, match=damaged):
        loaded.job(run_id := store.transact(lambda db: planning.enqueue(db, "relabel", request))).wait()
    assert not store.transact(lambda db: runs.get(db, run_id)).published

    loaded.use_model("old")
    with pytest.raises(PnrelabelError, match=damaged):
        store.transact(model_files.check_default)


def test_a_damaged_copy_on_this_machine_is_fetched_again(client, folder):
    client.import_model(folder)
    sound = list(client.score(PAIRS))
    (copy,) = (client.settings.home / "models").iterdir()
    for name, damage in (("tokenizer.json", remove), ("model.safetensors", end_in_zeros)):
        damage(copy / name)
        assert list(client.score(PAIRS)) == sound


def test_damage_in_the_store_is_found_and_importing_again_mends_it(client, store, folder, tmp_path):
    assert store.transact(model_files.check_default).name == "starter"
    name = client.import_model(folder)
    sql(client, "DELETE FROM folders WHERE name = 'tokenizer.json'")
    for use in (
        lambda: store.transact(model_files.check_default),
        lambda: list(client.score(PAIRS)),
        lambda: client.export_model(name, tmp_path / "again"),
    ):
        with pytest.raises(PnrelabelError, match="damaged"):
            use()
    client.import_model(folder)
    assert store.transact(model_files.check_default).name == name


def test_a_damaged_starter_does_not_label(loaded, monkeypatch, tmp_path):
    monkeypatch.setattr(starter, "FOLDER", shutil.copytree(starter.FOLDER, tmp_path / "starter"))
    shutil.copy(starter.FOLDER / "second-pass-most.txt.gz", starter.FOLDER / "second-pass-part.txt.gz")
    with pytest.raises(PnrelabelError, match=r"second-pass-part\.txt\.gz"):
        loaded.relabel()


def test_an_exported_folder_is_all_that_a_machine_without_the_hub_needs(client, folder, monkeypatch, tmp_path):
    card = json.loads((folder / "pnrelabel.json").read_text())
    card["recipe"]["train"]["backbone"] = card["recipe"]["screen"]["embedder"] = "only/on-the-hub"
    (folder / "pnrelabel.json").write_text(json.dumps(card))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)  # it reads the variable on import
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))
    method = {"model": str(folder), "changes": ENCODER_READS_ALL}
    job = client.run(sample.MESH, sample.CITATIONS, tmp_path / "out", descriptors=["Alzheimer Disease"], **method)
    assert "score" in {stage["kind"] for stage in job.progress()}
    assert job.result()["labels"]["weak"] > 0
