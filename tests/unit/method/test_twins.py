import pytest

from pnrelabel.models.screen.twins import twins
from tests.builders import concept, descriptor


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Zed Disease, Early Onset", "Late-Onset Zed Disease", True),
        ("Zed Ataxia Type 2", "Zed Ataxia Type 4", True),
        ("Zed Disease, Early Onset", "Familial Zed Disease", False),
        ("Zed Cancer", "Zed Carcinoma", False),
        ("Acute Zed Fever", "Zed Fever", False),
        ("Zed", "Zod", False),
    ],
)
def test_twins_differ_in_one_qualifying_word(one, other, expected):
    host = descriptor(1, "Late Zed Fever", narrower=(concept("M1", one), concept("M2", other)))
    assert twins(host) == ({"M1": ["M2"], "M2": ["M1"]} if expected else {})
