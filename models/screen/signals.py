"""The screen's signals for a pair. They depend on the label's profile and on that one article, never on gold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from math import log, log1p
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import numpy as safetensors

from pnrelabel.models.label import Label
from pnrelabel.models.mesh.vocabulary import Concept, Term
from pnrelabel.models.screen.bags import Bags, Masked, Reader
from pnrelabel.models.screen.classifier import Floats
from pnrelabel.models.screen.likeness import Reals, Rows, Search, Spaces, Terms, Total
from pnrelabel.models.screen.postings import Integers, places
from pnrelabel.models.text.keys import IN_HEADINGS, IN_TITLE, name_keys

VERSION = 1  # raise it when a signal is added, dropped, moved or redefined
SAMPLE_SIZE = 2000  # candidates that a profile needs at most
MANY_HITS = 30  # a count of CO hits is clipped here, so that it means the same in a corpus of any size
BLOCK = 512  # articles at a time, so that their arrays stay in the processor's cache

OF_PAIR = (
    *("term_words", "term_stems", "term_roots", "term_in_title", "own_stems", "own_stem_count", "host_in_text"),
    *("term_in_headings", "own_stems_in_headings", "nearest_heading", "has_host", "descendant_headings"),
    *("name_likeness", "name_over_host", "name_over_rivals"),
    *("text_typical", "text_like_hits", "text_like_likely", "headings_like_likely", "vector_like_likely"),
)
OF_LABEL = ("hit_rate", "hits", "likely_rate", "hits_cohesion", "mean_name_likeness")
NAMES = OF_PAIR + OF_LABEL  # the columns of a table of signals
# These say more as a place among the label's candidates than as they stand.
STANDARDISED = ("name_likeness", "text_like_likely", "headings_like_likely")
# In the order of `_searches`. A label's own stems are those that the host's terms lack.
SEARCHES = (
    *("term_words", "term_stems", "term_roots", "term_in_title", "term_in_headings"),
    *("own_stems", "own_stems_in_headings", "host_in_text"),
)

Columns = dict[str, Reals]


class Host(NamedTuple):
    hidden: NDArray[np.uint32]  # the hosts and the gold: with both masked, a stand-in looks like a real concept
    family: NDArray[np.uint32]
    pmids: Integers  # of the sample, sorted


class Evidence(NamedTuple):
    """What is known of one label, beside its terms and totals."""

    names: Reals  # as `Reader.name_vectors` gives them
    # [2, sample + 1]: how far each article is among the CO hits and among the likely ones. The last is any other.
    memberships: Floats
    scales: Floats  # the means and the deviations of the STANDARDISED
    statistics: Floats  # OF_LABEL


class Profile(NamedTuple):
    """What a sample of its candidates says about a label. It holds for the vocabulary and embedder that made it."""

    # The first three are the same for labels that were profiled together.
    host: Host
    spaces: Spaces
    sample: Total
    terms: Terms
    hits: Total
    likely: Total
    evidence: Evidence

    def to_bytes(self) -> bytes:
        """These are stored: a change to the fields needs a migration that converts them, or unsets `pools.through`."""
        named = {f"{name}.{field}": x for name, part in self._asdict().items() for field, x in part._asdict().items()}
        return safetensors.save({name: np.ascontiguousarray(x) for name, x in named.items()})  # it ignores strides

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays, parts = safetensors.load(data), cls.__annotations__.items()
        return cls(*(part._make(arrays[f"{name}.{field}"] for field in part._fields) for name, part in parts))

    def shares_sample(self, other: "Profile") -> bool:
        ours: list[Any] = [*self.host, *self.spaces, *self.sample]
        theirs: list[Any] = [*other.host, *other.spaces, *other.sample]
        return all(a is b or np.array_equal(a, b) for a, b in zip(ours, theirs, strict=True))


@dataclass(frozen=True, slots=True, eq=False)
class View:
    """Articles as seen from one host's sample: what its labels have in common."""

    vectors: Floats
    masked: Masked
    rows: Rows
    places: Integers  # in the sample
    usual: Reals  # [3, articles]: the mean likeness to the sample
    descendants: Floats

    @classmethod
    def of(cls, bags: Bags, rows: Rows, host: Host, sample: Total) -> Self:
        masked, size = bags.without(host.hidden), len(host.pmids)
        in_sample = places(host.pmids, bags.pmids)
        inside = (in_sample < size).astype(np.float32)
        usual = rows.likeness(sample, inside) / np.maximum(size - inside, 1)
        in_family = places(host.family, masked.postings.headings) < len(host.family)
        descendants = masked.postings.over_headings(np.add, in_family.astype(np.float32))
        # NLM gives a host beside one of its descendants mostly for a part that has no descriptor of its own.
        return cls(bags.vectors, masked, rows, in_sample, usual, masked.had_hidden * np.minimum(descendants, 3))

    def naming(self, terms: Terms, names: Reals) -> Columns:
        """An article's words, vector and headings, held against the label's names."""
        postings, has_host, heading_vectors = self.masked
        vectors = names.astype(np.float32)
        counts, likeness = postings.count(terms.ranges), vectors @ self.vectors.T
        return dict(zip(SEARCHES, terms.found(counts), strict=True)) | {
            "own_stem_count": np.log1p(terms.most(counts, SEARCHES.index("own_stems"))),
            "nearest_heading": postings.over_headings(np.maximum, heading_vectors @ vectors[0]),
            "has_host": has_host,
            "descendant_headings": self.descendants,
            "name_likeness": likeness[0],
            "name_over_host": likeness[0] - likeness[1],
            "name_over_rivals": likeness[0] - likeness[1:].max(axis=0),
        }

    def pulls(self, hits: Total, likely: Total, memberships: Floats) -> Columns:
        """Likeness to the sample, then how much more to each group of it. A small group's pull is shrunk."""
        weights = memberships.take(self.places, axis=1)
        others = (memberships.sum(axis=1, keepdims=True) - weights)[:, None]
        likeness = np.array([self.rows.likeness(hits, weights[0]), self.rows.likeness(likely, weights[1])])
        pulls = (likeness - self.usual * others) / (others + 1)
        return {
            "text_typical": self.usual[0],
            "text_like_hits": pulls[0, 0],
            "text_like_likely": pulls[1, 0],
            "headings_like_likely": pulls[1, 1],
            "vector_like_likely": pulls[1, 2],
        }


