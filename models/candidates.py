"""Which articles can have a label."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.article import Article
from pnrelabel.models.label import Label, stand_in
from pnrelabel.models.mesh.own import Definition
from pnrelabel.models.mesh.vocabulary import Descriptor, Vocabulary
from pnrelabel.models.recipe import CandidateRule, Selection

MOST_GROWTH = 0.25
SAMPLE_SIZE = 2000  # of a host's articles, from which the screen learns about its concepts


@dataclass(frozen=True, slots=True)
class Scope:
    """A part of the corpus."""

    gold: bool = False  # only articles with an abstract and with headings that a person chose or checked
    completed_from: date | None = None
    completed_to: date | None = None
    indexed_since: int | None = None  # leave out articles known to be from before this year
    indexed_before: int | None = None  # leave out articles known to be from this year or later
    dated: bool = False  # only articles that have a year
    documents: int | None = None  # only the articles of this loaded RetroBM file


@dataclass(frozen=True, slots=True)
class Target:
    """A label, with the articles to label and those from which DBM may learn it."""

    label: Label
    scope: Scope = Scope()
    history: Scope = Scope()
    headings: frozenset[str] | None = None  # its candidates' headings, where the test dictates them
    definition: Definition | None = None  # the user's, with only those examples that are loaded
    decisions: tuple[tuple[int, bool], ...] = ()  # to learn from: a PMID, and whether it was accepted

    @property
    def is_backfill(self) -> bool:
        return self.scope.indexed_before is not None

    @property
    def is_wide(self) -> bool:
        """Whether every article that names it is a candidate."""
        return self.is_backfill or self.definition is not None

    @property
    def is_tailored(self) -> bool:
        """Whether its labels depend on more than MeSH, the corpus and the run's method."""
        return self.is_wide or bool(self.decisions)

    @property
    def examples(self) -> tuple[int, ...]:
        return self.definition.examples if self.definition else ()


@dataclass(frozen=True)
class Candidates:
    """The articles that several labels share, in PMID order."""

    articles: list[Article]  # a stand-in's own heading is hidden in these
    parts: list[int]
    digests: list[int]
    gold: NDArray[np.bool_]
    reasons: dict[str, dict[int, str]]  # concept -> PMID -> why CO is positive

    @cached_property
    def pmids(self) -> list[int]:
        return [article.pmid for article in self.articles]

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {pmid: row for row, pmid in enumerate(self.pmids)}

    def rows(self, pmids: Iterable[int]) -> list[int]:
        """Of those that are here."""
        known = self._rows
        return sorted(known[pmid] for pmid in pmids if pmid in known)

    def co(self, concept_ui: str) -> NDArray[np.bool_]:
        found = np.zeros(len(self.gold), dtype=bool)
        found[self.rows(self.reasons[concept_ui])] = True
        return found

    def co_table(self, concept_uis: Iterable[str], rows: list[int]) -> NDArray[np.bool_]:
        """[concepts, rows]"""
        return np.array([self.co(ui) for ui in concept_uis])[:, rows]

    def have_host(self, label: Label) -> NDArray[np.bool_]:
        """The others are candidates only through a descendant of it."""
        hosts = set(label.hosts)
        return np.array([not hosts.isdisjoint(article.headings) for article in self.articles], dtype=bool)

    def take(self, rows: list[int]) -> "Candidates":
        picked = [self.articles[row] for row in rows], [self.parts[row] for row in rows]
        return Candidates(*picked, [self.digests[row] for row in rows], self.gold[rows], self.reasons)


def set_gold_apart(label: Label, articles: list[Article]) -> tuple[list[Article], NDArray[np.bool_]]:
    """The articles as the method may see them, and which of them have the stand-in's heading."""
    if not label.gold:
        return articles, np.zeros(len(articles), dtype=bool)
    return list(map(label.hide_gold, articles)), np.array([label.gold in a.headings for a in articles], dtype=bool)


def dataset_scope(selection: Selection) -> Scope:
    first, last = selection.completed_from, selection.completed_to
    if selection.as_of and selection.window_years:
        first = first or date(selection.as_of - selection.window_years + 1, 1, 1)
        last = last or last_day_under(selection.as_of)
    return Scope(gold=True, completed_from=first, completed_to=last)


def with_gold_for(descriptor: Descriptor, scope: Scope) -> Scope:
    """NLM does not re-index, so before a descriptor's first year its absence says nothing."""
    return replace(scope, indexed_since=descriptor.established)


def last_day_under(mesh_year: int) -> date:
    """Articles completed in December may already follow the next year's MeSH."""
    return date(mesh_year, 11, 30)


def can_stand_in(vocabulary: Vocabulary, descriptor_ui: str) -> bool:
    """Whether it is a leaf with a parent."""
    known = descriptor_ui in vocabulary.descriptors
    return known and vocabulary.is_leaf(descriptor_ui) and bool(vocabulary.parents(descriptor_ui))


def leaf_stand_in(vocabulary: Vocabulary, descriptor_ui: str, rule: CandidateRule) -> Label:
    """The paper takes every parent for a host. A real concept has one host, so the `host` rule takes one."""
    parents = vocabulary.parents(descriptor_ui)
    return stand_in(vocabulary, descriptor_ui, parents if rule.rule == "family" else parents[:1])


def gold_target(vocabulary: Vocabulary, label: Label, scope: Scope) -> Target:
    """A stand-in, with those articles of the scope for which its heading is gold."""
    return Target(label, with_gold_for(vocabulary.holders[label.ui], scope), history=scope)


def own_headings(label: Label) -> frozenset[str]:
    """A stand-in's own articles are its host's, once the gold is hidden."""
    return frozenset((*label.hosts, *label.hidden))


def outgrown(articles_then: int, articles_now: int) -> bool:
    """Whether what was learnt from so many articles should be learnt again."""
    return abs(articles_now - articles_then) > MOST_GROWTH * articles_then


def dense_descendants(
    host: str, articles: Mapping[str, int], hits: Mapping[str, int], rule: CandidateRule
) -> frozenset[str]:
    """The descendants in which CO finds the concept about as often as in the host itself. Counts are by heading."""
    return frozenset(
        ui
        for ui, found in hits.items()
        if ui != host
        and found >= rule.descendant_hits
        and found * articles[host] >= rule.descendant_rate * hits.get(host, 0) * articles[ui]
    )
