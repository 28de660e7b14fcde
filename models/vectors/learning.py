"""Make vectors from a corpus: choose the features, gather the examples, and train."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from transformers import AutoModel

from pnrelabel.models.article import Article
from pnrelabel.models.encoder.pretrained import load_pretrained
from pnrelabel.models.mesh.vocabulary import Vocabulary
from pnrelabel.models.vectors import training
from pnrelabel.models.vectors.features import Cutter, Features
from pnrelabel.models.vectors.table import Vectors, heading_rarity
from pnrelabel.models.weak.concept_occurrence import Matcher

WIDTH = 256
BATCH = 2000  # articles whose text is held at a time
BATCHES_FOR_FEATURES = 25
COMMON_MENTION = 0.01  # of the articles. "Patients" and "Methods" teach nothing
READING_SHARE = 0.2  # of the time


@dataclass(frozen=True)
class Corpus:
    vocabulary: Vocabulary
    # Descriptors that teach nothing, so that the vectors know as little of them as of a real concept. Each has
    # the heading that takes its place, if any.
    hidden: Mapping[str, str | None]
    pmids: Sequence[int]  # in random order
    load: Callable[[Collection[int]], Sequence[Article]]

    def batches(self) -> Iterable[Sequence[Article]]:
        return (self.load(self.pmids[start : start + BATCH]) for start in range(0, len(self.pmids), BATCH))

    def headings(self, article: Article) -> set[str]:
        visible = (self.hidden.get(ui, ui) for ui in article.headings)
        return {ui for ui in visible if ui and ui in self.vocabulary.descriptors and ui not in self.hidden}


def learn_vectors(
    corpus: Corpus,
    embedder: str | Path,
    epochs: int,
    seed: int,
    device: torch.device,
    progress: Callable[[float], None],
) -> Vectors:
    """They start from the embedder's vectors of its word pieces."""
    tokenizer, model, _ = load_pretrained(AutoModel, embedder)
    concepts = list(corpus.vocabulary.concepts.values())
    cutter = Cutter(tokenizer.backend_tokenizer.to_str())
    features = Features.choose(cutter, islice(corpus.batches(), BATCHES_FOR_FEATURES), concepts)
    pieces = model.get_input_embeddings().weight.detach()[features.pieces]
    start = training.starting_rows(pieces, len(features.keys), WIDTH)

    articles, headings, mentions = _read(corpus, features, lambda share: progress(READING_SHARE * share))
    size, heading_counts, mention_counts = articles.shape[0], headings.sum(axis=0), mentions.sum(axis=0)
    examples = training.Examples(
        _ragged(articles),
        _ragged(features.of_concepts(concepts)),
        _ragged(headings * _importance(heading_counts)),
        _ragged(mentions * _importance(mention_counts) * (mention_counts <= max(COMMON_MENTION * size, 100))),
        torch.from_numpy(heading_rarity(heading_counts, size)),
    )
    rows, from_headings = training.learn(
        start, examples, epochs, seed, device, lambda share: progress(READING_SHARE + (1 - READING_SHARE) * share)
    )
    holders = corpus.vocabulary.holders
    counts = {holders[concepts[n].ui].ui: int(heading_counts[n]) for n in np.flatnonzero(heading_counts)}
    return Vectors(features, rows, from_headings, counts, size)


def _read(corpus: Corpus, features: Features, progress: Callable[[float], None]) -> list[csr_array]:
    """A row for each article: of its features, of its headings, and of the concepts that it mentions.

    A mention counts whatever the article's headings are, so a concept also learns from articles outside its host.
    """
    vocabulary, tables = corpus.vocabulary, []
    numbers = {ui: number for number, ui in enumerate(vocabulary.concepts)}
    matcher = Matcher(vocabulary.concepts.values())

    def marks(each: list[Collection[str]]) -> csr_array:
        rows = np.arange(len(each)).repeat(list(map(len, each)))
        cells = rows, np.array([numbers[ui] for ui in chain.from_iterable(each)], np.int64)
        return csr_array((np.ones(len(rows), np.float32), cells), shape=(len(each), len(numbers)))

    for done, batch in enumerate(corpus.batches()):
        progress(done * BATCH / len(corpus.pmids))
        headings = marks([[vocabulary.descriptors[ui].preferred.ui for ui in corpus.headings(a)] for a in batch])
        tables.append((features.of_articles(batch), headings, marks([matcher.find(a.text) for a in batch])))
    return [vstack(parts, format="csr") for parts in zip(*tables, strict=True)]


def _importance(counts: NDArray[np.floating]) -> NDArray[np.floating]:
    """Rare concepts count for more, since those are what gets labelled."""
    return np.asarray((counts + 5) ** -0.5)


def _ragged(table: csr_array) -> training.Ragged:
    table = table.tocsr()
    table.eliminate_zeros()
    parts = table.indptr.astype(np.int64), table.indices, table.data.astype(np.float32, copy=False)
    return training.Ragged(*map(torch.from_numpy, parts))
