"""What became of the labels from one year of MeSH to another."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from pnrelabel.models.mesh.vocabulary import Vocabulary

Kind = Literal["new", "promoted", "renamed", "moved", "removed", "terms"]
RELATIONS = {"BRD": "broader", "REL": "related"}


@dataclass(frozen=True, slots=True, order=True)
class Change:
    """`name` and `descriptor_ui` are the new year's, unless the concept has left MeSH.

    new: it has become subordinate. Before, it was absent, preferred (its descriptor was demoted), broader or related.
    promoted: it has become the preferred concept of a descriptor, which can be the one that held it.
    removed: it has left MeSH, or is now marked broader or related.
    moved: it is subordinate in both years, to different descriptors.
    terms: `before` lists the terms that it lost, and `after` those that it gained.
    """

    kind: Kind
    concept_ui: str
    name: str
    descriptor_ui: str
    before: str
    after: str


def changes(old: Vocabulary, new: Vocabulary) -> list[Change]:
    """Of the concepts that are subordinate in either year, sorted by kind and then by concept."""
    found = []
    for ui in {ui for year in (old, new) for ui, concept in year.concepts.items() if concept.subordinate}:
        last = new if ui in new.concepts else old
        for kind, before, after in _differences(old, new, ui):
            found.append(Change(kind, ui, last.concepts[ui].name, last.holders[ui].ui, before, after))
    return sorted(found)


def has_own_descriptor(vocabulary: Vocabulary, concept_ui: str, former_host: str) -> bool:
    """Whether a concept has been promoted out of its host, so that NLM itself labels the newer articles with it."""
    concept = vocabulary.concepts.get(concept_ui)
    return bool(concept and concept.preferred and vocabulary.holders[concept_ui].ui != former_host)


def _differences(old: Vocabulary, new: Vocabulary, ui: str) -> Iterator[tuple[Kind, str, str]]:
    was, now = old.concepts.get(ui), new.concepts.get(ui)
    places = _place(old, ui), _place(new, ui)
    if not (was and was.subordinate):
        yield "new", *places
    elif not (now and now.subordinate):
        yield "promoted" if now and now.preferred else "removed", *places
    elif old.holders[ui].ui != new.holders[ui].ui:
        yield "moved", *places
    if was and now:
        if was.name != now.name:
            yield "renamed", was.name, now.name
        before, after = ({term.text for term in concept.terms} for concept in (was, now))
        if before != after:
            yield "terms", "; ".join(sorted(before - after)), "; ".join(sorted(after - before))


def _place(year: Vocabulary, ui: str) -> str:
    if ui not in year.concepts:
        return "not in MeSH"
    concept, holder = year.concepts[ui], year.holders[ui]
    role = "preferred" if concept.preferred else RELATIONS.get(concept.relation or "", "subordinate")
    return f"{role} concept of {holder.name} ({holder.ui})"
