import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pnrelabel.ingest.sheets.sheet import read_sheet
from pnrelabel.models.errors import InputError

COLUMNS = {"label": ["label", "concept_name"], "text": ["text"], "note": ["note"]}
CELLS = st.text('aé \xa0,;\t"\n', min_size=1, max_size=8).filter(str.strip)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("sheet") / "pairs.csv"

    def read(text):
        path.write_bytes(text.encode())
        return list(read_sheet(path, COLUMNS, ["label", "text"]))

    return read


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(CELLS, CELLS), max_size=4),
    st.sampled_from("\t,;"),
    st.sampled_from(["", "\ufeff", "Pairs, second draft\n\n", "sep={}\n"]),
)
def test_what_a_spreadsheet_writes_reads_back(read, pairs, delimiter, opening):
    out = io.StringIO()
    rows = [(" TEXT", "other", "Concept Name "), ("", "", ""), *((text, "x", label) for label, text in pairs)]
    csv.writer(out, delimiter=delimiter).writerows(rows)
    found = read(opening.format(delimiter) + out.getvalue())
    assert [(row["label"].split(" "), row["text"].split(" "), row["note"]) for _, row in found] == [
        (label.split(), text.split(), "") for label, text in pairs
    ]


def test_line_numbers_count_titles_blank_lines_and_breaks_in_cells(read):
    assert [line for line, _ in read('Title\nlabel,text\na,"b\nc"\n\nlabel,text\nd,e')] == [3, 7]


def test_excels_hint_can_name_any_delimiter(read):
    assert read("sep=|\nlabel|text\na,b|c\n") == [(3, {"label": "a,b", "text": "c", "note": ""})]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "is empty"),
        ("label,words\na,b\n", "no header with the columns 'label' and 'text'"),
        ("label,text,Text\na,b,c\n", "line 1: two columns are called 'text'"),
        ("label,text\nZed Fever, Early,b\n", "line 2 has 3 cells, not 2"),
        ("label,text\na,b\nc\n", "line 3 has no text"),
        ('label,text\na,"b\nc,d\n', "line 2: a cell that begins with a double quote"),
    ],
)
def test_an_ambiguous_sheet_is_refused_with_the_line(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
