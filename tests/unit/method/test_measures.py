from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pnrelabel.models.label import Label
from pnrelabel.models.quality import measures
from pnrelabel.models.quality.evaluation import Outcomes, evaluate
from tests.builders import concept


def test_measures_match_a_case_worked_on_paper():
    # An ordinary label, a perfect one, one with no prediction, one with no gold, and one with neither.
    counts = np.array([[2, 2, 1], [1, 0, 0], [0, 0, 4], [0, 3, 0], [0, 0, 0]])
    f1s = [4 / 7, 1, 0]
    variance = sum(f * f for f in f1s) / 3 - (sum(f1s) / 3) ** 2
    assert tuple(measures.measure(counts).values()) == pytest.approx(
        (3 / 8, 3 / 8, 3 / 8, 1 / 2, 5 / 9, 11 / 21, variance)
    )


@pytest.mark.parametrize("counts", [[[0, 0, 0]], [[0, 2, 0]], [[0, 0, 2]]])
def test_with_nothing_right_every_measure_is_zero(counts):
    assert set(measures.measure(np.array(counts)).values()) == {0}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.sets(st.integers(0, 6)), st.sets(st.integers(0, 6))), min_size=1, max_size=4))
def test_measures_agree_with_arithmetic_on_sets(labels):
    def ratio(a, b):
        return Fraction(a, b) if b else 0

    pairs = [(row, n in gold, n in found) for row, (gold, found) in enumerate(labels) for n in range(7)]
    result = measures.measure(measures.count(*map(np.array, zip(*pairs, strict=True)), len(labels)))
    hits = sum(len(gold & found) for gold, found in labels)
    f1s = [ratio(2 * len(gold & found), len(gold) + len(found)) for gold, found in labels if gold]
    assert result["micro_precision"] == pytest.approx(ratio(hits, sum(len(found) for _, found in labels)))
    assert result["micro_recall"] == pytest.approx(ratio(hits, sum(len(gold) for gold, _ in labels)))
    assert result["macro_f1"] == pytest.approx(ratio(sum(f1s), len(f1s)))


def test_five_gains_out_of_five_have_a_one_sided_p_of_one_in_32():
    before = np.array([[1, 0, 9]] * 5 + [[3, 0, 0], [0, 1, 0]])
    after = np.array([[n, 0, 10 - n] for n in range(2, 7)] + [[3, 0, 0], [0, 5, 0]])
    assert measures.wilcoxon(before, after) == pytest.approx(1 / 32)
    assert measures.wilcoxon(after, before) == measures.wilcoxon(before, before) == 1


def test_the_bootstrap_resamples_labels():
    alike = measures.bootstrap(np.array([[1, 1, 1]] * 6))
    assert [measures.interval(values) for values in alike] == [(0.5, 0.5)] * 2
    # Of 100 labels, half are perfect and half all wrong: a binomial, with a deviation of 0.05.
    _, macro = measures.bootstrap(np.array([[1, 0, 0], [0, 0, 1]] * 50))
    assert measures.interval(macro) == pytest.approx((0.40, 0.60), abs=0.011)


def test_relabelling_adds_to_each_base_strictly_above_the_threshold():
    outcomes = Outcomes(
        [Label(concept("M1", "A"), "A", ("D1",), "Host", "D2")],
        np.zeros(5, dtype=np.intp),
        gold=np.array([True, True, True, True, False]),
        bases={"co": np.array([1, 0, 0, 0, 0], bool), "alo3": np.array([1, 0, 0, 1, 1], bool)},
        probabilities=np.array([0, 0.99, 0.975, 0, 0]),
    )
    result = evaluate(outcomes, 0.975)
    assert [(r["base"], r["relabelled"], r["micro_precision"], r["micro_recall"]) for r in result["methods"]] == [
        ("co", False, 1, 1 / 4),
        ("co", True, 1, 2 / 4),
        ("alo3", False, 2 / 3, 2 / 4),
        ("alo3", True, 3 / 4, 3 / 4),
    ]
    recalls = {row["threshold"]: row["macro_recall"] for row in result["sweep"]}
    assert [recalls[t] for t in (0.5, 0.97, 0.975, 0.99)] == [3 / 4, 3 / 4, 2 / 4, 1 / 4]
    assert result["reliability"] == [{"probability": pytest.approx(0.9825), "right": 1, "pairs": 2}]
