from dataclasses import astuple

import pytest

from pnrelabel.ingest.mesh import read_mesh
from pnrelabel.models.mesh.changes import Change, changes
from pnrelabel.models.mesh.vocabulary import Vocabulary
from tests.builders import SMALL_MESH, concept, descriptor

FEVER = concept("M1", "Fever")
UNDER_ZED = "subordinate concept of Zed (D900001)"


def zed(*narrower):
    return descriptor(1, "Zed", narrower=narrower)


@pytest.mark.parametrize(
    ("other_year", "kind", "holder", "place"),
    [
        ([zed()], "removed", "D900001", "not in MeSH"),
        ([zed(concept("M1", "Fever", relation="BRD"))], "removed", "D900001", "broader concept of Zed (D900001)"),
        ([zed(concept("M1", "Fever", relation="REL"))], "removed", "D900001", "related concept of Zed (D900001)"),
        (
            [zed(), descriptor(2, "Fever", concept_ui="M1")],
            "promoted",
            "D900002",
            "preferred concept of Fever (D900002)",
        ),
        ([descriptor(1, "Fever", concept_ui="M1")], "promoted", "D900001", "preferred concept of Fever (D900001)"),
    ],
)
def test_a_label_that_ends_is_removed_or_promoted_and_the_reverse_is_new(other_year, kind, holder, place):
    label, other = Vocabulary([zed(FEVER)]), Vocabulary(other_year)
    assert changes(label, other) == [Change(kind, "M1", "Fever", holder, UNDER_ZED, place)]
    assert changes(other, label) == [Change("new", "M1", "Fever", "D900001", place, UNDER_ZED)]


def test_a_concept_can_have_several_changes():
    old = Vocabulary([zed(concept("M1", "Fever", "ZF", "Ague"))])
    new = Vocabulary([zed(), descriptor(2, "Quux", narrower=(concept("M1", "Pyrexia", "Fever", "ZF", "Heat"),))])
    assert [astuple(change) for change in changes(old, new)] == [
        ("moved", "M1", "Pyrexia", "D900002", UNDER_ZED, "subordinate concept of Quux (D900002)"),
        ("renamed", "M1", "Pyrexia", "D900002", "Fever", "Pyrexia"),
        ("terms", "M1", "Pyrexia", "D900002", "Ague", "Heat; Pyrexia"),
    ]


def test_changes_to_other_concepts_and_to_the_order_of_terms_are_left_out():
    old = Vocabulary([zed(concept("M1", "Fever", "A", "B"), concept("M2", "Phobia", relation="REL"))])
    new = Vocabulary([descriptor(1, "Zee", narrower=(concept("M1", "Fever", "B", "A"),)), *SMALL_MESH[1:]])
    assert changes(old, new) == []


def test_real_promotions_to_new_descriptors_are_found(real_data):
    years = [Vocabulary(read_mesh(real_data / f"mesh/desc{year}.xml.gz")) for year in (2020, 2022, 2024)]
    for old, new, expected in zip(years, years[1:], (35, 45), strict=False):
        promoted = [change for change in changes(old, new) if change.kind == "promoted"]
        assert sum(change.descriptor_ui not in old.descriptors for change in promoted) == expected
