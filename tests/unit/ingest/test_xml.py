"""Reading XML in pieces changes nothing, and XML can reach nothing outside its file."""

import socket
import tracemalloc
from contextlib import suppress

import pytest

from pnrelabel import InputError
from pnrelabel.ingest.citations.formats import read_medline
from pnrelabel.ingest.reading import xml
from tests.builders import citation, medline_file, write


def titles(path):
    return {found.pmid: found.title for found in read_medline(path)}


def with_authors(pmid, authors):
    return citation(pmid).replace("</Article>", f"{authors}</Article>")


def document(doctype, title="A."):
    return f"<!DOCTYPE PubmedArticleSet {doctype}><PubmedArticleSet>{citation(1, title)}</PubmedArticleSet>"


@pytest.mark.parametrize("size", [1, 100, 400, 1 << 16])
def test_tags_in_comments_and_cdata_are_only_text(tmp_path, monkeypatch, size):
    monkeypatch.setattr(xml, "PIECE_BYTES", size)
    title = "<AuthorList>a</AuthorList></PubmedArticle><!--"
    records = citation(1, "A<!-- b -->c"), f"<!--{citation(2) * 3}-->", citation(3, f"<![CDATA[{title}]]>")
    assert titles(medline_file(tmp_path / "a.xml", *records)) == {1: "Ac", 3: title}


@pytest.mark.parametrize("empty", ["<AuthorList/>", '<AuthorList CompleteYN="N"/>'])
def test_an_empty_element_that_is_not_read_hides_nothing(tmp_path, empty):
    records = with_authors(1, empty), with_authors(2, "<AuthorList><Author/></AuthorList>")
    assert list(titles(medline_file(tmp_path / "a.xml", *records))) == [1, 2]


def test_a_lost_end_tag_does_not_join_two_records(tmp_path):
    records = with_authors(1, "<AuthorList>"), with_authors(2, "<AuthorList></AuthorList>")
    with pytest.raises(InputError, match="not well-formed"):
        titles(medline_file(tmp_path / "a.xml", *records))


@pytest.mark.parametrize("name", ["a.xml", "a.xml.gz"])
@pytest.mark.parametrize("bad", [citation("x"), citation(1, "<i>")], ids=["value", "syntax"])
def test_an_error_far_into_a_file_names_its_line(tmp_path, name, bad):
    three_lines = with_authors(1, "<AuthorList>\n\n</AuthorList>")
    with pytest.raises(InputError, match="line 3002: "):
        titles(medline_file(tmp_path / name, three_lines * 1000, bad, three_lines * 1000))


def test_authors_do_not_count_towards_the_limit_and_are_not_held_in_memory(tmp_path):
    author = f"<Author><Affiliation>{'CERN, Genève. ' * 700}</Affiliation></Author>\n"
    physics = with_authors(2, f'<AuthorList CompleteYN="Y">{author * 3400}</AuthorList>')
    path = medline_file(tmp_path / "a.xml", citation(1), physics, citation(3))
    assert path.stat().st_size > 32 << 20
    tracemalloc.start()
    try:
        assert list(titles(path)) == [1, 2, 3]
        assert tracemalloc.get_traced_memory()[1] < 10 << 20
    finally:
        tracemalloc.stop()


@pytest.fixture(params=[1, 7, 100, 1000])
def all_records_are_large(request, monkeypatch):
    monkeypatch.setattr(xml, "PIECE_BYTES", request.param)
    monkeypatch.setattr(xml, "LARGE_BYTES", request.param)
    monkeypatch.setattr(xml, "MAX_RECORD_BYTES", 2000)


MANY = "<Author>é</Author><!-- </AuthorList> -->\n<![CDATA[<MedlineCitation>]]>MedlineCitation" * 100


@pytest.mark.usefixtures("all_records_are_large")
def test_a_large_record_loses_only_what_is_not_read(tmp_path):
    title = "<AuthorList>a</AuthorList>"
    lists = f"<AuthorList>{MANY}</AuthorList ><GrantList/><GrantList>{'a' * 5000}</GrantList>"
    records = with_authors(1, lists).replace("A title.", f"<![CDATA[{title}]]>"), with_authors(2, lists)
    assert titles(medline_file(tmp_path / "a.xml", *records)) == {1: title, 2: "A title."}


