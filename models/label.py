"""A label is a concept, with the descriptors whose articles can have it."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from pnrelabel.models.article import Article
from pnrelabel.models.mesh.own import Definition
from pnrelabel.models.mesh.vocabulary import Concept, Vocabulary

TERMS_READ = 4


@dataclass(frozen=True, slots=True)
class Label:
    concept: Concept
    name: str
    hosts: tuple[str, ...]
    host_name: str
    # Set when a descriptor stands in for a subordinate concept, or is back-filled. NLM's heading is then the gold.
    gold: str | None = None
    # Other descriptors that stand in beside it, as the concepts of one host do. Their headings are hidden too.
    siblings: tuple[str, ...] = ()

    @property
    def hidden(self) -> tuple[str, ...]:
        return tuple(sorted({self.gold, *self.siblings})) if self.gold else ()

    @property
    def ui(self) -> str:
        return self.concept.ui

    @property
    def terms(self) -> list[str]:
        """Its name first."""
        return list(dict.fromkeys([self.name, *(term.text for term in self.concept.terms if not term.permuted)]))

    def text(self, style: Literal["name", "terms"]) -> str:
        """What the encoder reads."""
        if style == "name":
            return self.name
        return f"{'; '.join(self.terms[:TERMS_READ])} ({self.host_name})"

    def hide_gold(self, article: Article) -> Article:
        """The article as NLM would have indexed it, were this label only a concept of its host."""
        if (headings := set(article.headings)).isdisjoint(self.hidden):
            return article
        return replace(article, headings=tuple(sorted({*headings, self.hosts[0]}.difference(self.hidden))))


class Kin(NamedTuple):
    """The concepts that compete for the articles of a host."""

    hosts: tuple[str, ...]
    hidden: tuple[str, ...]  # the descriptors of the stand-ins among them
    concepts: tuple[str, ...]
    edited: Concept | None = None  # one of them as a user has defined it


def kin_of(vocabulary: Vocabulary, label: Label) -> Kin:
    """All of them, so that a label does not depend on which others a run was asked for."""
    descriptors, known = vocabulary.descriptors, vocabulary.concepts.get(label.ui)
    if known is None:  # a user's own topic can cut across MeSH's concepts
        return Kin(label.hosts, (), (label.ui,), label.concept)
    subordinate = [concept.ui for concept in descriptors[label.hosts[0]].concepts if concept.subordinate]
    concepts = {label.ui, *subordinate, *(descriptors[ui].preferred.ui for ui in label.hidden)}
    return Kin(label.hosts, label.hidden, tuple(sorted(concepts)), None if known == label.concept else label.concept)


def under_each_host(label: Label) -> list[Label]:
    return [replace(label, hosts=(host,)) for host in label.hosts]


def concepts_read(vocabulary: Vocabulary, label: Label) -> set[str]:
    """Those whose hits the screen reads: its kin under each host, and the hosts' own."""
    kin = (ui for one in under_each_host(label) for ui in kin_of(vocabulary, one).concepts)
    return {*kin, *(vocabulary.descriptors[host].preferred.ui for host in label.hosts)}


def concept_label(vocabulary: Vocabulary, concept_ui: str) -> Label:
    concept, host = vocabulary.concepts[concept_ui], vocabulary.holders[concept_ui]
    return Label(concept, concept.name, (host.ui,), host.name)


def own_label(vocabulary: Vocabulary, definition: Definition) -> Label:
    host = definition.host(vocabulary)
    assert host
    return Label(definition.concept(vocabulary), definition.name, (host.ui,), host.name)


def stand_in(vocabulary: Vocabulary, descriptor_ui: str, hosts: tuple[str, ...]) -> Label:
    """Treat a descriptor as a subordinate concept of `hosts`."""
    descriptor = vocabulary.descriptors[descriptor_ui]
    host_name = vocabulary.descriptors[hosts[0]].name
    return Label(descriptor.preferred, descriptor.name, hosts, host_name, gold=descriptor_ui)
