"""The screen's signals for a pair. They depend on the label's profile and on that one article, never on gold."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pnrelabel.models.bags import ROOT, STEM, Bags, Counts, Reader, content_words
from pnrelabel.models.classifier import Floats
from pnrelabel.models.label import Label
from pnrelabel.models.likeness import Centres, Terms, TfIdf
from pnrelabel.models.vocabulary import Concept, Term

VERSION = 1  # raise it when a signal is added, dropped, moved or redefined
SAMPLE_SIZE = 2000  # candidates that a profile needs at most
MANY_HITS = 30  # a count of CO hits is clipped here, so that it means the same in a corpus of any size
# These say more as a place among the label's candidates than as they stand.
STANDARDISED = ("name_likeness", "text_like_likely", "headings_like_likely")

Columns = dict[str, Floats]
Rows = list[csr_array | Floats]


@dataclass(frozen=True, slots=True, eq=False)
class Naming:
    """What an article's words, vector and headings are held against."""

    hosts: tuple[str, ...]
    hidden: frozenset[str]  # the hosts and the gold: with both masked, a stand-in looks like a real concept
    descendants: tuple[str, ...]
    words: Terms
    stems: Terms
    roots: Terms
    own_stems: Terms  # those that the host's terms lack
    host_stems: Terms
    vectors: Floats  # of the label's name, then of the host's, then of its other concepts' and children's

    @classmethod
    def of(cls, label: Label, sample: Bags, reader: Reader) -> Self:
        vocabulary = reader.vocabulary
        host = vocabulary.descriptors[label.hosts[0]]
        hidden = frozenset(filter(None, (*label.hosts, label.gold)))
        descendants = sorted(vocabulary.family(label.hosts) - hidden)
        rivals = [concept.name for concept in host.concepts if concept.subordinate and concept.ui != label.ui]
        rivals += [vocabulary.descriptors[ui].name for ui in descendants if host.ui in vocabulary.parents(ui)]
        stems, host_stems = _terms(label.concept, STEM), Terms.of(_terms(host.preferred, STEM))
        return cls(
            label.hosts,
            hidden,
            tuple(descendants),
            words=Terms.of(_terms(label.concept, None), sample.words),
            stems=Terms.of(stems, sample.stems),
            roots=Terms.of(_terms(label.concept, ROOT), sample.roots),
            own_stems=Terms.of(term.difference(host_stems.keys) for term in stems),
            host_stems=host_stems,
            vectors=reader.name_vectors([label.name, label.host_name, *rivals]),
        )

    def columns(self, bags: Bags) -> Columns:
        headings = bags.headings.without(self.hidden)
        heading_stems = headings.through(bags.heading_stems)
        likeness = bags.vectors @ self.vectors.T
        has_host = bags.headings.dense(sorted(self.hidden)).any(axis=1)
        return {
            "term_words": self.words.found(bags.words),
            "term_stems": self.stems.found(bags.stems),
            "term_roots": self.roots.found(bags.roots),
            "term_in_title": self.stems.found(bags.title_stems),
            "own_stems": self.own_stems.found(bags.stems),
            "own_stem_count": np.log1p(bags.stems.dense(self.own_stems.keys).max(axis=1, initial=0)),
            "host_in_text": self.host_stems.found(bags.stems),
            "term_in_headings": self.stems.found(heading_stems),
            "own_stems_in_headings": self.own_stems.found(heading_stems),
            "nearest_heading": _best(headings, bags.heading_vectors @ self.vectors[0]),
            "has_host": has_host.astype(np.float32),
            # NLM gives a host beside one of its descendants mostly for a part that has no descriptor of its own.
            "descendant_headings": has_host * np.minimum(headings.dense(self.descendants).sum(axis=1), 3),
            "name_likeness": likeness[:, 0],
            "name_over_host": likeness[:, 0] - likeness[:, 1],
            "name_over_rivals": likeness[:, 0] - likeness[:, 1:].max(axis=1),
        }


@dataclass(frozen=True, slots=True, eq=False)
class Spaces:
    """Articles as rows of length 1, by their text, their headings and their vector, as seen within one host."""

    hidden: frozenset[str]
    text: TfIdf
    headings: TfIdf
    centre: Floats

    def rows(self, bags: Bags) -> Rows:
        centred = bags.vectors - self.centre
        centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-3)
        return [self.text.rows(bags.stems), self.headings.rows(bags.headings.without(self.hidden)), centred]


