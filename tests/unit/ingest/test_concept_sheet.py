import pytest

from pnrelabel import InputError
from pnrelabel.ingest.sheets.concepts import Row, read_concepts
from tests.builders import write


def read(tmp_path, terms="", examples=""):
    cells = ('"{}"'.format(cell.replace('"', '""')) for cell in ("Zed", terms, examples))
    (row,) = read_concepts(write(tmp_path / "a.csv", f"concept,terms,examples\n{','.join(cells)}\n"))
    return row


def test_bars_and_line_breaks_separate_items_but_do_not_cut_a_name(tmp_path):
    text = 'Concept,Descriptor,Synonyms,Not terms\r\n"Zed\nChill",D900001,"a b |c\r\nd, e\n\n",x||y\nWye,,f'
    assert list(read_concepts(write(tmp_path / "a.csv", text))) == [
        Row(2, "", "Zed Chill", "D900001", ["a b", "c", "d, e"], ["x", "y"], []),
        Row(7, "", "Wye", "", ["f"], [], []),
    ]


@pytest.mark.parametrize(
    ("cell", "pmids"),
    [
        ("101|102 103, 104;105\n106", [101, 102, 103, 104, 105, 106]),
        ("101,102,103", [101, 102, 103]),
        ("PMID: 7, pmid8", [7, 8]),
        ("31,452,104", [31452104]),
        ("31452104,00", [31452104]),
    ],
)
def test_examples_are_read_as_people_and_spreadsheets_write_them(tmp_path, cell, pmids):
    assert read(tmp_path, examples=cell).examples == pmids


def test_examples_that_a_spreadsheet_has_made_one_number_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 2: '3.14521E\+15' is not a PMID"):
        read(tmp_path, examples="3.14521E+15")


def test_quotes_around_a_term_are_taken_off(tmp_path):
    assert read(tmp_path, "\"hot zed\" | “cold zed” | 'wet zed' | 5' end").terms == [
        *("hot zed", "cold zed", "wet zed", "5' end")
    ]


@pytest.mark.parametrize(
    "term", ["HLA-B*27", "benzo[a]pyrene", "[18F]FDG", "t(9;22)", "head and neck cancer", "OR", "NOTCH OR1A1", "β"]
)
def test_a_real_name_is_not_taken_for_a_query(tmp_path, term):
    assert read(tmp_path, term).terms == [term]


@pytest.mark.parametrize(
    ("term", "cause"),
    [
        *((term, "a wildcard") for term in ("dement*", "*itis", "tumo?r", "dement$", "wom#n")),
        *((term, "a search operator") for term in ("a OR b", '"a"AND"b"', "NOT b", "a adj3 b", "a NEAR/2 b")),
        *((term, "a field tag") for term in ("zed[tiab]", '"a b"[Title/Abstract]', "zed [sh]", "zed.ti,ab.")),
        ("hot zed; cold zed", "a separator"),
        ("--", "no letter or digit"),
        ('""', "no letter or digit"),
        ("z" * 201, "limit of 200 characters"),
    ],
)
def test_a_term_that_the_matcher_would_misread_is_refused(tmp_path, term, cause):
    with pytest.raises(InputError, match=f"a.csv: line 2: .*{cause}"):
        read(tmp_path, f"fine|{term}")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("concept,terms\n", "no rows"), ("concept,words\nZed,a", "no header"), ("concept,terms\n,a", "2 has no concept")],
)
def test_a_sheet_that_defines_nothing_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        list(read_concepts(write(tmp_path / "a.csv", text)))