def profiles(
    labels: Sequence[Label], sample: Bags, found: Sequence[NDArray[np.bool_]], reader: Reader
) -> list[Profile]:
    """`sample` is a uniform draw from all the labels' candidates, and `found` marks each label's CO hits in it."""
    if not len(sample) or len(found) != len(labels) or any(len(flags) != len(sample) for flags in found):
        raise ValueError("a profile needs at least one candidate, and one CO flag for each")
    if len({(label.hosts, label.gold) for label in labels}) != 1:
        raise ValueError("labels that are profiled together need the same hosts and the same gold")
    hosts, size = labels[0].hosts, len(sample)
    host = Host(reader.heading_keys({*hosts, labels[0].gold}), reader.families[hosts].keys, np.sort(sample.pmids))
    host_stems = _terms(reader.vocabulary.descriptors[hosts[0]].preferred)[1]
    postings = sample.without(host.hidden).postings
    spaces = Spaces.of(postings, sample.vectors)
    rows = spaces.rows(postings, sample.vectors)
    total = rows.total(np.ones(size, np.float32))
    view = View.of(sample, rows, host, total)

    def profile(label: Label, found: Floats) -> Profile:
        terms, names = Terms.of(_searches(label.concept, host_stems), postings), reader.name_vectors(label)
        columns = view.naming(terms, names)
        likely = np.maximum(found, _first_guess(columns))
        memberships = np.zeros((2, size + 1), np.float32)
        memberships[:, view.places] = found, likely
        totals = rows.total(found), rows.total(likely)
        columns |= view.pulls(*totals, memberships)
        scales, hits = _scales(columns, STANDARDISED), float(found.sum())
        statistics = {
            "hit_rate": log((hits + 0.5) / (size + 20)),
            "hits": log1p(min(hits, MANY_HITS)),
            "likely_rate": log(likely.sum() / size),
            "hits_cohesion": columns["text_like_hits"] @ found / max(hits, 1),
            "mean_name_likeness": columns["name_likeness"].sum() / size,
        }
        evidence = Evidence(names, memberships, scales, np.array([statistics[n] for n in OF_LABEL], np.float32))
        return Profile(host, spaces, total, terms, *totals, evidence)

    return [profile(label, np.asarray(flags, np.float32)) for label, flags in zip(labels, found, strict=True)]


