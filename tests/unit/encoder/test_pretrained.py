import json
import os
import shutil

import pytest
import torch
from transformers import AutoModel

from pnrelabel.models.encoder.pretrained import load_pretrained
from pnrelabel.models.encoder.scorer import Scorer
from pnrelabel.models.errors import PnrelabelError


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.fixture
def folder(tiny_bert, tmp_path):
    return shutil.copytree(tiny_bert, tmp_path / "model")


def test_code_in_pickled_weights_is_not_run(folder, tmp_path):
    (folder / "model.safetensors").unlink()
    torch.save({"weight": Touch(tmp_path / "ran")}, folder / "pytorch_model.bin")
    with pytest.raises(PnrelabelError, match="cannot load the model"):
        load_pretrained(AutoModel, folder)
    assert not (tmp_path / "ran").exists()


def test_code_that_comes_with_a_model_is_not_run(folder, tmp_path):
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | own))
    with pytest.raises(PnrelabelError, match="custom code"):
        load_pretrained(AutoModel, folder)
    assert not (tmp_path / "ran").exists()


def test_a_model_without_its_tokenizer_is_refused(folder):
    (folder / "tokenizer.json").unlink()
    with pytest.raises(PnrelabelError, match=r"its tokenizer .* is missing"):
        load_pretrained(AutoModel, folder)


def test_cut_weights_give_a_message(folder):
    os.truncate(folder / "model.safetensors", 10_000)
    with pytest.raises(PnrelabelError, match="cannot load the model"):
        load_pretrained(AutoModel, folder)


def test_a_model_with_no_trained_head_is_not_scored_with(tiny_bert):
    with pytest.raises(PnrelabelError, match="its scores would be random"):
        Scorer(tiny_bert, torch.device("cpu"), 64)
