import json

import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from typer.testing import CliRunner

from pnrelabel.cli import app
from tests.builders import write
from tests.servers import environment

PAIRS = [("Familial Alzheimer Disease", "Memory in three families."), ("Tylenol", "Fever fell."), ("Tylenol", "No.")]


def test_score_prints_what_transformers_gives_for_an_exported_model(trained, trained_settings, tmp_path):
    trained.export_model(name := trained.models()[0]["name"], folder := tmp_path / "model")
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModelForSequenceClassification.from_pretrained(folder)
    with torch.inference_mode():
        expected = [model(**tokenizer(*pair, return_tensors="pt")).logits.sigmoid().item() for pair in PAIRS]
    table = write(tmp_path / "pairs.tsv", "label\ttext\n" + "".join(f"{label}\t{text}\n" for label, text in PAIRS))

    def score(*more):
        return CliRunner().invoke(app, ["score", str(table), *map(str, more)], env=environment(trained_settings))

    assert list(map(float, score("--model", folder).stdout.split())) == pytest.approx(expected, abs=0.01)
    assert json.loads(score("--model", name, "--json").stdout)["probabilities"] == pytest.approx(expected, abs=0.01)
    assert list(trained.score(PAIRS)) == pytest.approx(expected, abs=0.01)
    write(table, "label\ttext\nTylenol\tFever.\n\tNo label.\n")
    refused = score("--model", folder)
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "line 3" in refused.stderr