@dataclass(frozen=True, slots=True, eq=False)
class Profile:
    """What a sample of its candidates says about a label."""

    naming: Naming
    spaces: Spaces
    centres: list[Centres]
    memberships: dict[int, Floats]  # by PMID: in the sample, among its CO hits, among its likely articles
    scales: dict[str, tuple[float, float]]
    statistics: dict[str, float]


def profile(label: Label, sample: Bags, found: NDArray[np.bool_], reader: Reader) -> Profile:
    """`sample` is a uniform draw from all the label's candidates, and `found` marks its CO hits."""
    if not len(sample) or len(sample) != len(found):
        raise ValueError("a profile needs at least one candidate, and one CO flag for each")
    found = np.asarray(found, bool)
    naming = Naming.of(label, sample, reader)
    columns = naming.columns(sample)
    likely = np.maximum(found, _first_guess(columns))
    memberships = np.column_stack([np.ones(len(sample)), found, likely]).astype(np.float32)
    headings = sample.headings.without(naming.hidden)
    spaces = Spaces(naming.hidden, TfIdf.of(sample.stems), TfIdf.of(headings), sample.vectors.mean(axis=0))
    rows = spaces.rows(sample)
    centres = [Centres.of(space, memberships) for space in rows]
    columns |= _pulls(centres, rows, memberships)
    hits = int(found.sum())
    statistics = {
        "hit_rate": np.log((hits + 0.5) / (len(sample) + 20)),
        "hits": np.log1p(min(hits, MANY_HITS)),
        "likely_rate": np.log(likely.mean()),
        "hits_cohesion": columns["text_like_hits"][found].sum() / max(hits, 1),
        "mean_name_likeness": columns["name_likeness"].mean(),
    }
    return Profile(
        naming,
        spaces,
        centres,
        dict(zip(sample.pmids.tolist(), memberships, strict=True)),
        {name: _scale(columns[name]) for name in STANDARDISED},
        {name: float(value) for name, value in statistics.items()},
    )


def named_signals(profile: Profile, bags: Bags) -> Columns:
    """An article may come with its gold heading or without: the signals are the same."""
    outside = np.zeros(3, np.float32)
    memberships = np.array([profile.memberships.get(pmid, outside) for pmid in bags.pmids.tolist()]).reshape(-1, 3)
    columns = profile.naming.columns(bags) | _pulls(profile.centres, profile.spaces.rows(bags), memberships)
    columns |= {name: _standard(columns[name], scale) for name, scale in profile.scales.items()}
    return columns | {name: np.full(len(bags), value, np.float32) for name, value in profile.statistics.items()}


def signals(profile: Profile, bags: Bags) -> Floats:
    """One row for each article."""
    return np.column_stack(list(named_signals(profile, bags).values())).astype(np.float32)


def _terms(concept: Concept, length: int | None) -> list[set[str]]:
    return [{word[:length] for word in content_words(term.text)} for term in concept.terms or (Term(concept.name),)]


def _best(counts: Counts, values: Floats) -> Floats:
    """For each row, the largest value among its columns, and at least 0."""
    best = np.zeros(counts.matrix.shape[0], np.float32)
    np.maximum.at(best, np.repeat(np.arange(len(best)), np.diff(counts.matrix.indptr)), values[counts.matrix.indices])
    return best


def _first_guess(columns: Columns) -> Floats:
    """A rough probability from the label's name alone. It gives examples to a label that CO never finds."""
    by_name, over_host = (_standard(columns[n], _scale(columns[n])) for n in ("name_likeness", "name_over_host"))
    logit = -5 + 3 * columns["term_stems"] + 2 * columns["term_in_title"] + 0.4 * by_name + 0.6 * over_host
    return np.asarray(1 / (1 + np.exp(-logit)), np.float32)


def _pulls(centres: list[Centres], rows: Rows, memberships: Floats) -> Columns:
    text, headings, vector = (c.pull(space, memberships) for c, space in zip(centres, rows, strict=True))
    return {
        "text_typical": text[:, 0],
        "text_like_hits": text[:, 1],
        "text_like_likely": text[:, 2],
        "headings_like_likely": headings[:, 2],
        "vector_like_likely": vector[:, 2],
    }


def _scale(values: Floats) -> tuple[float, float]:
    return float(values.mean()), float(values.std()) + 1e-3


def _standard(values: Floats, scale: tuple[float, float]) -> Floats:
    return (values - scale[0]) / scale[1]
