import pytest

from pnrelabel.models.quality import holding
from pnrelabel.models.quality.holding import Compared, Count, Limits

LIMITS = Limits(f1_drop=0.02, jump_factor=3, jump_labels=100)


def zed(old, new, **how):
    return Compared("M1", "Zed", Count(*old), Count(*new), **how)


@pytest.mark.parametrize(("new", "held"), [(0.57, True), (0.59, False)])
def test_a_fall_in_f1_is_a_doubt(new, held):
    assert holding.of_quality(0.6, new, LIMITS) == ["held-out micro-F1 fell from 0.600 to 0.570"] * held


@pytest.mark.parametrize(
    ("old", "new", "held"),
    [
        ((100, 1000), (400, 1000), True),
        ((0, 1000), (100, 1000), True),
        ((400, 1000), (100, 250), True),
        ((100, 1000), (400, 2000), False),  # its host has doubled
        ((0, 0), (400, 2000), False),
        ((10, 1000), (90, 1000), False),  # too few to matter
    ],
)
def test_a_count_jumps_when_it_changes_by_more_than_its_host_explains(old, new, held):
    assert bool(holding.of_counts([zed(old, new, watched=True)], LIMITS)) == held


def test_a_change_of_method_explains_lost_labels_but_not_lost_articles():
    assert holding.of_counts([zed((400, 1000), (10, 1000), asked=True)], LIMITS) == []
    assert holding.of_counts([zed((400, 1000), (10, 900), asked=True)], LIMITS) == [
        "Zed (M1) went from 400 to 10 articles"
    ]


def test_small_losses_add_up_and_gains_elsewhere_do_not_hide_them():
    losing, gaining = [zed((50, 100), (40, 100))] * 10, [zed((50, 100), (70, 100))] * 10
    assert holding.of_counts(losing + gaining, LIMITS) == ["100 of 1,000 labels would be lost"]
    assert holding.of_counts(losing + gaining * 4, LIMITS) == []


@pytest.mark.parametrize(("left", "descriptors", "held"), [(5, 1000, False), (5, 800, True), (0, 1000, True)])
def test_concepts_may_vanish_with_a_whole_mesh_only(left, descriptors, held):
    assert bool(holding.of_mesh([zed((2, 10), (0, 0))], left, (1000, descriptors))) == held
