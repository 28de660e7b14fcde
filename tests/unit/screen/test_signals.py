"""The signals of both passes, with the starter's vectors and trees on a few invented articles."""

import math
import os
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pnrelabel.models.article import Article
from pnrelabel.models.candidates import SAMPLE_SIZE, Candidates
from pnrelabel.models.label import concept_label, kin_of, stand_in
from pnrelabel.models.mesh.vocabulary import Concept, Descriptor, Term, Vocabulary
from pnrelabel.models.saved import starter
from pnrelabel.models.screen.bags import Reader
from pnrelabel.models.screen.family import Family
from pnrelabel.models.screen.profile import Profile
from pnrelabel.models.screen.screen import FamilyScreen, Reading, Screen


def descriptor(ui, name, number):
    return Descriptor(ui, name, (Concept(f"M{ui}", name, True, (Term(name),)),), (number,))


def under(host, *leaves):
    return replace(host, concepts=(*host.concepts, *(replace(leaf.preferred, preferred=False) for leaf in leaves)))


ROOT = Path(__file__).parents[3]
SCREEN = Screen.load(starter.FOLDER)
HOST, GOLD = descriptor("D1", "Fever", "C01"), descriptor("D2", "Marsh Fever", "C01.1")
SIBLING, OTHER = descriptor("D3", "Desert Fever", "C01.2"), descriptor("D4", "Mosquitoes", "B01")
VOCABULARY = Vocabulary([HOST, GOLD, SIBLING, OTHER])
LABEL = stand_in(VOCABULARY, "D2", ("D1",))
ARTICLES = [
    Article(1, "Marsh fever", "Mosquitoes bred in the reeds.", ("D2", "D4")),
    Article(2, "Marsh fever in anglers", "Mosquitoes bit them among reeds.", ("D1", "D2")),
    Article(3, "Chills after a trip", "Mosquitoes rose from the reeds.", ("D2", "D3", "D4")),
    Article(4, "Fever after surgery", "The wound was drained.", ("D1",)),
    Article(5, "Fever by the marshes", "A ward kept charts.", ("D1", "D999")),
    Article(6, "", "", ("D3",)),
]
HITS = {"MD2": {1: "term", 2: "term"}, "MD3": {6: "term"}}
ALL = list(range(6))


def reading(articles, vocabulary=VOCABULARY, hits=HITS):
    zeros = [0] * len(articles)
    candidates = Candidates(articles, zeros, zeros, np.array(zeros, bool), defaultdict(dict, hits))
    return Reading(Reader(vocabulary, SCREEN.vectors), candidates)


def signals(articles=ARTICLES, label=LABEL, vocabulary=VOCABULARY, hits=HITS, chances=None):
    """The articles are their own sample. `chances` replaces the first pass's."""
    read = reading(articles, vocabulary, hits)
    family = Family.of(kin_of(vocabulary, label), read.reader)
    passes, member = read.passes(family, list(range(len(articles)))), family.members.index(label.ui)
    first = passes.first_chances(SCREEN.first) if chances is None else np.array(chances, np.float32)
    return passes.second_signals(member, first, passes.profile(member, first).likely)


def screen(articles):
    read = reading(articles)
    return FamilyScreen(SCREEN, read, kin_of(VOCABULARY, LABEL))


(PROFILE,) = screen(ARTICLES).profiles([LABEL], ALL)
(CHANCES,) = screen(ARTICLES).probabilities([LABEL], [PROFILE], ALL)


@pytest.mark.parametrize("siblings", [(), ("D3",)])
def test_a_stand_in_has_the_signals_of_the_same_concept_under_its_host(siblings):
    label = replace(LABEL, siblings=siblings)
    demoted = Vocabulary([under(HOST, GOLD, SIBLING), OTHER] if siblings else [under(HOST, GOLD), SIBLING, OTHER])
    real = signals(list(map(label.hide_gold, ARTICLES)), concept_label(demoted, "MD2"), demoted)
    for name, column in signals(label=label).items():  # these articles still have the gold
        np.testing.assert_allclose(column, real[name], atol=1e-4, err_msg=name)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.integers(0, 5), unique=True))
def test_a_pair_does_not_depend_on_the_rest_of_its_chunk(rows):
    articles = [*(ARTICLES[row] for row in rows), Article(7, "Unheard-of words", "Quinine helped.", ("D1",))]
    (chances,) = screen(articles).probabilities([LABEL], [PROFILE], list(range(len(articles))))
    np.testing.assert_allclose(chances[:-1], CHANCES[rows], atol=1e-4)


def test_more_articles_than_one_block_each_get_their_own_probability():
    rows = np.random.default_rng(0).integers(0, 6, SAMPLE_SIZE + 3).tolist()
    np.testing.assert_allclose(screen(ARTICLES).probabilities([LABEL], [PROFILE], rows)[0], CHANCES[rows], atol=1e-4)


def test_the_starter_ranks_articles_that_name_the_label_above_one_on_something_else():
    assert min(CHANCES[:2]) > 0.5 > CHANCES[3]


def test_an_article_like_the_likely_ones_stands_out_without_a_word_of_the_label():
    found = signals(chances=[[1, 1, 0, 0, 0, 0]])
    assert found["term_stems"][2] == 0
    assert found["pull_by_words"][2] > 0 > found["pull_by_words"][3]


def test_a_lone_likely_article_is_not_its_own_evidence():
    assert signals(chances=[[1, 0, 0, 0, 0, 0]])["pull_by_words"][0] == pytest.approx(0, abs=1e-6)


