import json
import shutil

import numpy as np
import pytest

from pnrelabel import Client
from pnrelabel.models.saved import starter
from tests.builders import ZED, citation, medline_file


@pytest.fixture(scope="session")
def sound_folder(finished_run, tmp_path_factory):
    """The export of the model that was trained on the sample."""
    url, out, result = finished_run
    with Client(home=out / "home", database_url=url) as client:
        client.export_model(result["model"], folder := tmp_path_factory.mktemp("exported"))
    return folder


@pytest.fixture
def folder(sound_folder, tmp_path):
    return shutil.copytree(sound_folder, tmp_path / "model")


@pytest.fixture
def first_format(folder):
    """The same encoder, in a folder as format 1 had it."""
    card = json.loads((folder / "pnrelabel.json").read_text())
    kept = {key: card[key] for key in ("fingerprint", "recipe", "thresholds", "labels", "dataset", "seeds")}
    (folder / "pnrelabel.json").write_text(json.dumps(kept | {"format": 1, "signals": 1}))
    for path in (*folder.glob("*.gz"), folder / "vectors.npz", folder / "joiner.json"):
        path.unlink()
    network = {"inner": np.eye(2), "inner_bias": np.zeros(2), "outer": np.ones(2), "linear": np.ones(2)}
    for name in ("screen.npz", "joiner.npz"):
        np.savez(folder / name, mean=np.zeros(2), scale=np.ones(2), **network)
    return folder


@pytest.fixture
def variant(tmp_path):
    """Makes the folder of a model that has no encoder, and differs from the starter only in its card."""

    def make(fingerprint):
        made = shutil.copytree(starter.FOLDER, tmp_path / f"variant-{fingerprint}")
        starter.card().model_copy(update={"fingerprint": fingerprint}).save(made)
        return made

    return make


@pytest.fixture
def loaded(zed, tmp_path):
    zed.ingest("medline", medline_file(tmp_path / "a.xml", citation(1, "Zed fever.", ZED.ui)))
    return zed
