import pytest

from pnrelabel.models.label import concept_label
from pnrelabel.models.mesh.vocabulary import Concept, Descriptor, Term, Vocabulary
from pnrelabel.models.screen.named_only import named_only


@pytest.mark.parametrize(
    ("name", "tag", "host", "number", "expected"),
    [
        ("Tylenol", None, "Acetaminophen", "D02.065", True),
        ("Zedidine Hydrochloride", None, "Zedidine", "D03.383", True),
        ("Zedicade", None, "Zediximab", "D12.776", True),
        ("Zedilon", "TRD", "Sutures", "E07.858", True),
        ("ZD-135", "LAB", "Zedamycins", "D02.065", True),
        ("Zedamycin B", None, "Zedamycins", "D02.065", False),
        ("beta-Zedulin", None, "Zedulin", "D12.776", False),
        ("Presenile Dementia", None, "Alzheimer Disease", "C10.228", False),
    ],
)
def test_brands_codes_and_salts_are_known_by_name_only(name, tag, host, number, expected):
    concepts = Concept("M1", host, True, (Term(host),)), Concept("M2", name, False, (Term(name, tag),), "NRW")
    vocabulary = Vocabulary([Descriptor("D1", host, concepts, (number,))])
    assert named_only(concept_label(vocabulary, "M2"), vocabulary) is expected


def test_a_concept_of_a_check_tag_is_known_by_name_only():
    concepts = Concept("M1", "Adolescent", True), Concept("M2", "Youth", False)
    vocabulary = Vocabulary([Descriptor("D000293", "Adolescent", concepts, ("M01.060.057",))])
    assert named_only(concept_label(vocabulary, "M2"), vocabulary)
