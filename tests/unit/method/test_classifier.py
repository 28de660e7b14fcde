import numpy as np
import pytest
from scipy.special import expit

from pnrelabel.models.screen.classifier import Classifier


def table(rows, seed, logit=lambda x: 2 * x[:, 0] - 3):
    random = np.random.default_rng(seed)
    signals = random.normal(size=(rows, 3)).astype(np.float32)
    truth = 1 / (1 + np.exp(-logit(signals)))
    return signals, random.random(rows) < truth, truth


@pytest.mark.parametrize(("rows", "tolerance"), [(300, 0.06), (20_000, 0.015)])
def test_it_recovers_the_probabilities_behind_the_data(rows, tolerance):
    fitted = Classifier.fit(*table(rows, 0)[:2])
    signals, _, truth = table(2000, 1)
    assert np.abs(expit(fitted.logits(signals)) - truth).mean() < tolerance


def test_it_learns_what_no_line_separates():
    signals, targets, _ = table(5000, 0, lambda x: 8 * x[:, 0] * x[:, 1])
    corners = np.array([[1, 1, 0], [-1, -1, 0], [1, -1, 0], [-1, 1, 0]], np.float32)
    assert (Classifier.fit(signals, targets).logits(corners) > 0).tolist() == [True, True, False, False]


@pytest.mark.parametrize("target", [False, True])
def test_one_class_alone_gives_finite_logits_on_its_side(target):
    signals = table(20, 0)[0]
    logits = Classifier.fit(signals, np.full(20, target)).logits(signals)
    assert np.isfinite(logits).all()
    assert ((logits > 0) == target).all()


def test_a_seed_gives_the_same_logits_again_and_after_loading(tmp_path):
    signals, targets, _ = table(100, 0)
    Classifier.fit(signals, targets, seed=3).save(tmp_path / "weights")
    again = Classifier.fit(signals, targets, seed=3)
    assert np.array_equal(Classifier.load(tmp_path / "weights").logits(signals), again.logits(signals))


@pytest.mark.parametrize("signals", [np.zeros((0, 1), np.float32), np.full((1, 1), np.nan, np.float32)])
def test_an_empty_or_broken_table_is_refused(signals):
    with pytest.raises(ValueError, match="at least one row"):
        Classifier.fit(signals, np.ones(len(signals), bool))
