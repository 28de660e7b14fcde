import pytest

from pnrelabel import NotFoundError
from pnrelabel.models.mesh.lookup import Lookup
from pnrelabel.models.mesh.vocabulary import Vocabulary
from tests.builders import FEVER, SMALL_MESH, concept, descriptor

TREE = Vocabulary(
    [
        descriptor(1, "Top", "C01"),
        descriptor(2, "Other top", "D01"),
        descriptor(3, "In both", "D01.5", "C01.5"),
        descriptor(4, "Under one place of it", "C01.5.7"),
    ]
)


def test_a_descriptor_has_a_parent_for_each_place_in_the_tree():
    assert TREE.parents("D900003") == ("D900001", "D900002")
    assert TREE.parents("D900001") == ()


def test_a_family_follows_tree_numbers_and_not_descriptors():
    assert TREE.family(["D900001"]) == {"D900001", "D900003", "D900004"}
    assert TREE.family(["D900002"]) == {"D900002", "D900003"}
    assert TREE.lineage("D900004") == {"D900001", "D900003", "D900004"}
    assert [TREE.is_leaf(ui) for ui in TREE.descriptors] == [False, False, False, True]


@pytest.mark.parametrize("typed", ["M9000101", " m9000101", "Zed Fever", "zed-FEVER", "zf"])
def test_a_concept_is_found_by_id_name_or_term_in_any_case(typed):
    assert Lookup(Vocabulary(SMALL_MESH)).concept(typed).ui == FEVER


def test_an_unknown_name_gets_the_nearest_ones():
    with pytest.raises(NotFoundError, match=r"nearest: Zed Fever \(M9000101\)"):
        Lookup(Vocabulary(SMALL_MESH)).concept("Zed Feaver")


def test_a_term_of_two_concepts_is_not_guessed():
    twins = descriptor(1, "Host", narrower=(concept("M1", "One", "XY"), concept("M2", "Two", "XY")))
    with pytest.raises(NotFoundError, match=r"can mean One \(M1\); Two \(M2\)"):
        Lookup(Vocabulary([twins])).concept("xy")
