import zlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pnrelabel.models.article import Article
from pnrelabel.models.bags import Reader
from pnrelabel.models.label import concept_label, stand_in
from pnrelabel.models.signals import named_signals, profile, signals
from pnrelabel.models.vocabulary import Concept, Descriptor, Term, Vocabulary


def descriptor(ui, name, number):
    return Descriptor(ui, name, (Concept(f"M{ui}", name, True, (Term(name),)),), (number,))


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


BAGS, READER = read(ARTICLES)
PROFILE = profile(LABEL, BAGS, FOUND, READER)


def test_a_stand_in_has_the_signals_of_the_same_concept_under_its_host():
    host = replace(HOST, concepts=(*HOST.concepts, replace(GOLD.preferred, preferred=False, relation="NRW")))
    demoted = Vocabulary([host, *OTHERS])
    bags, reader = read([LABEL.hide_gold(article) for article in ARTICLES], demoted)
    real = profile(concept_label(demoted, "MD2"), bags, FOUND, reader)
    np.testing.assert_allclose(signals(PROFILE, BAGS), signals(real, bags), atol=1e-4)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.integers(0, 5), max_size=6))
def test_a_pair_does_not_depend_on_the_rest_of_its_chunk(rows):
    stranger = Article(7, "Unheard-of words", "Quinine helped.", ("D1",))
    alone, _ = read([stranger, *(ARTICLES[row] for row in rows)])
    expected = signals(PROFILE, BAGS)[rows]
    np.testing.assert_allclose(signals(PROFILE, alone)[1:], expected, atol=1e-4)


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
        assert np.isfinite(signals(profile(label, bags, np.full(len(sample), hit), reader), BAGS)).all()


def test_no_articles_give_no_rows_and_no_profile():
    bags, reader = read([])
    assert signals(PROFILE, bags).shape == (0, signals(PROFILE, BAGS).shape[1])
    with pytest.raises(ValueError, match="at least one candidate"):
        profile(LABEL, bags, FOUND[:0], reader)
