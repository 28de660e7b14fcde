"""The target of a concept to publish: one of MeSH's, a user's own, or a back-filled descriptor's."""

from collections.abc import Callable
from dataclasses import replace

from pnrelabel.models.candidates import Target
from pnrelabel.models.label import concept_label, own_label
from pnrelabel.models.mesh.own import Definition
from pnrelabel.models.mesh.vocabulary import Vocabulary


def target_of(
    vocabulary: Vocabulary, ui: str, definition: Definition | None, backfill: Callable[[str], Target]
) -> Target:
    """`backfill` gives the target of a descriptor's own concept."""
    if ui in vocabulary.concepts:
        target = backfill(ui) if vocabulary.concepts[ui].preferred else Target(concept_label(vocabulary, ui))
    else:
        assert definition
        target = Target(own_label(vocabulary, definition))
    if not definition:
        return target
    return replace(target, label=replace(target.label, concept=definition.concept(vocabulary)), definition=definition)
