from collections import Counter
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pnrelabel.models.article import Article
from pnrelabel.models.candidates import Scope, dataset_scope, dense_descendants
from pnrelabel.models.dataset.pairs import LabelPairs, split, undersample
from pnrelabel.models.dataset.selection import (
    Tally,
    assign_roles,
    by_category,
    choose_labels,
    hidden_from_vectors,
    select_labels,
)
from pnrelabel.models.label import stand_in
from pnrelabel.models.mesh.vocabulary import Vocabulary
from pnrelabel.models.recipe import RECIPES, CandidateRule, Selection, make_recipe
from tests.builders import concept, descriptor

PAPER = make_recipe("paper", {"dataset.as_of": 2005})
VOCABULARY = Vocabulary(
    [
        descriptor(1, "Parent", "C01", "V01"),
        descriptor(2, "Too new", "C01.2", established=2006),
        descriptor(3, "Two concepts", "C01.3", narrower=(concept("M1", "Second"),)),
        descriptor(4, "Publication type", "V01.4"),
        descriptor(5, "Check tag"),
        descriptor(6, "Too few misses", "C01.6"),
        descriptor(7, "Recall too low", "C01.7"),
        descriptor(8, "At the low end", "C01.8", established=2005),
        descriptor(9, "At the high end", "C01.9"),
    ]
)
TALLIES = {
    "D900006": Tally(gold=98, found=98, hits=49),
    "D900007": Tally(gold=100, found=39, hits=39),
    "D900008": Tally(gold=100, found=80, hits=40),
    "D900009": Tally(gold=125, found=75, hits=75),
}


def test_each_of_the_papers_conditions_removes_its_kind_and_both_ends_are_in():
    funnel, structural, _ = select_labels(VOCABULARY, TALLIES, PAPER.dataset)
    assert [row["descriptors"] for row in funnel.rows] == [9, 8, 7, 6, 5, 4, 3, 2]
    assert [d.name for d in funnel.members] == ["At the low end", "At the high end"]
    assert funnel.problem is None
    disease, everything = by_category(structural, TALLIES)
    assert tuple(disease.values())[:4] == ("C", 4, 0.75, 0.25)
    assert everything["recall"] == pytest.approx((0.5 + 0.39 + 0.4 + 0.6) / 4)


def test_when_no_label_is_left_the_condition_and_the_setting_are_named():
    funnel, *_ = select_labels(VOCABULARY, {}, PAPER.dataset)
    assert '"at least 50 false negatives" removed the last 4' in funnel.problem
    assert "dataset.min_misses" in funnel.problem
    assert "2004-01-01 to 2005-11-30" in funnel.problem


def test_the_default_recipe_wants_labels_of_every_share_and_can_be_kept_to_rare_ones():
    tallies = {"D900001": Tally(gold=20), "D900008": Tally(gold=10), "D900009": Tally(gold=500)}

    def names(**changes):
        selection = Selection(family_share=0, **changes)
        return [d.name for d in select_labels(VOCABULARY, tallies, selection, {"D900002"}).funnel.members]

    assert names() == ["Too few misses", "Recall too low", "At the low end", "At the high end"]
    assert names(max_share=1 / 3) == names()[:-1]


def test_a_whole_family_stands_in_at_once_and_teaches_the_vectors_nothing():
    recipe = make_recipe("default", {"dataset.family_share": 1, "dataset.as_of": 2005})
    labels = choose_labels(VOCABULARY, TALLIES, recipe, {"D900006"}, mesh_year=2020, articles=0).roles
    assert {label.hidden for label in labels} == {("D900007", "D900008", "D900009")}
    assert {label.hide_gold(Article(1, "", "", ("D900007", "D900009"))).headings for label in labels} == {("D900001",)}
    hidden = hidden_from_vectors(VOCABULARY, labels, recipe.dataset, {"D900006"})
    assert hidden == {f"D90000{n}": "D900001" for n in (2, 6, 7, 8, 9)}  # too new, excluded, and the three


def test_the_papers_window_ends_in_november():
    assert dataset_scope(PAPER.dataset) == Scope(True, date(2004, 1, 1), date(2005, 11, 30))
    assert dataset_scope(RECIPES["paper"].dataset) == Scope(gold=True)


def test_held_out_labels_follow_the_shares_and_the_caps():
    uis = [f"D{n}" for n in range(511)]
    roles = assign_roles(uis, PAPER.dataset)
    assert Counter(roles.values()) == {"test": 51, "calibration": 18, "training": 442}
    assert roles == assign_roles(uis[::-1], PAPER.dataset)


def test_the_split_is_60_20_20_and_each_pair_is_in_one_part():
    pairs = LabelPairs(stand_in(VOCABULARY, "D900008", ("D900001",)), np.arange(20_000), None, None, {})
    parts = split(pairs, PAPER.train, seed=10)
    assert [len(part) / 20_000 for part in parts] == pytest.approx([0.6, 0.2, 0.2], abs=0.01)
    assert sorted(np.concatenate(parts)) == list(range(20_000))


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 5), st.integers(0, 80))
def test_undersampling_keeps_every_miss_and_at_most_ten_others_for_each(positives, negatives):
    missed = np.array([False] * negatives + [True] * positives, dtype=bool)
    pairs = LabelPairs(None, np.arange(len(missed)), missed, np.zeros_like(missed), {})
    kept = undersample(pairs, PAPER, np.random.default_rng(0)).pmids
    assert len(set(kept)) == len(kept)
    assert (missed[kept].sum(), (~missed[kept]).sum()) == (positives, min(negatives, 10 * positives))


def test_a_stand_in_sees_its_host_in_place_of_its_own_heading():
    label = stand_in(VOCABULARY, "D900008", ("D900001",))
    with_gold, without = Article(1, "", "", ("D900008", "D900005")), Article(1, "", "", ("D900001", "D900005"))
    assert label.hide_gold(with_gold) == label.hide_gold(without) == without


def test_a_descendant_joins_the_candidates_where_the_concept_is_about_as_dense():
    articles, hits = {"host": 100, "dense": 30, "thin": 31, "few": 2}, {"host": 20, "dense": 3, "thin": 3, "few": 2}
    assert dense_descendants("host", articles, hits, CandidateRule()) == {"dense"}
