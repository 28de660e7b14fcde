import math
import os
import subprocess
import sys
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pnrelabel.models.article import Article
from pnrelabel.models.label import concept_label, stand_in
from pnrelabel.models.mesh.vocabulary import Concept, Descriptor, Term, Vocabulary
from pnrelabel.models.screen.bags import Reader
from pnrelabel.models.screen.signals import BLOCK, NAMES, Profile, profiles, signals


def descriptor(ui, name, number):
    return Descriptor(ui, name, (Concept(f"M{ui}", name, True, (Term(name),)),), (number,))


ROOT = Path(__file__).parents[3]
HOST = descriptor("D1", "Fever", "C01")
GOLD = descriptor("D2", "Marsh Fever", "C01.1")
OTHERS = [descriptor("D3", "Desert Fever", "C01.2"), descriptor("D4", "Mosquitoes", "B01")]
VOCABULARY = Vocabulary([HOST, GOLD, *OTHERS])
LABEL = stand_in(VOCABULARY, "D2", ("D1",))
ARTICLES = [
    Article(1, "Marsh fever", "Mosquitoes bred in the reeds.", ("D2", "D4")),
    Article(2, "Marsh fever in anglers", "Mosquitoes bit them among reeds.", ("D1", "D2")),
    Article(3, "Chills after a trip", "Mosquitoes rose from the reeds.", ("D2", "D3", "D4")),
    Article(4, "Fever after surgery", "The wound was drained.", ("D1",)),
    Article(5, "Fever by the marshes", "A ward kept charts.", ("D1", "D999")),
    Article(6, "", "", ("D3",)),
]
FOUND = np.array([True, True, False, False, False, False])


def embed(texts):
    vectors = np.full((len(texts), 32), 0.01)
    for row, text in enumerate(texts):
        for word in text.lower().split():
            vectors[row, zlib.crc32(word.encode()) % 32] += 1
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def read(articles, vocabulary=VOCABULARY):
    reader = Reader(vocabulary, embed)
    return reader.read(articles, embed([article.text for article in articles])), reader


def profile(label, sample, found, reader):
    return profiles([label], sample, [found], reader)[0]


def table(profile, bags):
    return signals([profile], bags)[0]


def named_signals(profile, bags):
    return dict(zip(NAMES, table(profile, bags).T, strict=True))


BAGS, READER = read(ARTICLES)
PROFILE = profile(LABEL, BAGS, FOUND, READER)


def test_a_stand_in_has_the_signals_of_the_same_concept_under_its_host():
    host = replace(HOST, concepts=(*HOST.concepts, replace(GOLD.preferred, preferred=False, relation="NRW")))
    demoted = Vocabulary([host, *OTHERS])
    bags, reader = read([LABEL.hide_gold(article) for article in ARTICLES], demoted)
    real = profile(concept_label(demoted, "MD2"), bags, FOUND, reader)
    np.testing.assert_allclose(table(PROFILE, BAGS), table(real, bags), atol=1e-4)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.integers(0, 5), max_size=6))
def test_a_pair_does_not_depend_on_the_rest_of_its_chunk(rows):
    stranger = Article(7, "Unheard-of words", "Quinine helped.", ("D1",))
    alone, _ = read([stranger, *(ARTICLES[row] for row in rows)])
    expected = table(PROFILE, BAGS)[rows]
    np.testing.assert_allclose(table(PROFILE, alone)[1:], expected, atol=1e-4)


def test_an_article_like_the_co_hits_stands_out_without_a_word_of_the_label():
    named = named_signals(PROFILE, BAGS)
    assert named["term_stems"][2] == 0
    assert named["text_like_hits"][2] > 0 > named["text_like_hits"][3]


def test_scattered_words_of_a_term_count_and_the_hosts_word_is_not_the_labels_own():
    named = named_signals(PROFILE, BAGS)
    assert named["term_in_title"][4] == pytest.approx(1)
    assert named["own_stems"][3:5].tolist() == [0, 1]


def test_a_descendant_counts_only_beside_the_host():
    assert named_signals(PROFILE, BAGS)["descendant_headings"].tolist() == [0, 0, 1, 0, 0, 0]


