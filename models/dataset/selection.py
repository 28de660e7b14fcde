"""Training labels: descriptors that look like subordinate concepts."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, get_args

import numpy as np

from pnrelabel.models.candidates import Scope, dataset_scope, leaf_stand_in
from pnrelabel.models.dataset.funnel import Funnel
from pnrelabel.models.dataset.summary import Category, DatasetSummary, Role
from pnrelabel.models.label import Label
from pnrelabel.models.mesh.vocabulary import Descriptor, Vocabulary
from pnrelabel.models.recipe import Recipe, Selection


@dataclass(frozen=True, slots=True)
class Tally:
    """How CO does on one descriptor, among the articles that are valid for it."""

    gold: int = 0
    found: int = 0
    hits: int = 0

    @property
    def recall(self) -> float:
        return self.hits / self.gold if self.gold else 0.0

    @property
    def precision(self) -> float:
        return self.hits / self.found if self.found else 0.0


class Choice(NamedTuple):
    roles: dict[Label, Role]  # empty if the summary has a problem
    summary: DatasetSummary


class Selected(NamedTuple):
    funnel: Funnel[Descriptor]
    structural: list[Descriptor]  # those that meet its four conditions on structure
    siblings: dict[str, tuple[str, ...]]  # of those that stand in with their whole family


def choose_labels(
    vocabulary: Vocabulary,
    tallies: Mapping[str, Tally],
    recipe: Recipe,
    excluded: Collection[str],
    *,
    mesh_year: int,
    articles: int,
) -> Choice:
    """The stand-ins of a dataset, each with its role. `mesh_year` and `articles` are only recorded."""
    funnel, structural, siblings = select_labels(vocabulary, tallies, recipe.dataset, excluded)
    roles = assign_roles([descriptor.ui for descriptor in funnel.members], recipe.dataset)
    problem = funnel.problem
    if not (problem or {"training", "calibration"} <= set(roles.values())):
        problem = f"only {len(roles)} label(s) meet the conditions, too few to train and calibrate; load more articles"
    summary = DatasetSummary(
        recipe=recipe.name,
        mesh_year=mesh_year,
        articles=articles,
        funnel=funnel.rows,
        categories=by_category(structural, tallies),
        labels={role: list(roles.values()).count(role) for role in get_args(Role)},
        problem=problem,
    )
    labels = {
        replace(leaf_stand_in(vocabulary, ui, recipe.candidates), siblings=siblings.get(ui, ())): role
        for ui, role in roles.items()
    }
    return Choice({} if problem else labels, summary)


def select_labels(
    vocabulary: Vocabulary, tallies: Mapping[str, Tally], selection: Selection, excluded: Collection[str] = ()
) -> Selected:
    funnel = Funnel("in the vocabulary", vocabulary.descriptors.values())
    whole = "load a whole MeSH descriptor file"

    def tally(ui: str) -> Tally:
        return tallies.get(ui, Tally())

    def with_host(descriptor: Descriptor) -> int:
        ui = descriptor.ui
        return sum(tally(each).gold for each in (ui, vocabulary.parents(ui)[0], *siblings.get(ui, ())))

    if year := selection.as_of:
        funnel.keep(f"available in {year}", lambda d: (d.established or 0) <= year, "choose a later --as-of year")
    funnel.keep("one concept", lambda d: len(d.concepts) == 1, whole)
    funnel.keep("a leaf with a parent", lambda d: _is_child_leaf(vocabulary, d), whole)
    funnel.keep("not a publication type", lambda d: "V" not in d.categories, whole)
    funnel.keep("not a check tag", lambda d: d.tree_numbers, whole)
    structural = funnel.members
    siblings = _siblings(vocabulary, [d.ui for d in structural if d.ui not in excluded], selection)
    more = _more_articles(dataset_scope(selection))
    funnel.keep(
        f"at least {selection.min_misses} false negatives",
        lambda d: tally(d.ui).gold - tally(d.ui).hits >= selection.min_misses,
        f"{more}, or lower dataset.min_misses",
    )
    funnel.keep(
        f"CO recall from {selection.min_recall:g} to {selection.max_recall:g}",
        lambda d: selection.min_recall <= tally(d.ui).recall <= selection.max_recall,
        "widen dataset.min_recall and dataset.max_recall",
    )
    if selection.min_host_articles:
        funnel.keep(
            f"at least {selection.min_host_articles} articles with its host",
            lambda d: with_host(d) >= selection.min_host_articles,
            f"{more}, or lower dataset.min_host_articles",
        )
    if selection.max_share < 1:
        funnel.keep(
            f"at most {selection.max_share:.0%} of its host's articles",
            lambda d: tally(d.ui).gold <= selection.max_share * with_host(d),
            "raise dataset.max_share",
        )
    if excluded:
        funnel.keep("not excluded", lambda d: d.ui not in excluded, "exclude fewer descriptors")
    return Selected(funnel, structural, siblings)


def _siblings(vocabulary: Vocabulary, leaves: Sequence[str], selection: Selection) -> dict[str, tuple[str, ...]]:
    families = defaultdict(list)
    for ui in sorted(leaves):
        if seed_for(selection.seed, host := vocabulary.parents(ui)[0]) % 1000 < 1000 * selection.family_share:
            families[host].append(ui)
    return {ui: tuple(other for other in family if other != ui) for family in families.values() for ui in family}


def hidden_from_vectors(
    vocabulary: Vocabulary, labels: Iterable[Label], selection: Selection, excluded: Collection[str]
) -> dict[str, str | None]:
    """The descriptors that the vectors must not learn from, each with the parent that takes its place."""
    descriptors = vocabulary.descriptors.values()
    later = (d.ui for d in descriptors if selection.as_of and (d.established or 0) > selection.as_of)
    hidden = {*excluded, *later, *(ui for label in labels for ui in label.hidden)}
    return {ui: next(iter(vocabulary.parents(ui)), None) for ui in hidden}


def _is_child_leaf(vocabulary: Vocabulary, descriptor: Descriptor) -> bool:
    """Check tags have no place in the tree, and are left for their own condition."""
    return vocabulary.is_leaf(descriptor.ui) and bool(vocabulary.parents(descriptor.ui) or not descriptor.tree_numbers)


def _more_articles(scope: Scope) -> str:
    if scope.completed_from or scope.completed_to:
        return (
            f"load more articles completed from {scope.completed_from or 'any date'} to "
            f"{scope.completed_to or 'today'}, widen dataset.completed_from and dataset.completed_to"
        )
    return "load more articles that have an abstract and human indexing"


def by_category(descriptors: Sequence[Descriptor], tallies: Mapping[str, Tally]) -> list[Category]:
    """CO by top-level MeSH category, over the descriptors that have gold."""
    groups: dict[str, list[Tally]] = defaultdict(list)
    for descriptor in descriptors:
        if (tally := tallies.get(descriptor.ui, Tally())).gold:
            for category in (*descriptor.categories, "all"):
                groups[category].append(tally)
    rows = []
    for category, members in sorted(groups.items()):
        precision, recall = np.array([(tally.precision, tally.recall) for tally in members]).T
        rows.append(
            Category(
                category=category,
                descriptors=len(members),
                precision=float(precision.mean()),
                precision_deviation=float(precision.std()),
                recall=float(recall.mean()),
                recall_deviation=float(recall.std()),
            )
        )
    return rows


def assign_roles(descriptor_uis: Collection[str], selection: Selection) -> dict[str, Role]:
    """Hold labels out. The order is by hash, so a label mostly keeps its role as the corpus grows."""
    order = sorted(descriptor_uis, key=lambda ui: seed_for(selection.seed, ui))
    test = min(round(len(order) * selection.test_share), selection.max_test_labels)
    calibration = min(max(1, round(len(order) * selection.calibration_share)), selection.max_calibration_labels)
    roles: dict[str, Role] = dict.fromkeys(order[:test], "test")
    roles |= dict.fromkeys(order[test : test + calibration], "calibration")
    roles |= dict.fromkeys(order[test + calibration :][: selection.max_training_labels], "training")
    return roles


def seed_for(seed: int, ui: str) -> int:
    """A label's own random number, which does not depend on the other labels."""
    return int.from_bytes(hashlib.blake2b(f"{seed} {ui}".encode(), digest_size=8).digest())