@pytest.mark.usefixtures("all_records_are_large")
@pytest.mark.parametrize("pmids", [(1, "x"), (1, 2, 3, "x")])
def test_an_error_after_large_records_names_its_line(tmp_path, pmids):
    records = (with_authors(pmid, f"<AuthorList>{MANY}</AuthorList>") for pmid in pmids)
    with pytest.raises(InputError, match=f"line {2 + 101 * pmids.index('x')}: 'x' is not a PMID"):
        titles(medline_file(tmp_path / "a.xml", *records))


@pytest.mark.usefixtures("all_records_are_large")
def test_a_lost_end_tag_does_not_join_a_large_record_to_the_next(tmp_path):
    cut_short = with_authors(1, f"<AuthorList>{MANY}").partition("</Article>")[0]
    with pytest.raises(InputError, match="not well-formed"):
        titles(medline_file(tmp_path / "a.xml", cut_short, with_authors(2, "<AuthorList></AuthorList>")))


@pytest.mark.parametrize(("encoding", "count"), [("ISO-8859-1", 1000), ("UTF-16", 3)])
def test_the_declared_encoding_holds_for_the_whole_file(tmp_path, encoding, count):
    text = medline_file(tmp_path / "a.xml", *(citation(n + 1, "Ménière") for n in range(count))).read_text("utf-8")
    (tmp_path / "a.xml").write_text(f'<?xml version="1.0" encoding="{encoding}"?>{text}', encoding)
    assert list(titles(tmp_path / "a.xml").values()) == ["Ménière"] * count


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lambda: document("", f"<i>{'a' * 993}</i>" * 34_000), "larger than the limit of 32 MB"),
        (lambda: document("", "a" * 10_100_000), "past a limit"),
        (lambda: document("", "<i>" * 300 + "</i>" * 300), "past a limit"),
        (lambda: "<!--" + " " * 70_000 + "-->" + document(""), "no XML root element near its start"),
        (lambda: "PMID- 1\nAB  - " + ("a" * 999 + "\n ") * 34_000, "larger than the limit of 32 MB"),
        (lambda: '{"articles":[{"pmid":1,"title":"' + "a" * 4_200_000 + '"}]}', "longer than the limit"),
        (lambda: '{"articles":[{"pmid":1,"title":"' + "a" * 9_000_000 + '"}]}', "longer than the limit"),
        (lambda: '{"articles":[{"pmid":1,"a":' + "[" * 100_000 + "]" * 100_000 + "}]}", "nested too deeply"),
    ],
)
def test_input_past_a_limit_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        titles(write(tmp_path / "a", text()))


def test_entity_expansion_is_refused(tmp_path):
    entities = '<!ENTITY e0 "a">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    with pytest.raises(InputError, match="declares XML entities"):
        titles(write(tmp_path / "a.xml", document(f"[{entities}]", "&e9;")))


def references_to(address):
    include = f'<x:include xmlns:x="http://www.w3.org/2001/XInclude" href="{address}" parse="text"/>'
    return [
        document(f'SYSTEM "{address}"'),
        document(f'SYSTEM "{address}"', "&x;"),
        document(f'[<!ENTITY x SYSTEM "{address}">]', "&x;"),
        document(f'[<!ENTITY % p SYSTEM "{address}">%p;]', "&x;"),
        document("", include),
    ]


def test_no_other_file_is_read(tmp_path):
    outcomes = []
    for text in references_to(write(tmp_path / "other.dtd", '<!ENTITY x "outside">').as_uri()):
        try:
            outcomes.append(titles(write(tmp_path / "a.xml", text))[1])
        except InputError:
            outcomes.append(None)
    assert outcomes == ["A.", None, None, None, ""]


def test_a_dtd_that_is_named_is_not_loaded(tmp_path):
    broken = write(tmp_path / "other.dtd", "<!not a DTD")
    assert titles(write(tmp_path / "a.xml", document(f'SYSTEM "{broken}"'))) == {1: "A."}


def test_no_url_is_opened(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for text in references_to(f"http://127.0.0.1:{server.getsockname()[1]}/a.dtd"):
            with suppress(InputError):
                titles(write(tmp_path / "a.xml", text))
        with pytest.raises(BlockingIOError):
            server.accept()
