"""The signals of the text pass. They depend on one article's text and one label, and on no other article."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.article import Article
from pnrelabel.models.label import Label
from pnrelabel.models.mesh.vocabulary import Concept, Vocabulary
from pnrelabel.models.screen.decision import Reals
from pnrelabel.models.screen.signals import Columns
from pnrelabel.models.screen.terms import STEM, WORD
from pnrelabel.models.text.keys import name_keys
from pnrelabel.models.vectors.table import Vectors, unit

NEAR = 0.35  # the cosine from which a label that the article does not name is looked at
PLACES = 1, 5, 20, 100  # among the headings nearest to the article. A label is compared with those at these places
FEWEST_ARTICLES = 3  # of a heading that is among them

Wording = frozenset[int]


class Pairs(NamedTuple):
    rows: NDArray[np.intp]  # of the articles
    labels: NDArray[np.intp]
    signals: Columns


class Wordings(NamedTuple):
    """Each is a set of keys: of stems, or for `words` of whole words."""

    term: Collection[Wording]
    own: Collection[Wording]  # the terms without the host's words
    name: Collection[Wording]
    host: Collection[Wording]
    words: Collection[Wording]


class TextSignals:
    def __init__(self, vocabulary: Vocabulary, vectors: Vectors, labels: Sequence[Label]) -> None:
        self._vectors, self._numbers = vectors, {label.ui: number for number, label in enumerate(labels)}
        hosts = [vocabulary.descriptors[label.hosts[0]] for label in labels]
        self._of_labels = vectors.of_concepts([label.concept for label in labels])
        counts = vectors.heading_counts
        usual = [ui for ui in vocabulary.descriptors if counts.get(ui, 0) >= FEWEST_ARTICLES]
        rows = {ui: row for row, ui in enumerate(dict.fromkeys([*usual, *(host.ui for host in hosts)]))}
        of_descriptors = vectors.of_concepts([vocabulary.descriptors[ui].preferred for ui in rows])
        self._of_hosts = of_descriptors[[rows[host.ui] for host in hosts]]
        self._of_headings = of_descriptors[: len(usual)] if usual else np.zeros_like(self._of_hosts[:1])
        self._wordings = cache(lambda number: _wordings(labels[number].concept, hosts[number].preferred))

        rarity = self._rarities([label.name for label in labels])
        host_share = np.array([log((counts.get(host.ui, 0) + 1) / vectors.articles) for host in hosts])
        self._constants: Columns = {
            "host_share": host_share,
            "host_category": np.array([ord(min(host.categories, default="?")) for host in hosts], np.float32),
            "host_cosine": np.vecdot(self._of_labels, self._of_hosts),
            "name_rarity": rarity,
            "name_words": np.array([label.name.count(" ") + 1 for label in labels], np.float32),
            "host_over_name": host_share + rarity,  # low where a common word names a part of a rare host
        }

    def pairs(self, articles: Sequence[Article], named: Sequence[Mapping[str, str]]) -> Pairs:
        """Each article with the labels that it names, for these reasons. Without headings, also with those near it."""
        only_titles = [replace(article, abstract="", keywords=()) for article in articles]
        texts, titles = np.split(self._vectors.of_articles([*articles, *only_titles]), 2)
        bars = self._bars(texts)
        wanted = np.zeros((len(articles), len(self._numbers)), bool)
        bare = np.array([not article.headings for article in articles])
        wanted[bare] = texts[bare] @ self._of_labels.T > np.maximum(NEAR, bars[bare, -1:])
        for row, reasons in enumerate(named):
            wanted[row, [self._numbers[ui] for ui in reasons]] = True
        rows, labels = wanted.nonzero()

        text, title, label, host = texts[rows], titles[rows], self._of_labels[labels], self._of_hosts[labels]
        signals = {name: column[labels] for name, column in self._constants.items()}
        cosine, to_host = np.vecdot(text, label), np.vecdot(text, host)
        signals |= {
            "cosine": cosine,
            "to_host": to_host,
            "over_host": cosine - to_host,
            "apart": np.vecdot(text, unit(label - signals["host_cosine"][:, None] * host)),
            "title_cosine": np.vecdot(title, label),
            "title_to_host": np.vecdot(title, host),
            "host_over_others": to_host - bars[rows, 1],
            **{f"over_place_{place}": cosine - bars[rows, n] for n, place in enumerate(PLACES)},
        }
        return Pairs(rows, labels, signals | self._of_words(articles, named, rows.tolist(), labels.tolist()))

    def _bars(self, texts: NDArray[np.float32]) -> NDArray[np.float32]:
        """[articles, PLACES]"""
        cosines = np.sort(texts @ self._of_headings.T, axis=1)
        return cosines.take([max(0, cosines.shape[1] - place) for place in PLACES], axis=1)

    def _of_words(
        self, articles: Sequence[Article], named: Sequence[Mapping[str, str]], rows: list[int], labels: list[int]
    ) -> Columns:
        keys = cache(lambda row: (_keys(_whole(articles[row])), _keys(articles[row].title)))
        reasons = [{self._numbers[ui]: reason for ui, reason in each.items()} for each in named]

        def of_pair(row: int, label: int) -> list[float]:
            shares = [_share(wordings, present) for wordings in self._wordings(label) for present in keys(row)]
            return [len(keys(row)[0]), *shares, *_of_mention(articles[row], reasons[row].get(label))]

        shares = (f"{kind}_in_{place}" for kind in Wordings._fields for place in ("text", "title"))
        names = ("article_keys", *shares, *OF_MENTION)
        table = np.array(list(map(of_pair, rows, labels)), np.float32).reshape(-1, len(names))
        matched = [reasons[row].get(label, "").partition(": ")[2] for row, label in zip(rows, labels, strict=True)]
        return dict(zip(names, table.T, strict=True)) | {"hit_rarity": self._rarities(matched)}

    def _rarities(self, phrases: Sequence[str]) -> Reals:
        """Of each one's rarest word or pair of words."""
        features = self._vectors.features
        table = features.of_concepts([Concept("", phrase, False) for phrase in phrases])
        table.data = features.rarities[table.indices]
        return np.asarray(table.max(axis=1).toarray()) if phrases else np.zeros(0)


