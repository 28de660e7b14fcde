"""From signals to a threshold: the trees, the joiner, calibration and the card."""

import gzip
from dataclasses import replace

import numpy as np
import pytest

from pnrelabel.models.card import CurvePoint, EncoderGain
from pnrelabel.models.dataset.pairs import LabelPairs
from pnrelabel.models.errors import UsageError
from pnrelabel.models.label import Label
from pnrelabel.models.quality.calibration import HeldOut
from pnrelabel.models.recipe import Decision, Screening, Selection, make_recipe
from pnrelabel.models.saved import starter
from pnrelabel.models.screen.decision import Joiner, probability
from pnrelabel.models.screen.fitting import Table
from pnrelabel.models.screen.trees import Trees
from tests.builders import concept


def pairs_of(gold, number=0, **signals):
    label = Label(concept(f"M{number}", "Zed"), "Zed", (f"D{number}",), "Host", "D0")
    return LabelPairs(label, np.arange(len(gold)), np.array(gold, bool), np.zeros(len(gold), bool), signals)


def test_trees_stay_calibrated_though_most_pairs_are_thinned_away(tmp_path):
    random, dataset = np.random.default_rng(0), []
    for number in range(300):
        stems = random.choice([0.0, 1.0], 1000, p=[0.95, 0.05])
        gold = random.random(1000) < np.where(stems, 0.3, 0.005)
        dataset.append(pairs_of(gold, number, term_stems=stems, standard_text_cosine=np.zeros(1000)))
    table = Table.of(dataset, Selection(full_weight_articles=None))
    assert len(table.gold) < 30_000
    table.first_pass(seed=0).save(tmp_path / "trees")
    assert gzip.decompress((tmp_path / "trees").read_bytes()).startswith(b"tree\n")
    chances = Trees.load(tmp_path / "trees").probabilities(
        {"standard_text_cosine": np.zeros(2), "term_stems": np.arange(2.0)}
    )
    assert chances == pytest.approx([0.005, 0.3], rel=0.15)


def test_a_concept_is_taken_for_most_of_its_host_only_on_clear_evidence():
    def signals(share, size=100, naming=10, hit=0, of_hits=0.9):
        same = {"chance": 0.4, "term_stems": 1.0, "standard_text_cosine": 0.0, "likely_share": share}
        same |= {"naming_articles": naming, "hit": hit, "share_of_hits": of_hits}
        return {name: np.full(size, value) for name, value in same.items()}

    dataset = [pairs_of(np.arange(100) < (90 if n % 2 else 10), n, **signals(0.4)) for n in range(20)]
    second = Table.of(dataset, Selection()).second_pass(seed=0)
    found = [second.probabilities(signals(share, 1))[0] for share in (0.45, 0.55, 0.65)]
    assert found == pytest.approx([0.1, 0.5, 0.9], abs=0.01)
    assert second.probabilities(signals(0.9, 1, naming=1))[0] == pytest.approx(0.1, abs=0.01)
    assert second.probabilities(signals(0.9, 1, of_hits=0.15))[0] == pytest.approx(0.1, abs=0.01)
    assert second.probabilities(signals(0.45, 1, hit=1))[0] == pytest.approx(0.4)  # a hit keeps its first chance


def test_the_joiner_finds_what_each_logit_is_worth():
    random = np.random.default_rng(0)
    read, screened = random.normal(0, 2, (2, 20_000))
    gold = random.random(20_000) < probability(0.5 * read + screened - 1)
    assert Joiner.fit(read, screened, gold, np.ones(20_000)) == pytest.approx((0.5, 1, -1), abs=0.06)


def test_each_preset_takes_the_threshold_that_is_best_for_its_measure():
    # CO has 2 of 6. Going down: one right, then two right among five, then one right among five.
    chances = np.array([np.inf] * 2 + [0.91] + [0.61] * 5 + [0.21] * 5)
    held_out = HeldOut.of([pairs_of([1, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 0, 0])], Selection())
    assert held_out.thresholds(chances, slack=0.05)["micro"]["balanced"] == 0.905  # 6/9 is close enough to 10/14
    chosen = held_out.thresholds(chances, slack=0)
    assert chosen["micro"] == chosen["macro"] == {"precise": 0.905, "balanced": 0.6, "recall": 0.2}


def test_calibration_counts_a_weak_hit_as_it_would_be_published():
    pairs = replace(pairs_of([True, True]), hit=np.array([True, False]))
    held_out = HeldOut.of([pairs], Selection())
    recall = {point.threshold: point.recall for point in held_out.curve(np.array([0.1, 0.1]))}
    assert (recall[0.05], recall[0.3], recall[0.35]) == (1, 0.5, 0)  # a quarter of the way from 0.1 to 1 is 0.325


def test_a_huge_label_counts_as_one_of_thirty_articles_and_a_sure_label_always_stands():
    held_out = HeldOut.of([pairs_of([True] * 3000), pairs_of([True] * 30 + [False] * 30, 1)], Selection())
    chances = np.array([np.inf] * 3000 + [0.42] * 30 + [0.22] * 30)
    curve = {point.threshold: point[1:] for point in held_out.curve(chances)}
    # At 0.2 the second label has 30 right and 30 wrong, which are scaled to 20 and 20.
    assert [curve[0.2], curve[0.4], curve[1.0]] == [(0.7143, 1), (1, 1), (1, 0.5)]
    assert held_out.thresholds(chances, slack=0)["micro"]["balanced"] == 0.4


CARD = starter.card().model_copy(
    update={
        "curve": [
            CurvePoint(0.1, 0.5, 0.95),
            CurvePoint(0.3, 0.7, 0.9),
            CurvePoint(0.6, 0.9, 0.7),
            CurvePoint(0.8, 0.95, 0.4),
        ]
    }
)


def test_a_wanted_precision_or_recall_costs_as_little_of_the_other_as_it_can():
    assert [CARD.threshold(Decision(precision=0.9)), CARD.threshold(Decision(recall=0.9))] == [0.6, 0.3]


def test_an_aim_that_is_out_of_reach_or_one_of_two_is_refused():
    with pytest.raises(UsageError, match=r"precision is at most 0\.95"):
        CARD.threshold(Decision(precision=0.99))
    with pytest.raises(UsageError, match="only one of"):
        make_recipe("default", {"decision.precision": 0.9, "decision.recall": 0.9})


@pytest.mark.parametrize(
    ("f1_with", "setting", "runs"),
    [(0.72, "auto", True), (0.701, "auto", False), (0.701, "always", True), (0.72, "never", False)],
)
def test_an_encoder_runs_if_it_adds_something_or_is_told_to(f1_with, setting, runs):
    gain = EncoderGain(f1_without=0.7, f1_with=f1_with, share_read=0.1)
    card = CARD.model_copy(update={"encoder_gain": gain, "seeds": [{}]})
    assert card.runs_encoder(Screening(encoder=setting)) == runs
    assert f"{f1_with:.3f} with the encoder and 0.700 without" in card.encoder_note


def test_the_budget_suits_the_device_unless_it_is_given():
    def budget(on_gpu, **changes):
        tuning = (
            make_recipe("default", {f"train.{k}": v for k, v in changes.items()}).train.settled(on_gpu=on_gpu).tuning
        )
        return tuning.minutes, tuning.max_tokens

    assert [budget(False), budget(True), budget(True, minutes="none", max_tokens="128")] == [
        (5, 128),
        (60, 384),
        (None, 128),
    ]
