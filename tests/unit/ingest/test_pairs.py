import pytest

from pnrelabel import InputError
from pnrelabel.ingest.sheets.pairs import read_pairs
from tests.builders import write


def test_an_empty_text_keeps_its_place(tmp_path):
    path = write(tmp_path / "pairs.tsv", "label\ttext\nZed\tOne.\nQuux\t\nRash\nZed\tOne.\n")
    assert list(read_pairs(path)) == [("Zed", "One."), ("Quux", ""), ("Rash", ""), ("Zed", "One.")]


def test_an_unquoted_text_can_begin_with_a_quotation(tmp_path):
    path = write(tmp_path / "pairs.tsv", 'label\ttext\nZed\t"Zed" again, a 5" disc.\nQuux\t"Two ""lines""\nhere"\n')
    assert list(read_pairs(path)) == [("Zed", '"Zed" again, a 5" disc.'), ("Quux", 'Two "lines" here')]


def test_a_text_with_no_label_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 3 has no label"):
        list(read_pairs(write(tmp_path / "pairs.csv", "text,label\nOne.,Zed\nTwo.,\n")))
