import pytest

from pnrelabel.ingest.sheets.predictions import read_predictions
from pnrelabel.models.errors import InputError


def read(tmp_path, text):
    path = tmp_path / "predictions.tsv"
    path.write_text(text, encoding="utf-8")
    return list(read_predictions(path))


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("concept_ui\tpmid\tsource\tscore\nM9000001\t41\tco\t0.5\n", ("M9000001", 41, 0.5)),
        ("Score;PMID;Label\n0,5;41;Zed Fever, Early\n", ("Zed Fever, Early", 41, 0.5)),
        ("label,concept_ui,pmid,score\nZed Fever,M9000001,41.0,NA\n", ("M9000001", 41, None)),
        ("Zed Fever, Early\tPMID: 41\n", ("Zed Fever, Early", 41, None)),
        ("M9000001;21.975.581\n", ("M9000001", 21975581, None)),
        ("M9000001,41,1e-3\n", ("M9000001", 41, 0.001)),
    ],
)
def test_columns_are_found_by_name_or_else_by_place(tmp_path, text, row):
    assert read(tmp_path, text) == [row]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("concept,pmid\n", "no predictions"),
        ("41,M9000001\n", "line 1: 'M9000001' is not a PMID"),
        ("M9000001,41\nM9000001,3.1E+07\n", "line 2: .* is not a PMID"),
        ("M9000001;12.000\n", "is not a PMID"),
        ("M9000001,41,high\n", "'high' is not a number"),
        ("M9000001;41;1,234\n", "thousands or decimals"),
        ("concept,pmid,label\nM9000001,41,1\nM9000001,42,0\n", "line 3: the label is '0'"),
        ("M9000001,41\nconcept,pmid\nM9000001,42\n", "line 1 holds data"),
    ],
)
def test_a_doubtful_value_is_refused_with_its_line(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
