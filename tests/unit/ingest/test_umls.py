import pytest

from pnrelabel.ingest.semmeddb.umls import read_mrconso
from pnrelabel.models.errors import InputError


def row(cui, concept, source="MSH"):
    return f'{cui}|ENG|P|L1|PF|S1|Y|A1||{concept}|D900001|{source}|MH|D900001|"Zed" Fièvre|0|N||\n'


def read(tmp_path, text):
    path = tmp_path / "MRCONSO.RRF"
    path.write_text(text, encoding="utf-8")
    return list(read_mrconso(path))


def test_each_mesh_pair_comes_once_and_translations_do_not(tmp_path):
    rows = [
        row("C0000007", "M9000001"),
        row("C0000007", "M9000001"),
        row("C9000002", "M9000001", "MSH2020_2019_08_27"),
        row("C9000003", "M9000002", "MSHFRE"),
        row("C9000004", "MSH", "NCI"),
        row("C9000005", ""),
    ]
    text = "\ufeff" + "\n".join(rows).replace("\n", "\r\n")
    assert read(tmp_path, text) == [("M9000001", 7), ("M9000001", 9000002)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (row("C9000001", "M9000001") + row("C9000002", "1", "NCI")[:-2], "line 2 has 17 fields"),
        ("C9000001|T047|B2.2|Disease|AT1||\n", "line 1 has 6 fields"),
        (row("9000001", "M9000001"), "line 1: '9000001' is not a CUI"),
        (row("C9000001", "M9000001", "MSHGER"), "no row has the source MSH"),
        ("", "no row has the source MSH"),
    ],
)
def test_a_wrong_or_cut_file_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