def test_a_label_sees_the_hits_and_the_chances_of_its_siblings():
    found = signals(label=replace(LABEL, siblings=("D3",)), chances=[[0.5] * 6, [0, 0, 0, 0, 0.25, 1]])
    assert found["hit"].tolist() == [1, 1, 0, 0, 0, 0]
    assert found["rival_hits"].tolist() == [0, 0, 0, 0, 0, 1]
    assert found["chance_of_rivals"].tolist() == [0, 0, 0, 0, 0.25, 1]


def test_scattered_words_of_a_term_count_and_the_hosts_word_is_not_the_labels_own():
    found = signals()
    assert found["term_in_title"][4] == 1
    assert found["own_stems"][3:5].tolist() == [0, 1]


def test_a_term_that_has_only_the_hosts_words_counts_them_as_its_own():
    vocabulary = Vocabulary(
        [under(descriptor("D1", "Surveys and Questionnaires", "E01"), descriptor("D2", "Surveys", ""))]
    )
    found = signals(
        [Article(1, "A survey"), Article(2, "A questionnaire")], concept_label(vocabulary, "MD2"), vocabulary
    )
    assert found["own_stems"].tolist() == [1, 0]


def test_repeats_are_of_all_a_terms_words_or_of_any_of_its_own():
    found = signals([Article(1, "Marsh, marsh and marsh", "Fever, and more fever.")])
    assert [found[name][0] for name in ("term_repeats", "own_repeats", "host_repeats")] == [2, 3, 2]


def test_keywords_count_as_text():
    assert signals([Article(1, "A ward", keywords=("fever", "marsh"))])["term_words"][0] == 1


def test_a_descendant_counts_only_beside_the_host():
    assert signals()["descendant_headings"].tolist() == [0, 0, 1, 0, 0, 0]


@pytest.mark.parametrize("sample", [[ARTICLES[3]], [Article(9, "")], ARTICLES])
@pytest.mark.parametrize("name", ["Marsh Fever", "Fever", "(+)"])
@pytest.mark.parametrize("hit", [False, True])
def test_signals_are_finite_for_the_poorest_samples(sample, name, hit):
    vocabulary = Vocabulary([under(HOST, descriptor("D2", name, "")), OTHER])
    hits = {"MD2": {article.pmid: "term" for article in sample if hit}}
    assert np.isfinite(list(signals(sample, concept_label(vocabulary, "MD2"), vocabulary, hits).values())).all()


def test_a_stored_profile_gives_the_same_bits():
    (chances,) = screen(ARTICLES).probabilities([LABEL], [Profile.from_bytes(PROFILE.to_bytes())], ALL)
    np.testing.assert_array_equal(chances, CHANCES)


def test_profiles_from_other_samples_give_together_what_each_gives_alone():
    (other,) = screen(ARTICLES).profiles([LABEL], [1, 3])
    (alone,) = screen(ARTICLES).probabilities([LABEL], [other], ALL)
    assert not np.allclose(alone, CHANCES)
    np.testing.assert_array_equal(screen(ARTICLES).probabilities([LABEL] * 2, [other, PROFILE], ALL), [alone, CHANCES])


def test_another_process_stores_the_same_bytes():
    code = "import sys; from tests.unit.screen.test_signals import PROFILE; sys.stdout.buffer.write(PROFILE.to_bytes())"
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, cwd=ROOT) == PROFILE.to_bytes()


@pytest.mark.parametrize(
    ("term", "text", "word", "stem", "root"),
    [
        ("Nephritis", "nephritis", 1, 1, 1),
        ("Nephritis", "nephritic", 0, 1, 1),
        ("Nephritis", "nephron", 0, 0, 1),
        ("Nephritis", "nepal", 0, 0, 0),
        ("Marsh", "marshal", 0, 0, 1),
        ("Marrow", "marrowfat", 0, 1, 1),
        ("Rat", "rate", 0, 0, 0),
        ("Zzzzzz", "zzzz99", 0, 0, 1),
        ("лишайник", "лишайный", 0, 1, 1),
        ("лишайник", "жизнь", 0, 0, 0),
    ],
)
def test_a_stem_is_six_letters_and_a_root_is_four(term, text, word, stem, root):
    vocabulary = Vocabulary([under(HOST, descriptor("D2", term, ""))])
    found = signals([Article(1, "", text)], concept_label(vocabulary, "MD2"), vocabulary)
    assert [found[name][0] for name in ("term_words", "term_stems", "term_roots")] == [word, stem, root]


def test_a_rare_word_counts_for_more_of_its_term():
    marsh, fever = math.log(8 / 3.5), math.log(8 / 4.5)  # of the six articles, three have one and four the other
    assert signals()["term_words"][3] == pytest.approx(fever / (marsh + fever), abs=1e-4)


def test_other_headings_count_but_the_hosts_and_the_gold_do_not():
    assert (signals()["term_in_headings"] > 0).tolist() == [False, False, True, False, False, True]


def test_a_label_with_two_hosts_is_judged_within_each_also_from_a_stored_profile():
    of_other = [Article(7 + n, f"Mosquitoes in pond {n}", "Larvae were counted.", ("D4",)) for n in range(3)]
    read = reading([replace(a, headings=("D1",)) for a in ARTICLES] + of_other)

    def chances(hosts, rows):
        label = stand_in(VOCABULARY, "D2", hosts)
        family = FamilyScreen(SCREEN, read, kin_of(VOCABULARY, label))
        stored = Profile.from_bytes(family.profiles([label], rows)[0].to_bytes())
        return family.probabilities([label], [stored], rows)[0].tolist()

    apart = chances(("D1",), ALL) + chances(("D4",), [6, 7, 8])
    assert chances(("D1", "D4"), list(range(9))) == pytest.approx(apart)
