"""Which articles to ask about, and how many are missing."""

import numpy as np
import pytest

from pnrelabel.models.quality.prospects import Prospects

PROSPECTS = Prospects(
    pmids=np.array([9, 7, 5, 3, 1]),
    chances=np.array([0.9, 0.55, 0.4, 0.1, 0]),
    thresholds=np.array([0.5, 0.5, 0.5, 0.3, 0.01]),
    is_labelled=np.array([True, True, False, False, False]),
    weights=np.array([1, 1, 10, 10, 10]),
    confirmed=2,
    sees_misses=True,
)


@pytest.mark.parametrize(("size", "pmids"), [(1, [5]), (2, [3, 5]), (3, [3, 5, 7]), (9, [3, 5, 7, 9])])
def test_those_just_below_their_threshold_are_asked_about_but_none_that_cannot_get_the_label(size, pmids):
    assert PROSPECTS.unsure(size) == pmids


def test_a_sampled_article_counts_for_all_that_it_stands_for():
    expected = PROSPECTS.completeness()
    assert (*expected, expected.recall) == pytest.approx((3.45, 0.55, 5, 3.45 / 8.45))
