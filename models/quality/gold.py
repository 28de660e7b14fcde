"""Measure labels against a user's own answers."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np
from typing_extensions import TypedDict

from pnrelabel.models.quality import measures
from pnrelabel.models.quality.measures import Counts
from pnrelabel.models.quality.results import LabelScores, Measures, Support, support

TERM_REASONS = ("term:", "keyword:", "SemMedDB:")


@dataclass(frozen=True)
class Judged:
    """Among the articles that are judged for a concept, the PMIDs of three kinds."""

    concept_ui: str
    name: str
    gold: Set[int]
    labelled: Set[int]
    matched: Set[int]  # the labels that are term matches


class ConceptRow(TypedDict):
    concept_ui: str
    name: str
    gold: int
    terms: LabelScores
    all: LabelScores


class GoldMeasured(Support):
    methods: dict[str, Measures]  # of `terms`, the term matches alone, and of `all` labels
    per_label: list[ConceptRow]


def is_term_match(reason: str) -> bool:
    return reason.startswith(TERM_REASONS)


def measure(concepts: Sequence[Judged]) -> GoldMeasured:
    terms: Counts = np.array([_count(one.gold, one.matched) for one in concepts])
    every: Counts = np.array([_count(one.gold, one.labelled) for one in concepts])
    rows = zip(concepts, measures.label_scores(terms), measures.label_scores(every), strict=True)
    return {
        **support(measures.golds(every)),
        "methods": {"terms": measures.measure(terms), "all": measures.measure(every)},
        "per_label": [
            ConceptRow(concept_ui=one.concept_ui, name=one.name, gold=len(one.gold), terms=of_terms, all=of_all)
            for one, of_terms, of_all in rows
        ],
    }


def _count(gold: Set[int], predicted: Set[int]) -> tuple[int, int, int]:
    return len(gold & predicted), len(predicted - gold), len(gold - predicted)
