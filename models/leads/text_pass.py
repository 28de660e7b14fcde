"""The text pass: the probability of a label from an article's text alone."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from pnrelabel.models.article import Article
from pnrelabel.models.label import Label
from pnrelabel.models.leads.lead import Lead
from pnrelabel.models.leads.signals import TextSignals
from pnrelabel.models.mesh.vocabulary import Vocabulary
from pnrelabel.models.saved import starter
from pnrelabel.models.screen.named_only import named_only
from pnrelabel.models.screen.trees import Trees
from pnrelabel.models.vectors.table import Vectors

FILE = "text-pass.txt.gz"
BATCH = 256  # articles, each of which has a cosine to every label


@cache
def _trees() -> Trees:
    """Every model uses the starter's, with its own vectors. They know no word, label or article."""
    return Trees.load(starter.FOLDER / FILE)


class TextPass:
    def __init__(self, vocabulary: Vocabulary, vectors: Vectors, labels: Sequence[Label]) -> None:
        self._signals, self._labels = TextSignals(vocabulary, vectors, labels), labels
        self._named_only = cache(lambda number: named_only(labels[number], vocabulary))

    def leads(self, articles: Sequence[Article], named: Sequence[Mapping[str, str]]) -> Iterator[Lead]:
        """`named` has, for each article, the labels that it names and the reasons."""
        for start in range(0, len(articles), BATCH):
            rows, labels, signals = self._signals.pairs(articles[start : start + BATCH], named[start : start + BATCH])
            chances = _trees().probabilities(signals).tolist()
            for row, number, chance in zip((rows + start).tolist(), labels.tolist(), chances, strict=True):
                reason = named[row].get(ui := self._labels[number].ui)
                if reason or not self._named_only(number):
                    yield Lead(ui, articles[row].pmid, reason, chance)