def test_a_lone_co_hit_is_not_its_own_evidence():
    lone = profile(LABEL, BAGS, np.arange(6) == 0, READER)
    assert named_signals(lone, BAGS)["text_like_hits"][0] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("sample", [[ARTICLES[3]], [Article(9, "")], ARTICLES])
@pytest.mark.parametrize("hit", [False, True])
def test_signals_are_finite_for_the_poorest_samples(sample, hit):
    bags, reader = read(sample)
    wordless = replace(LABEL, concept=Concept("M9", "(+)", preferred=False))
    for label in (LABEL, wordless):
        assert np.isfinite(table(profile(label, bags, np.full(len(sample), hit), reader), BAGS)).all()


def test_no_articles_give_no_rows_and_no_profile():
    bags, reader = read([])
    assert table(PROFILE, bags).shape == (0, table(PROFILE, BAGS).shape[1])
    with pytest.raises(ValueError, match="at least one candidate"):
        profile(LABEL, bags, FOUND[:0], reader)


def test_labels_with_other_gold_cannot_be_profiled_together():
    with pytest.raises(ValueError, match="same hosts and the same gold"):
        profiles([LABEL, stand_in(VOCABULARY, "D3", ("D1",))], BAGS, [FOUND, FOUND], READER)


def test_taken_rows_have_their_own_signals_however_many_they_are():
    rows = np.random.default_rng(0).integers(0, 6, BLOCK + 3)
    np.testing.assert_allclose(table(PROFILE, BAGS.take(rows)), table(PROFILE, BAGS)[rows], atol=1e-4)


def test_profiles_give_together_what_each_gives_alone():
    renamed = replace(LABEL, concept=OTHERS[1].preferred, name="Mosquitoes")
    together = profiles([LABEL, renamed], BAGS, [FOUND, ~FOUND], READER)
    others = [
        profile(LABEL, BAGS.take(np.array([4, 1])), FOUND[1:3], READER),
        profile(stand_in(VOCABULARY, "D3", ("D1",)), BAGS, FOUND, READER),
    ]
    alone = [PROFILE, profile(renamed, BAGS, ~FOUND, READER), *others]
    np.testing.assert_array_equal(signals([*together, *others], BAGS), [table(each, BAGS) for each in alone])


def test_a_stored_profile_gives_the_same_bits_to_another_reader():
    reader = Reader(VOCABULARY, embed)
    reader.read(ARTICLES[5:], BAGS.vectors[5:])
    bags = reader.read(ARTICLES, BAGS.vectors)
    np.testing.assert_array_equal(table(Profile.from_bytes(PROFILE.to_bytes()), bags), table(PROFILE, BAGS))


def test_another_process_stores_the_same_bytes():
    code = "import sys; from tests.unit.method.test_signals import PROFILE; sys.stdout.buffer.write(PROFILE.to_bytes())"
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, cwd=ROOT) == PROFILE.to_bytes()


def test_learnt_names_are_not_fetched_again():
    calls = []
    reader = Reader(VOCABULARY, lambda names: calls.append(names) or embed(names))
    reader.learn_names([LABEL])
    bags = reader.read(ARTICLES, BAGS.vectors)
    profile(LABEL, bags, FOUND, reader)
    assert calls == [["Desert Fever", "Fever", "Marsh Fever"], ["Mosquitoes"]]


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
    bags, reader = read([Article(1, "", text)])
    label = replace(LABEL, concept=Concept("M9", term, preferred=False))
    named = named_signals(profile(label, bags, FOUND[:1], reader), bags)
    assert [named[name][0] for name in ("term_words", "term_stems", "term_roots")] == [word, stem, root]


def test_a_rare_word_counts_for_more_of_its_term():
    marsh, fever = math.log(8 / 3.5), math.log(8 / 4.5)  # of the six articles, three have one and four the other
    assert named_signals(PROFILE, BAGS)["term_words"][3] == pytest.approx(fever / (marsh + fever))


def test_other_headings_count_but_the_hosts_and_the_gold_do_not():
    named = named_signals(PROFILE, BAGS)
    assert (named["term_in_headings"] > 0).tolist() == [False, False, True, False, False, True]
    assert named["has_host"].tolist() == [1, 1, 1, 1, 1, 0]
