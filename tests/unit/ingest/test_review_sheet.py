import pytest

from pnrelabel import InputError
from pnrelabel.ingest.sheets.reviews import read_decisions
from tests.builders import write


def read(tmp_path, text):
    return list(read_decisions(write(tmp_path / "review.csv", text)))


@pytest.mark.parametrize(("yes", "no"), [("accept", "REJECT"), ("Yes", "no"), ("y", "N"), (1, 0), ("TRUE", "False")])
def test_decisions_are_read_in_any_spelling_and_blank_ones_skipped(tmp_path, yes, no):
    text = f"Decision;concept;concept_ui;PMID;title\n{yes};Zed;M9000101;41;A\n;Zed;M9000101;42;B\n;;;;a note\n"
    text += f" {no} ;Zed;M9000101;43.0;C\n"
    assert read(tmp_path, text) == [(2, "M9000101", 41, True), (5, "M9000101", 43, False)]


def test_a_concept_can_be_given_by_name(tmp_path):
    assert read(tmp_path, 'concept,pmid,decision\n"Fever, Zed",41,y\n') == [(2, "Fever, Zed", 41, True)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("concept,pmid,decision\nZed,41,yes\nZed,42,maybe\n", "line 3: 'maybe' is not a decision"),
        ("concept,pmid,decision\nZed,3.1E+07,yes\n", "line 2: .* is not a PMID"),
        ("concept,pmid,decision\n,41,yes\n", "line 2: the decision has no concept"),
        ("concept,pmid\nZed,41\n", "no header with .*'decision'"),
    ],
)
def test_a_doubtful_row_is_refused_with_its_line(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