OF_MENTION = "hit", "hit_place", "hit_in_title", "hit_letters", "hit_in_capitals", "hit_repeats"


def _of_mention(article: Article, reason: str | None) -> tuple[float, ...]:
    if reason is None:
        return 0, -1, 0, 0, 0, 0
    words, text = reason.partition(": ")[2], _whole(article)
    place, repeats = text.find(words), text.lower().count(words.lower())
    return 1, place / (len(article.text) + 1), 0 <= place < len(article.title), len(words), words.isupper(), repeats


def _whole(article: Article) -> str:
    return " ".join([article.text, *article.keywords])


def _keys(text: str) -> frozenset[int]:
    """Of its words and of their stems."""
    return frozenset(key for word, stem, _ in name_keys(text) for key in (word, stem))


def _wordings(concept: Concept, host: Concept) -> Wordings:
    def of(texts: Iterable[str], form: int) -> set[Wording]:
        return {frozenset(keys[form] for keys in name_keys(text)) for text in texts}

    texts, host_texts = ([c.name, *(term.text for term in c.terms)] for c in (concept, host))
    terms, hosts = of(texts, STEM), of(host_texts, STEM)
    own = {term.difference(*hosts) or term for term in terms}
    return Wordings(terms, own, of([concept.name], STEM), hosts, of(texts, WORD))


def _share(wordings: Iterable[Wording], present: frozenset[int]) -> float:
    """The largest share of one wording."""
    return max(len(wording & present) / (len(wording) or 1) for wording in wordings)
