"""Fit the trees of the text pass, which are part of the starter."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from pnrelabel.models.article import Article
from pnrelabel.models.candidates import leaf_stand_in
from pnrelabel.models.card import Card
from pnrelabel.models.label import Label
from pnrelabel.models.leads.signals import TextSignals
from pnrelabel.models.leads.text_pass import BATCH
from pnrelabel.models.mesh.vocabulary import Vocabulary
from pnrelabel.models.screen.signals import Columns
from pnrelabel.models.screen.trees import Trees
from pnrelabel.models.vectors.learning import Corpus, learn_vectors
from pnrelabel.models.vectors.table import Vectors
from pnrelabel.models.weak.occurrences import OccurrenceFinder

FOLDS = 3
WITHOUT_ABSTRACT = 0.15  # of the articles, as letters and old citations are
SIGNALS_A_TREE = 0.5  # a larger share than the screen's trees see, since there are few


class Judged(NamedTuple):
    signals: Columns
    labels: NDArray[np.intp]
    gold: NDArray[np.bool_]


def fit_text_pass(vocabulary: Vocabulary, articles: Sequence[Article], years: Mapping[int, int], card: Card) -> Trees:
    """The articles are in random order, and `years` says when each was indexed.

    Vectors remember the headings that they have learnt from, and the text pass is for articles that they have never
    seen. So each fold of the articles gets its signals from a table that the other folds have taught.
    """
    labels = [leaf_stand_in(vocabulary, ui, card.recipe.candidates) for ui in card.labels["training"]]
    parts: list[Judged] = []
    for fold in range(FOLDS):
        vectors = _vectors(vocabulary, [a for n, a in enumerate(articles) if n % FOLDS != fold], card)
        parts += judged_pairs(vocabulary, vectors, labels, articles[fold::FOLDS], years)
    numbers, gold = np.concatenate([part.labels for part in parts]), np.concatenate([part.gold for part in parts])
    most = card.recipe.dataset.full_weight_articles or len(articles)
    weights = most / np.maximum(np.bincount(numbers, gold), most)
    signals = {name: np.concatenate([part.signals[name] for part in parts]) for name in parts[0].signals}
    return Trees.fit(signals, gold, weights[numbers], feature_fraction=SIGNALS_A_TREE)


def _vectors(vocabulary: Vocabulary, articles: Sequence[Article], card: Card) -> Vectors:
    by_pmid, screen = {article.pmid: article for article in articles}, card.recipe.screen
    hidden = {ui: vocabulary.parents(ui)[0] for role in ("training", "calibration", "test") for ui in card.labels[role]}
    corpus = Corpus(vocabulary, hidden, list(by_pmid), lambda pmids: [by_pmid[pmid] for pmid in pmids])
    return learn_vectors(corpus, screen.embedder, screen.epochs, 0, torch.device("cpu"), lambda _: None)


def judged_pairs(
    vocabulary: Vocabulary, vectors: Vectors, labels: list[Label], articles: Sequence[Article], years: Mapping[int, int]
) -> Iterator[Judged]:
    """The leads of the articles without their headings, where the article is no older than the stand-in."""
    signals, finder, draw = TextSignals(vocabulary, vectors, labels), OccurrenceFinder(vocabulary, {}), random.Random(0)
    uis, holders = {label.ui for label in labels}, {str(label.gold) for label in labels}
    first_years = np.array([vocabulary.holders[label.ui].established or 0 for label in labels])
    for start in range(0, len(articles), BATCH):
        batch = articles[start : start + BATCH]
        bare = [replace(a, headings=(), abstract=a.abstract * (draw.random() > WITHOUT_ABSTRACT)) for a in batch]
        named = [{ui: why for ui, why in finder.find(a, (), holders).items() if ui in uis} for a in bare]
        rows, numbers, columns = signals.pairs(bare, named)
        dated = np.array([years[article.pmid] for article in batch])[rows] >= first_years[numbers]
        gold = np.array([labels[n].gold in batch[row].headings for row, n in zip(rows, numbers, strict=True)], bool)
        yield Judged({name: column[dated] for name, column in columns.items()}, numbers[dated], gold[dated])
