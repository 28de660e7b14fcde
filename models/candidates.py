"""Which articles can have a label."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date

from pnrelabel.models.label import Label
from pnrelabel.models.mesh.vocabulary import Descriptor, Vocabulary
from pnrelabel.models.recipe import CandidateRule, Selection

MOST_GROWTH = 0.25


@dataclass(frozen=True, slots=True)
class Scope:
    """A part of the corpus."""

    gold: bool = False  # only articles with an abstract and with headings that a person chose or checked
    completed_from: date | None = None
    completed_to: date | None = None
    indexed_since: int | None = None  # leave out articles known to be from before this year
    documents: int | None = None  # only the articles of this loaded RetroBM file


@dataclass(frozen=True, slots=True)
class Target:
    """A label, with the articles to label and those from which DBM may learn it."""

    label: Label
    scope: Scope = Scope()
    history: Scope = Scope()
    headings: frozenset[str] | None = None  # its candidates' headings, where the test dictates them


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


def stand_in_hosts(vocabulary: Vocabulary, descriptor_ui: str, rule: CandidateRule) -> tuple[str, ...]:
    """The paper takes every parent. A real concept has one host, so the `host` rule takes one."""
    parents = vocabulary.parents(descriptor_ui)
    return parents if rule.rule == "family" else parents[:1]


def own_headings(label: Label) -> frozenset[str]:
    """A stand-in's own articles are its host's, once the gold is hidden."""
    return frozenset(filter(None, (*label.hosts, label.gold)))


def outgrown(articles_then: int, articles_now: int) -> bool:
    """Whether what was learnt from so many articles should be learnt again."""
    return abs(articles_now - articles_then) > MOST_GROWTH * articles_then


def dense_descendants(
    host_articles: int, host_hits: int, articles: Mapping[str, int], hits: Mapping[str, int], rule: CandidateRule
) -> frozenset[str]:
    """The descendants in which CO finds the concept about as often as in the host itself."""
    return frozenset(
        ui
        for ui, found in hits.items()
        if found >= rule.descendant_hits and found * host_articles >= rule.descendant_rate * host_hits * articles[ui]
    )
