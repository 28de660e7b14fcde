import numpy as np
import pytest

from pnrelabel.models.errors import InputError
from pnrelabel.models.label import concept_label
from pnrelabel.models.screen import Screen, named_only
from pnrelabel.models.vocabulary import Concept, Descriptor, Term, Vocabulary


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


def test_a_saved_screen_loads_only_beside_the_signals_it_was_fitted_on(tmp_path):
    signals = np.linspace(-1, 1, 100, dtype=np.float32)[:, None]
    Screen.fit(signals, signals[:, 0] > 0).save(tmp_path / "screen")
    low, high = Screen.load(tmp_path / "screen").probabilities(signals[[0, -1]])
    assert low < 0.2 < 0.8 < high
    (tmp_path / "screen/screen.json").write_text('{"signals": 0}')
    with pytest.raises(InputError, match="train it again"):
        Screen.load(tmp_path / "screen")
