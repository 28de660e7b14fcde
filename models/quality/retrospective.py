"""RetroBM-style tests: concepts that NLM later promoted to descriptors, so that gold exists."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import pairwise

from pnrelabel.models.candidates import Scope, Target, last_day_under
from pnrelabel.models.dataset.funnel import Funnel
from pnrelabel.models.label import Label, stand_in
from pnrelabel.models.mesh.introductions import first_year
from pnrelabel.models.mesh.vocabulary import Vocabulary
from pnrelabel.models.recipe import Retrospective


@dataclass(frozen=True, slots=True)
class NewDescriptor:
    ui: str
    year: int
    previous_host: str | None


# Articles in a scope that have any of the headings and, if one is given, an occurrence of the concept.
Counter = Callable[[frozenset[str], Scope, str | None], int]


def split_at(label: Label, year: int) -> Target:
    """NLM does not re-index, so only articles from the descriptor's first year on have gold."""
    return Target(
        label,
        Scope(gold=True, completed_from=date(year, 1, 1)),
        Scope(gold=True, completed_to=last_day_under(year - 1)),
    )


def new_descriptors(years: Sequence[tuple[int, Vocabulary]]) -> list[NewDescriptor]:
    """Descriptors that one of the years added and the last still has. Ids are compared, not notes or dates."""
    found = {}
    for (old_year, old), (new_year, new) in pairwise(years):
        for ui, descriptor in new.descriptors.items():
            if ui not in old.descriptors and ui in years[-1][1].descriptors:
                host = old.holders.get(descriptor.preferred.ui)
                found[ui] = NewDescriptor(ui, first_year(descriptor, old_year, new_year), host.ui if host else None)
    return list(found.values())


def promoted_targets(
    years: Sequence[tuple[int, Vocabulary]], count: Counter, rules: Retrospective
) -> tuple[Funnel[NewDescriptor], list[Target]]:
    latest = years[-1][1]

    @cache
    def target(new: NewDescriptor) -> Target:
        return split_at(stand_in(latest, new.ui, (str(new.previous_host),)), new.year)

    def earlier(new: NewDescriptor, concept_ui: str | None = None) -> int:
        return count(latest.family(target(new).label.hosts), target(new).history, concept_ui)

    wider = "compare MeSH years that are further apart"
    funnel = Funnel("new descriptors", new_descriptors(years))
    funnel.keep("a promoted concept", lambda n: n.previous_host, wider)
    funnel.keep("its previous host is its parent", lambda n: n.previous_host in latest.parents(n.ui), wider)
    funnel.keep(
        "one concept and a leaf", lambda n: len(latest.descriptors[n.ui].concepts) == 1 and latest.is_leaf(n.ui), wider
    )
    funnel.keep(
        f"on at least {rules.min_gold} articles completed since",
        lambda n: count(frozenset([n.ui]), target(n).scope, None) >= rules.min_gold,
        "load more articles with human indexing from after the promotion, or lower retro.min_gold",
    )
    funnel.keep(
        f"{rules.min_host_articles} to {rules.max_host_articles:,} host articles completed before",
        lambda n: rules.min_host_articles <= earlier(n) <= rules.max_host_articles,
        "load more articles from before the promotion, or widen retro.min_host_articles and retro.max_host_articles",
    )
    funnel.keep(
        f"at least {rules.min_co} CO positives among those",
        lambda n: earlier(n, target(n).label.ui) >= rules.min_co,
        "lower retro.min_co",
    )
    if not funnel.rows[0]["descriptors"]:
        funnel.problem = f"no labels are left: these years add no descriptor; {wider}"
    return funnel, [target(new) for new in funnel.members]
