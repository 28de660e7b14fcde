import random
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from pnrelabel.models.article import Article
from pnrelabel.models.mesh.vocabulary import Concept, Vocabulary
from pnrelabel.models.saved import starter
from pnrelabel.models.vectors.learning import Corpus, learn_vectors
from pnrelabel.models.vectors.table import Vectors
from pnrelabel.models.vectors.training import Ragged
from tests.builders import concept, descriptor

# No article has a word of its heading's name, so only training can tie the two together.
TOPICS = {"D900002": "memory sleep", "D900003": "blood pressure", "D900004": "children school"}
VOCABULARY = Vocabulary(
    [
        descriptor(1, "Disease", "C01", narrower=(concept("M1", "Fever"),)),
        descriptor(2, "Dementia", "C01.2"),
        descriptor(3, "Stroke", "C01.3"),
        descriptor(4, "Asthma", "C01.4"),
    ]
)


def corpus(hidden):
    draw, articles = random.Random(0), {}
    for pmid in range(120):
        ui, words = list(TOPICS.items())[pmid % 3]
        mention = " Fever." if ui == "D900003" and pmid % 2 else ""
        noise = " ".join(draw.choices(["patients", "study", "trial", "years", "women"], k=4))
        articles[pmid] = Article(pmid, words, noise + mention, (ui,))
    return Corpus(VOCABULARY, hidden, list(articles), lambda pmids: [articles[pmid] for pmid in pmids])


def learn(tiny_bert, hidden):
    return learn_vectors(corpus(hidden), tiny_bert, 60, 0, torch.device("cpu"), lambda share: None)


@pytest.fixture(scope="module")
def vectors(tiny_bert):
    return learn(tiny_bert, {})


def cosines(vectors, *concepts):
    return vectors.of_concepts(concepts) @ vectors.of_articles([Article(1, words) for words in TOPICS.values()]).T


def test_each_heading_comes_nearest_to_the_words_of_its_articles(vectors):
    assert cosines(vectors, *(VOCABULARY.descriptors[ui].preferred for ui in TOPICS)).argmax(axis=1).tolist() == [
        0,
        1,
        2,
    ]


def test_a_concept_that_is_no_heading_learns_from_the_articles_that_mention_it(vectors):
    ((memory, blood, children),) = cosines(vectors, VOCABULARY.concepts["M1"])
    assert blood > max(memory, children) + 0.1


def test_a_hidden_descriptor_gives_its_articles_to_its_parent_or_to_nobody(tiny_bert):
    learnt = learn(tiny_bert, {"D900002": "D900001", "D900003": None})
    assert learnt.heading_counts == {"D900001": 40, "D900004": 40}


def test_the_same_seed_gives_the_same_table(tiny_bert, vectors):
    np.testing.assert_array_equal(learn(tiny_bert, {}).rows, vectors.rows)


def test_a_saved_table_gives_nearly_the_same_vectors(vectors, tmp_path):
    vectors.save(tmp_path)
    loaded, articles = Vectors.load(tmp_path), corpus({}).load(range(10))
    assert np.vecdot(loaded.of_articles(articles), vectors.of_articles(articles)).min() > 0.99
    assert (loaded.heading_counts, loaded.articles) == (dict.fromkeys(TOPICS, 40), 120)


@pytest.fixture(scope="module")
def real():
    return Vectors.load(starter.FOLDER)


def test_the_starter_knows_words_that_go_with_a_name(real):
    articles = [Article(1, "Insulin and glycaemic control"), Article(2, "Bronchodilators for wheezing")]
    names = [Concept("M1", "Diabetes Mellitus", True), Concept("M2", "Asthma", True)]
    assert (real.of_concepts(names) @ real.of_articles(articles).T).argmax(axis=1).tolist() == [0, 1]


TEXTS = st.lists(st.sampled_from(["blood", "pressure", "(fever),", "hydroxylase", "β", "[SEP]", "of", "."]), max_size=5)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(TEXTS.map(" ".join), TEXTS.map(" ".join)), min_size=1, max_size=4))
def test_an_articles_vector_does_not_depend_on_its_neighbours(real, texts):
    articles = [Article(1, title, abstract) for title, abstract in texts]
    np.testing.assert_allclose(real.of_articles(articles), [real.of_articles([a])[0] for a in articles], atol=1e-5)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.integers(0, 4), max_size=4), min_size=1, max_size=5), st.data())
def test_drawn_rows_of_a_ragged_table_sum_as_those_of_a_plain_one(rows, data):
    columns = torch.tensor([column for row in rows for column in row], dtype=torch.int32)
    table = Ragged(torch.tensor([0, *map(len, rows)]).cumsum(0), columns, torch.ones(len(columns)))
    drawn = data.draw(st.lists(st.integers(0, len(rows) - 1), min_size=1, max_size=6))
    expected = [[Counter(rows[row])[column] for column in range(5)] for row in drawn]
    assert table.take(torch.tensor(drawn)).times(torch.eye(5)).tolist() == expected
