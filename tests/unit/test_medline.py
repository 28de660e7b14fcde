from datetime import date
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pnrelabel import InputError
from pnrelabel.ingest import xml
from pnrelabel.ingest.medline import Book, Citation, read_medline
from tests.builders import SMALL_MESH, citation, deletion, medline_file, mesh_file, write


def read_one(tmp_path, inner):
    record = f"<PubmedArticle><MedlineCitation><PMID>5</PMID>{inner}</MedlineCitation></PubmedArticle>"
    (found,) = read_medline(medline_file(tmp_path / "a.xml", record))
    return found


def test_a_citation_keeps_its_fields(tmp_path):
    record = citation(7, "Zed.", "D900002", "D900001", "D900002", version=2, method="Automated", completed=(2004, 2, 3))
    assert list(read_medline(medline_file(tmp_path / "a.xml.gz", record, deletion(8)))) == [
        Citation(7, 2, False, "Zed.", "An abstract.", "", None, date(2004, 2, 3), True, ("D900002", "D900001")),
        Citation(8, 1, deleted=True),
    ]


@pytest.mark.parametrize("method", [None, "Manual", "Curated"])
def test_indexing_that_a_person_did_or_checked_is_not_automated(tmp_path, method):
    assert not next(read_medline(medline_file(tmp_path / "a.xml", citation(7, method=method)))).automated


def test_text_runs_through_inline_markup_and_sections_are_joined_by_a_space(tmp_path):
    sections = '<AbstractText Label=""><b>First <i>aim</i>.</b></AbstractText><AbstractText/>'
    sections += (
        '<AbstractText Label="END">H<sub>2</sub>O\n  rose.</AbstractText><CopyrightInformation>c</CopyrightInformation>'
    )
    assert read_one(tmp_path, f"<Article><Abstract>{sections}</Abstract></Article>").abstract == "First aim. H2O rose."


def test_an_english_other_abstract_is_used_only_when_there_is_no_main_one(tmp_path):
    others = '<OtherAbstract Language="fre"><AbstractText>Non.</AbstractText></OtherAbstract>'
    others += '<OtherAbstract Type="PIP"><AbstractText>Yes.</AbstractText></OtherAbstract>'
    main = "<Article><Abstract><AbstractText>Main.</AbstractText></Abstract></Article>"
    assert read_one(tmp_path, others).abstract == "Yes."
    assert read_one(tmp_path, main + others).abstract == "Main."


@pytest.mark.parametrize(
    ("titles", "expected"),
    [
        ("<ArticleTitle>[Not Available].</ArticleTitle><VernacularTitle>Le rhume.</VernacularTitle>", "Le rhume."),
        ("<ArticleTitle>[Not Available].</ArticleTitle>", ""),
        ("<ArticleTitle/>", ""),
    ],
)
def test_a_placeholder_is_no_title(tmp_path, titles, expected):
    assert read_one(tmp_path, f"<Article>{titles}</Article>").title == expected


@pytest.mark.parametrize("published", ["<Year>1998</Year>", "<MedlineDate>Winter 1998-1999</MedlineDate>"])
def test_the_year_is_the_first_one_in_the_date(tmp_path, published):
    journal = f"<Article><Journal><JournalIssue><PubDate>{published}</PubDate></JournalIssue></Journal></Article>"
    assert read_one(tmp_path, journal).year == 1998


def test_ids_of_other_articles_and_of_chemicals_are_not_taken(tmp_path):
    inner = (
        "<CommentsCorrectionsList><CommentsCorrections><PMID>9</PMID></CommentsCorrections></CommentsCorrectionsList>"
    )
    found = read_one(tmp_path, inner + '<ChemicalList><NameOfSubstance UI="D900009"/></ChemicalList>')
    assert (found.pmid, found.headings) == (5, ())


def test_the_old_root_element_gives_the_same_citations(tmp_path):
    record = citation(7, "Zed.", "D900001")
    bare = record.replace("<PubmedArticle>", "").replace("</PubmedArticle>", "")
    old = write(tmp_path / "old.xml", f"<MedlineCitationSet>{bare}</MedlineCitationSet>")
    assert list(read_medline(old)) == list(read_medline(medline_file(tmp_path / "new.xml", record))) != []


def test_a_book_is_set_apart_and_the_next_article_is_read(tmp_path):
    book = "<PubmedBookArticle><BookDocument><PMID>3</PMID></BookDocument></PubmedBookArticle>"
    first, second = read_medline(medline_file(tmp_path / "a.xml", book, citation(4)))
    assert isinstance(first, Book)
    assert second.pmid == 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("PMID- 1\nTI  - A title.", "not XML"),
        ("<html><body><p>Not found<br></body></html>", "a web page"),
        ("<Other/>", "the root <Other>"),
        (f"<PubmedArticleSet>{citation(1)}", "cut short"),
        (f"<PubmedArticleSet>{citation('x1')}</PubmedArticleSet>", "'x1', version '1', is not a PMID"),
        (f"<PubmedArticleSet>{citation(1, 'A.', '')}</PubmedArticleSet>", "heading has no UI"),
        (f"<PubmedArticleSet>{citation(1, completed=(2001, 2, 30))}</PubmedArticleSet>", "not a date"),
    ],
)
def test_a_wrong_file_is_refused_with_its_name_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"bad.xml: .*{cause}"):
        list(read_medline(write(tmp_path / "bad.xml", text)))


def test_a_mesh_file_is_named_for_what_it_is(tmp_path):
    with pytest.raises(InputError, match="this is a MeSH descriptor file, not a PubMed citation file"):
        list(read_medline(mesh_file(tmp_path / "a.xml", *SMALL_MESH)))


def test_a_record_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(xml, "MAX_RECORD_BYTES", 1 << 20)
    with pytest.raises(InputError, match="larger than the limit of 1 MB"):
        list(read_medline(medline_file(tmp_path / "a.xml.gz", citation(1, "<i>a</i>" * 200_000))))


def test_an_entity_cannot_bring_another_file_in(tmp_path):
    declaration = f'<!DOCTYPE a [<!ENTITY x SYSTEM "{write(tmp_path / "other.txt", "text").as_uri()}">]>'
    with pytest.raises(InputError, match="Entity 'x' not defined"):
        list(
            read_medline(
                write(tmp_path / "a.xml", f"{declaration}<PubmedArticleSet>{citation(1, '&x;')}</PubmedArticleSet>")
            )
        )


WORDS = st.lists(st.text(st.characters(categories=["L", "N", "P", "Sm"]), min_size=1), min_size=1).map(" ".join)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(st.integers(1, 2**31 - 1), WORDS, WORDS), min_size=1, max_size=4), st.data())
def test_written_citations_read_back_and_no_cut_file_does(tmp_path_factory, rows, data):
    records = (citation(pmid, escape(title), abstract=escape(abstract)) for pmid, title, abstract in rows)
    path = medline_file(tmp_path_factory.mktemp("xml") / data.draw(st.sampled_from(["a.xml", "a.xml.gz"])), *records)
    assert [(c.pmid, c.title, c.abstract) for c in read_medline(path)] == rows
    path.write_bytes(path.read_bytes()[: data.draw(st.integers(0, path.stat().st_size - 1))])
    with pytest.raises(InputError):
        list(read_medline(path))
