"""How much of a concept's terms an article has, in any order and with any words between."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from pnrelabel.models.mesh.vocabulary import Concept
from pnrelabel.models.screen.likeness import Spaces
from pnrelabel.models.screen.postings import Floats, Integers, Postings
from pnrelabel.models.text.keys import ENDING_BITS, IN_HEADINGS, IN_TITLE, WHOLE_ROOT, Keys, name_keys, places

WORD, STEM, ROOT = range(3)
IN_TEXT = 0
Wordings = Sequence[Sequence[Keys]]


class Search(NamedTuple):
    wordings: str  # one of the keys of `_wordings`
    form: int = STEM
    where: int = IN_TEXT
    weighted: bool = False  # whether words that are rare among the host's articles count for more


# Each gives the largest share of one wording that an article has.
SHARES = {
    "term_words": Search("terms", WORD, weighted=True),
    "term_stems": Search("terms", weighted=True),
    "term_roots": Search("terms", ROOT, weighted=True),
    "term_in_title": Search("terms", where=IN_TITLE, weighted=True),
    "term_in_headings": Search("terms", where=IN_HEADINGS, weighted=True),
    "name_stems": Search("name", weighted=True),
    "own_words": Search("own", WORD),
    "own_stems": Search("own"),
    "own_in_title": Search("own", where=IN_TITLE),
    "own_in_headings": Search("own", where=IN_HEADINGS),
    "host_stems": Search("host"),
    "host_in_title": Search("host", where=IN_TITLE),
    "host_own_stems": Search("host's own"),
}
# Each gives how often an article has all the words of one wording, or any one of them.
REPEATS = {
    "term_repeats": ("term_stems", np.minimum),
    "host_repeats": ("host_stems", np.minimum),
    "own_repeats": ("own_stems", np.maximum),
}
NAMES = (*SHARES, *REPEATS)


def _distinct(wordings: Iterable[Iterable[Keys]]) -> Wordings:
    return sorted({tuple(sorted(set(wording))) for wording in wordings})


def _wordings(concept: Concept, host: Concept) -> dict[str, Wordings]:
    """A concept's own words are those that the host's terms lack, and the other way round."""
    terms, hosts = (_distinct(map(name_keys, (c.name, *(term.text for term in c.terms)))) for c in (concept, host))

    def without(wordings: Wordings, others: Wordings) -> Wordings:
        stems = {word[STEM] for word in chain(*others)}
        return _distinct([word for word in wording if word[STEM] not in stems] for wording in wordings)

    return {
        "terms": terms,
        "name": _distinct([name_keys(concept.name)]),
        # Every word of "Opioids" is also in "Analgesics, Opioid". Such a term must not look as if it were never used.
        "own": _distinct(without([term], hosts)[0] or term for term in terms),
        "host": hosts,
        "host's own": without(hosts, terms),
    }


class Terms:
    """All the searches for one concept, made in one pass over the articles."""

    def __init__(self, concept: Concept, host: Concept) -> None:
        wordings = _wordings(concept, host)
        self.name_words, self.own_words = len(wordings["name"][0]), min(map(len, wordings["own"]))
        keys: dict[int, int] = {}
        cells: list[int] = []  # for each word of each wording of each search
        starts, count = [], 0
        for search in SHARES.values():
            starts.append(count)
            for wording in wordings[search.wordings]:
                for word in wording:
                    key = keys.setdefault(search.where + word[search.form], len(keys))
                    cells += count, key, word[STEM], search.weighted
                count += 1
        self._starts = np.array([*starts, count])  # each search's first wording
        self._wordings, self._keys, self._stems, self._weighted = np.array(cells, np.int64).reshape(-1, 4).T
        first = np.array(list(keys), np.int64)
        is_root = first >= WHOLE_ROOT  # the stems of one root are a range of keys
        first[is_root] -= WHOLE_ROOT
        self._ranges = np.array([first, first + np.where(is_root, 1 << ENDING_BITS, 1)])

    def found(self, postings: Postings, spaces: Spaces) -> Floats:
        """[NAMES, articles]"""
        counts = postings.count(self._ranges)
        weights = np.where(self._weighted, spaces.rarities[places(spaces.keys, self._stems)], 1)
        shares = np.zeros((self._starts[-1], len(counts)), np.float32)
        np.add.at(shares, (self._wordings, self._keys), weights / np.bincount(self._wordings, weights)[self._wordings])
        best = np.maximum.reduceat(shares @ (counts > 0).astype(np.float32), self._starts[:-1])
        return np.vstack([best.round(4), *(self._repeats(counts, *how) for how in REPEATS.values())], dtype=np.float32)

    def _repeats(self, counts: Integers, search: str, combine: np.ufunc) -> Integers:
        number = list(SHARES).index(search)
        cells = slice(*self._wordings.searchsorted(self._starts[number : number + 2]))
        firsts = np.flatnonzero(np.diff(self._wordings[cells], prepend=-1))
        return np.asarray(combine.reduceat(counts[self._keys[cells]], firsts).max(axis=0, initial=0))
