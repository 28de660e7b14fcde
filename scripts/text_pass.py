"""Fit the trees of the text pass, which are part of the starter."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch

from pnrelabel.models.article import Article
from pnrelabel.models.candidates import leaf_stand_in
from pnrelabel.models.card import Card
from pnrelabel.models.leads.signals import TextSignals
from pnrelabel.models.leads.text_pass import BATCH
from pnrelabel.models.mesh.vocabulary import Vocabulary
from pnrelabel.models.screen.trees import Trees
from pnrelabel.models.vectors.learning import Corpus, learn_vectors
from pnrelabel.models.weak.occurrences import OccurrenceFinder

WITHOUT_ABSTRACT = 0.15  # of the articles, as letters and old citations are


def fit_text_pass(vocabulary: Vocabulary, articles: Sequence[Article], years: Mapping[int, int], card: Card) -> Trees:
    """The articles are in random order, and `years` says when each was indexed.

    Vectors remember the headings that they have learnt from, and the text pass is for articles that they have never
    seen. So one half of the articles teaches a table of its own, and the other half gives the pairs.
    """
    recipe, draw = card.recipe, random.Random(0)
    first, second = {article.pmid: article for article in articles[::2]}, articles[1::2]
    stand_ins = (ui for role in ("training", "calibration", "test") for ui in card.labels[role])
    hidden = {ui: vocabulary.parents(ui)[0] for ui in stand_ins}
    corpus = Corpus(vocabulary, hidden, list(first), lambda pmids: [first[pmid] for pmid in pmids])
    vectors = learn_vectors(
        corpus, recipe.screen.embedder, recipe.screen.epochs, 0, torch.device("cpu"), lambda _: None
    )

    labels = [leaf_stand_in(vocabulary, ui, recipe.candidates) for ui in card.labels["training"]]
    signals, finder = TextSignals(vocabulary, vectors, labels), OccurrenceFinder(vocabulary, {})
    uis, holders = {label.ui for label in labels}, set(card.labels["training"])
    first_years = np.array([vocabulary.holders[label.ui].established or 0 for label in labels])
    tables, golds, numbers = [], [], []
    for start in range(0, len(second), BATCH):
        batch = second[start : start + BATCH]
        bare = [replace(a, headings=(), abstract=a.abstract * (draw.random() > WITHOUT_ABSTRACT)) for a in batch]
        named = [{ui: why for ui, why in finder.find(a, (), holders).items() if ui in uis} for a in bare]
        pairs = signals.pairs(bare, named)
        dated = np.array([years[article.pmid] for article in batch])[pairs.rows] >= first_years[pairs.labels]
        tables.append({name: column[dated] for name, column in pairs.signals.items()})
        numbers += pairs.labels[dated].tolist()
        golds += [labels[n].gold in batch[row].headings for row, n in zip(*np.array(pairs[:2])[:, dated], strict=True)]

    most = recipe.dataset.full_weight_articles or len(second)
    weights = most / np.maximum(np.bincount(numbers, golds), most)
    table = {name: np.concatenate([each[name] for each in tables]) for name in tables[0]}
    return Trees.fit(table, np.array(golds), weights[numbers])