def signals(profiles: Sequence[Profile], bags: Bags) -> list[Floats]:
    """A table for each profile, with a row for each article. Its gold heading makes no difference to an article."""
    tables = [np.empty((len(bags), len(NAMES)), np.float32) for _ in profiles]
    for start in range(0, len(bags), BLOCK):
        end = min(start + BLOCK, len(bags))
        block = bags if len(bags) <= BLOCK else bags.take(np.arange(start, end))
        for number, (profile, table) in enumerate(zip(profiles, tables, strict=True)):
            if not (number and profile.shares_sample(profiles[number - 1])):
                rows = profile.spaces.rows(block.without(profile.host.hidden).postings, block.vectors)
                view = View.of(block, rows, profile.host, profile.sample)
            names, memberships, scales, statistics = profile.evidence
            columns = view.naming(profile.terms, names) | view.pulls(profile.hits, profile.likely, memberships)
            columns.update(zip(STANDARDISED, _standard(columns, STANDARDISED, scales), strict=True))
            table[start:end, : len(OF_PAIR)] = np.array([columns[name] for name in OF_PAIR], np.float32).T
            table[start:end, len(OF_PAIR) :] = statistics
    return tables


def _terms(concept: Concept) -> list[list[tuple[int, ...]]]:
    """Its distinct terms as words, as stems and as roots."""
    terms = {frozenset(name_keys(term.text)) for term in concept.terms or (Term(concept.name),)}
    return [_distinct({word[kind] for word in term} for term in terms) for kind in range(3)]


def _distinct(terms: Iterable[set[int]]) -> list[tuple[int, ...]]:
    return sorted({tuple(sorted(term)) for term in terms})


def _searches(concept: Concept, host_stems: list[tuple[int, ...]]) -> list[Search]:
    words, stems, roots = _terms(concept)
    hosts = set(chain(*host_stems))
    own = _distinct(set(term) - hosts for term in stems)
    return [
        *(Search(terms, weighted=True) for terms in (words, stems, roots)),
        *(Search(stems, where, weighted=True) for where in (IN_TITLE, IN_HEADINGS)),
        Search(own),
        Search(own, IN_HEADINGS),
        Search(host_stems),
    ]


def _first_guess(columns: Columns) -> Floats:
    """A rough probability from the label's name alone. It gives examples to a label that CO never finds."""
    names = "name_likeness", "name_over_host"
    by_name, over_host = _standard(columns, names, _scales(columns, names))
    logit = -5 + 3 * columns["term_stems"] + 2 * columns["term_in_title"] + 0.4 * by_name + 0.6 * over_host
    return np.asarray(1 / (1 + np.exp(-logit)), np.float32)


def _scales(columns: Columns, names: Sequence[str]) -> Floats:
    values = np.array([columns[name] for name in names])
    means = values.sum(axis=1) / values.shape[1]
    values -= means[:, None]
    return np.array([means, np.sqrt(np.vecdot(values, values) / values.shape[1]) + 1e-3], np.float32)


def _standard(columns: Columns, names: Sequence[str], scales: Floats) -> Reals:
    return (np.array([columns[name] for name in names]) - scales[0, :, None]) / scales[1, :, None]
