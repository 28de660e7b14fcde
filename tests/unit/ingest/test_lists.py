import pytest

from pnrelabel.ingest.sheets.lists import read_list
from pnrelabel.models.errors import InputError

NAME = "Zed Disease, Early Onset"


def read(tmp_path, text):
    path = tmp_path / "concepts.txt"
    path.write_text(text, encoding="utf-8")
    return read_list(path)


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        (f"{NAME}\n\n  M9000001 \n", [(1, NAME), (3, "M9000001")]),
        (f'"{NAME}",,\n,,\nM9000001,,\n', [(1, NAME), (3, "M9000001")]),
        (f'My list\nConcept\n"{NAME}"\n{NAME}\n', [(3, NAME), (4, NAME)]),
        (f'name;Concept UI\n"{NAME}";M9000001\n', [(2, "M9000001")]),
        ("Zed Fever\n# concepts\nConcept, Self\n", [(1, "Zed Fever"), (3, "Concept, Self")]),
    ],
)
def test_entries_keep_their_commas_with_or_without_a_header(tmp_path, text, entries):
    assert read(tmp_path, text) == entries


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("concept\n", "no entries"),
        ("M9000001\nconcept\nM9000002\n", "line 1 holds data but is above the header on line 2"),
        ("M9000001\tZed Fever\n", "line 1 has 2 cells"),
    ],
)
def test_a_list_that_would_lose_entries_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
