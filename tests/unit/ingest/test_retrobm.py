import json

import pytest

from pnrelabel.ingest.retrobm import Document, UseCase, read_documents, read_use_cases
from pnrelabel.models.errors import InputError

HEADER = "#Train,Descr. UI,Descr. Name,PHs UIs,#PHex,PHex UIs,CUI\n"
CASE = '"12","D900003","Zed Fever, Early","D900001","2","D900001~D900002","C9000001"\n'
TEST = {"pmid": 41, "title": "A  title", "abstractText": "Ends ]}", "year": None, "Descriptor_UIs": ["D900001"]}
TRAIN = TEST | {"pmid": 42, "year": "2004", "weakLabel": []}


def save(tmp_path, text):
    path = tmp_path / "file"
    path.write_text(text, encoding="utf-8")
    return path


def documents(*records):
    return '{"documents":[\n' + ",\n".join(map(json.dumps, records)) + "]}"


def test_a_use_case_has_its_valid_descriptors_and_hosts(tmp_path):
    expected = UseCase("D900003", "Zed Fever, Early", valid=("D900001", "D900002"), hosts=("D900001",))
    assert read_use_cases(save(tmp_path, HEADER + CASE)) == [expected]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER.replace("PHex UIs,", "") + CASE, "no header .* 'PHex UIs'"),
        (HEADER + CASE.replace('"12",', ""), "line 2 has 6 cells, not 7"),
        (HEADER + '"0",' + CASE, "line 2 has 8 cells, not 7"),
        (HEADER + CASE.replace("~", " "), "not a descriptor UI"),
        (HEADER + CASE + CASE.replace("Early", "Late"), "line 3: D900003 is listed twice"),
        (HEADER, "no use cases"),
    ],
)
def test_use_cases_that_do_not_fit_their_header_are_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_use_cases(save(tmp_path, text))


@pytest.mark.parametrize("ending", ["]}", "\n]}\n", ",\r\n]}\r\n\r\n"])
def test_absent_weak_labels_differ_from_none_found(tmp_path, ending):
    assert list(read_documents(save(tmp_path, documents(TEST, TRAIN)[:-2] + ending))) == [
        Document(41, "A title", "Ends ]}", None, ("D900001",), None),
        Document(42, "A title", "Ends ]}", 2004, ("D900001",), ()),
    ]


def test_documents_cut_at_any_place_are_refused(tmp_path):
    text = documents(TEST, TRAIN)
    for length in range(len(text)):
        with pytest.raises(InputError):
            list(read_documents(save(tmp_path, text[:length])))


@pytest.mark.parametrize("change", [{"pmid": "x"}, {"year": "soon"}, {"title": 5}, {"Descriptor_UIs": None}])
def test_a_wrong_value_is_refused_with_its_line(tmp_path, change):
    with pytest.raises(InputError, match="line 3: "):
        list(read_documents(save(tmp_path, documents(TEST, TRAIN | change))))
