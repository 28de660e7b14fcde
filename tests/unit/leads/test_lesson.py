"""What answers on some articles say about the others."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from pnrelabel.models.screen.lesson import Described, Lesson
from pnrelabel.workers.runtime.tuning import one_blas_thread

ARTICLES, WORDS = 40, 30


def invented(seed):
    """Articles, and answers that follow some of their words as well as the screen's logit."""
    rng = np.random.default_rng(seed)
    words = rng.random((ARTICLES, WORDS)) * (rng.random((ARTICLES, WORDS)) < 0.3)
    words *= 2 / np.linalg.norm(words, axis=1, keepdims=True)
    logits = rng.normal(-1, 2, ARTICLES)
    answers = logits + (words - words.mean(axis=0)) @ rng.normal(0, 1, WORDS) > rng.logistic(size=ARTICLES)
    traits = np.column_stack([np.ones(ARTICLES), 0.3 * logits])
    return Described(csr_array(words), words.mean(axis=0), traits, logits), answers


def some(articles, rows):
    return Described(articles.content[rows], articles.usual, articles.traits[rows], articles.logits[rows])


@one_blas_thread()
def learnt(articles, answers, surplus=0.0):
    return Lesson.learn(articles, answers, np.zeros(len(answers), bool), np.full(len(answers), surplus))


def test_without_a_screen_it_is_a_logistic_regression_with_a_standard_normal_prior():
    articles, answers = invented(0)
    articles = articles._replace(logits=np.zeros(ARTICLES))
    table = np.hstack([articles.content.toarray() - articles.usual, articles.traits])
    expected = LogisticRegression(fit_intercept=False, tol=1e-9).fit(table, answers).decision_function(table)
    assert learnt(articles, answers).shifts(articles) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_an_articles_left_out_shift_is_what_a_lesson_without_it_gives(seed):
    articles, answers = invented(seed)
    others = [np.delete(np.arange(ARTICLES), row) for row in range(ARTICLES)]
    refitted = [learnt(some(articles, rows), answers[rows]).shifts(articles)[row] for row, rows in enumerate(others)]
    lesson = learnt(articles, answers)
    assert np.abs(lesson.left_out - refitted).mean() < 0.05 < 0.3 < np.abs(lesson.shifts(articles) - refitted).mean()
    assert lesson.left_out == pytest.approx(refitted, abs=0.3)


def test_right_articles_that_were_drawn_more_often_do_not_raise_the_others():
    def shift(right, surplus):
        count = right + 90
        alike = Described(csr_array((count, 1)), np.zeros(1), np.ones((count, 1)), np.full(count, np.log(1 / 9)))
        return learnt(alike, np.arange(count) < right, surplus).shifts(alike)[0]

    assert shift(50, np.log(5)) == pytest.approx(0, abs=1e-3)
    assert shift(50, 0) > 1
