"""What we write for a spreadsheet is text to it, whichever separator it cuts at, and reads back as it was."""

import csv
import io

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pnrelabel.export import by_label
from pnrelabel.ingest.sheets.reviews import read_decisions

TEXTS = st.lists(st.text("=+-@,;\t\r\n \"'a", max_size=6), min_size=3, max_size=3)


@pytest.mark.parametrize("write", [by_label.csv, by_label.tsv])
@settings(derandomize=True, deadline=None)
@given(TEXTS)
@example(["a;=2+2", "a,=2+2", "a\t=2+2"])
@example(['a;"=2+2', "a;", "=2+2"])
def test_no_cell_is_a_formula_under_any_list_separator(write, texts):
    write(file := io.BytesIO(), ["concept", "title", "reason"], [[texts]])
    for separator in ",;\t":
        rows = csv.reader(io.StringIO(file.getvalue().decode("utf-8-sig"), newline=""), delimiter=separator)
        assert [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))] == []


@pytest.mark.parametrize("write", [by_label.csv, by_label.tsv])
def test_a_guarded_name_is_read_back_as_it_was(write, tmp_path):
    names = ["=Zed", "Zed, (+,-)-Isomer", "Zed; -Wye", "2',3'-Zed", "'-Zed", "Zed,'-Wye", "'Zed'"]
    with (tmp_path / "sheet").open("wb") as file:
        write(file, ["decision", "concept", "pmid"], [[["yes", name, 1] for name in names]])
    assert [row.concept for row in read_decisions(tmp_path / "sheet")] == names
