import json
import math
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch.nn.functional import binary_cross_entropy_with_logits as bce

from pnrelabel.models.encoder.encoder import Encoder
from pnrelabel.models.encoder.training import Examples, fine_tune
from pnrelabel.models.recipe import FineTuning
from pnrelabel.models.weak import dbm

TEXTS = [("anemia", f"{word} {other}") for word in ("iron", "sleep") for other in ("low", "high", "child", "pain")] * 32
TARGETS = torch.tensor([[text.startswith("iron")] for _, text in TEXTS])
RIGHT, WRONG = Examples(TEXTS, TARGETS), Examples(TEXTS, ~TARGETS)
PLAN = FineTuning(learning_rate=0.003, batch_size=16, epochs=4, minutes=None, dropout=0.1)


class Watcher:
    def __init__(self, folder, die_after=None):
        self.checkpoint, self.left, self.steps = folder, die_after, 0
        self.checkpoint_seconds = 0 if die_after else 1e9

    def progress(self, share, note=""):
        self.steps += 1

    def keep_checkpoint(self):
        if self.steps == self.left:
            raise KeyboardInterrupt


def train(tiny_bert, watcher, validation=RIGHT, **changes):
    encoder = Encoder(tiny_bert, torch.device("cpu"), 32)
    history = fine_tune(encoder, RIGHT, validation, bce, PLAN.model_copy(update=changes), 1, watcher)
    return history, encoder.logits(TEXTS)


def test_training_learns_an_easy_rule(tiny_bert, tmp_path):
    history, logits = train(tiny_bert, Watcher(tmp_path))
    assert ((logits > 0) == TARGETS.numpy()).all()
    assert (history.stopped_by, history.examples) == ("epochs", 4 * 256)


def test_training_stops_when_validation_loss_rises_and_keeps_the_best_weights(tiny_bert, tmp_path):
    history, logits = train(tiny_bert, Watcher(tmp_path), WRONG, epochs=20)
    assert history.stopped_by == "validation loss"
    assert history.losses[-1] > history.losses[-2] == min(history.losses)
    assert bce(torch.from_numpy(logits), WRONG.targets.float()).item() == pytest.approx(history.losses[-2])


def test_a_spent_time_budget_ends_training(tiny_bert, tmp_path):
    history, _ = train(tiny_bert, Watcher(tmp_path), minutes=1e-12)
    assert (history.stopped_by, history.examples) == ("time budget", 16)


def test_training_that_resumes_ends_with_the_same_weights(tiny_bert, tmp_path_factory):
    _, calm = train(tiny_bert, Watcher(tmp_path_factory.mktemp("calm")))
    folder = tmp_path_factory.mktemp("cut")
    with pytest.raises(KeyboardInterrupt):
        train(tiny_bert, Watcher(folder, die_after=21))
    _, resumed = train(tiny_bert, watcher := Watcher(folder))
    assert watcher.steps == 64 - 21
    assert (resumed == calm).all()


def test_a_backbone_whose_weights_are_transposed_views_is_checkpointed(tiny_bert, tmp_path):
    backbone = shutil.copytree(tiny_bert, tmp_path / "backbone", ignore=shutil.ignore_patterns("*.safetensors"))
    weights = load_file(tiny_bert / "model.safetensors")
    from_tensorflow = {name: x.T.contiguous().T if x.ndim == 2 else x for name, x in weights.items()}
    torch.save(from_tensorflow, backbone / "pytorch_model.bin")
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            train(backbone, Watcher(tmp_path, die_after=1))
    assert json.loads((tmp_path / "history.json").read_text())["step"] == 2


def test_dbm_drops_a_negative_article_only_while_all_its_labels_have_too_many():
    valid = np.array([[1, 0]] * 9 + [[1, 1]] * 3, dtype=bool)
    positive = np.zeros_like(valid)
    positive[0, 0] = positive[11, 1] = True
    # The second label has just its two negatives, so articles 9 and 10 stay; they also fill the first label's quota.
    assert dbm.undersample(valid, positive, 2, np.random.default_rng(0)).tolist() == [0, 9, 10, 11]


def test_the_focal_loss_matches_a_case_worked_on_paper():
    loss = dbm.rebalanced_focal_loss(torch.tensor([1.0, 20.0]))
    unweighted = 0.5 * 0.25 * math.log(2)
    own, other = 0.1 + 1 / (1 + math.exp(-9.5)), 0.1 + 0.5
    assert loss(torch.zeros(1, 2), torch.tensor([[1.0, 0]])).item() == pytest.approx(unweighted * (own + other) / 2)
    assert loss(torch.zeros(1, 2), torch.zeros(1, 2)).item() == pytest.approx(unweighted * 1.1)


def test_three_seeds_of_six_make_a_positive():
    logits = [np.array([[1 if seed < yes else -1 for yes in (2, 3, 6)]]) for seed in range(6)]
    assert dbm.vote(logits).tolist() == [[0, 0.5, 1]]
