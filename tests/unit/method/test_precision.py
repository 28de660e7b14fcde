import numpy as np
import pytest
from scipy.stats import binomtest

from pnrelabel.models.quality.precision import Tally, estimate


@pytest.mark.parametrize(("accepted", "reviewed"), [(0, 1), (1, 1), (0, 20), (15, 148), (45, 50), (50, 50)])
def test_one_source_gets_wilsons_interval(accepted, reviewed):
    expected = binomtest(accepted, reviewed).proportion_ci(method="wilson")
    assert estimate([Tally(1000, reviewed, accepted)]) == pytest.approx((accepted / reviewed, *expected))


def test_sources_count_by_their_labels_and_not_by_their_reviews():
    assert estimate([Tally(900, 10, 10), Tally(100, 90, 45)]).precision == pytest.approx(0.95)


def test_there_is_no_estimate_while_a_source_has_no_review():
    assert estimate([Tally(900, 0, 0), Tally(100, 90, 45)]) is None
    assert estimate([]) is None


def test_the_interval_of_uneven_samples_holds_the_truth_about_95_times_in_100():
    random, truth = np.random.default_rng(0), 0.7 * 0.9 + 0.3 * 0.6
    draws = zip(random.binomial(20, 0.9, 2000), random.binomial(80, 0.6, 2000), strict=True)
    estimates = [estimate([Tally(700, 20, co), Tally(300, 80, relabel)]) for co, relabel in draws]
    assert 0.93 < np.mean([found.low <= truth <= found.high for found in estimates]) < 0.99
