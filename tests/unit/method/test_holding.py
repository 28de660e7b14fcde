import pytest

from pnrelabel.models.quality.holding import Count, Limits, doubts

LIMITS = Limits(f1_drop=0.02, jump_factor=3, jump_labels=100)


@pytest.mark.parametrize(("old", "new", "held"), [(0.6, 0.57, True), (0.6, 0.59, False), (None, 0.1, False)])
def test_a_fall_in_f1_is_a_doubt(old, new, held):
    assert doubts(old, new, [], LIMITS) == ["held-out micro-F1 fell from 0.600 to 0.570"] * held


@pytest.mark.parametrize(
    ("old", "new", "held"),
    [
        (Count(100, 1000), Count(400, 1000), True),
        (Count(0, 1000), Count(100, 1000), True),
        (Count(400, 1000), Count(100, 250), True),
        (Count(100, 1000), Count(400, 2000), False),  # its host has doubled
        (Count(0, 0), Count(400, 2000), False),
        (Count(10, 1000), Count(90, 1000), False),  # too few to matter
    ],
)
def test_a_count_jumps_when_it_changes_by_more_than_its_host_explains(old, new, held):
    assert bool(doubts(None, None, [("Zed", old, new)], LIMITS)) == held
