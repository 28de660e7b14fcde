from datetime import date

import pytest

from pnrelabel import InputError
from pnrelabel.ingest.citations.citation import Book, Citation
from pnrelabel.ingest.citations.formats import read_medline
from tests.builders import citation, deletion, medline_file, write


def read_one(tmp_path, inner):
    record = f"<PubmedArticle><MedlineCitation><PMID>5</PMID>{inner}</MedlineCitation></PubmedArticle>"
    (found,) = read_medline(medline_file(tmp_path / "a.xml", record))
    return found


def test_a_citation_keeps_its_fields(tmp_path):
    record = citation(
        7,
        "Zed.",
        "D900002",
        "D900001",
        "D900002",
        version=2,
        method="Automated",
        completed=(2004, 2, 3),
        revised=(2019, 6, 5),
    )
    dates = date(2004, 2, 3), date(2019, 6, 5)
    assert list(read_medline(medline_file(tmp_path / "a.xml.gz", record, deletion(8)))) == [
        Citation(7, 2, False, "Zed.", "An abstract.", "", None, *dates, True, ("D900002", "D900001")),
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
        ("Some notes.", "this is not citations"),
        ("<html><body><p>Not found<br></body></html>", "a web page"),
        ("<Other/>", "the root <Other>"),
        (f"<PubmedArticleSet>{citation(1)}", "cut short"),
        (f"<PubmedArticleSet>{citation('x1')}</PubmedArticleSet>", "'x1' is not a PMID"),
        ("<PubmedArticleSet><PubmedArticle/></PubmedArticleSet>", "has no MedlineCitation"),
        ("<PubmedArticleSet><Article>New</Article></PubmedArticleSet>", "<Article> is not a PubMed record"),
        (f"<PubmedArticleSet>{citation(1, completed=(2001, 2, 30))}</PubmedArticleSet>", "not a date"),
    ],
)
def test_a_wrong_file_is_refused_with_its_name_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"bad.xml: .*{cause}"):
        list(read_medline(write(tmp_path / "bad.xml", text)))


def test_bioasq_does_not_know_who_indexed_a_recent_article(tmp_path):
    text = '{"articles":[{"pmid":1,"year":"2021"},{"pmid":2,"year":"2022"}]}'
    assert [record.automated for record in read_medline(write(tmp_path / "a.json", text))] == [False, None]


def test_a_saved_search_keeps_its_fields(tmp_path):
    text = "\ufeff\r\nPMID- 7\r\nDCOM- 20040203\r\nDP  - Winter 2003-2004\r\nTI  - [Not Available].\r\nTT  - Le \r\n"
    text += (
        "      rhume.\r\nOAB - Non.\r\nOABL- fre\r\nOAB - Yes, \r\n      TI  - no tag.\r\nOABL- eng\r\nJID - 01R\r\n"
    )
    text += (
        "MH  - *Zed Disease, Early \r\n      Onset/blood/*drug \r\n      therapy\r\nMH  - Quux\r\nOT  - word\r\n\r\n"
    )
    text += "\ufeffPMID- 8\r\nBTI - A book\r\nTI  - A chapter.\r\n"
    text = text.replace("DP  -", "LR  - 20190605\r\nDP  -")
    headings, dates = ("Zed Disease, Early Onset", "Quux"), (date(2004, 2, 3), date(2019, 6, 5))
    assert list(read_medline(write(tmp_path / "a.nbib", text))) == [
        Citation(7, 1, False, "Le rhume.", "Yes, TI - no tag.", "01R", 2003, *dates, False, headings),
        Book(),
    ]


def test_bioasq_values_can_be_null_numbers_or_text_that_cannot_be_stored(tmp_path):
    text = r'{"articles":[{"pmid":7,"year":"null","title":null,"abstractText":"a\u0000b\ud800c \ud83d\ude00"}]}'
    assert list(read_medline(write(tmp_path / "a.json", text))) == [Citation(7, 1, abstract="a b c \U0001f600")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("PMID- 1\nTI  - A.\nSO  - J.\n\nPMID- 2\nTI  - Cut he", "the last record, at line 5, has no SO field"),
        ("PMID- 1\nOWN - NLM\nSTAT- MEDLINE\nLR  - 20200101\nIS  - 1\nTI  - Cut he", "at line 1, has no SO field"),
        ("PMID- 1\nTI  - A.\n\nTI  - B.\n", "two TI fields"),
        ("PMID- 1\nTI  - A\nnot indented\n", "line 3 is not a tagged field"),
        ("PMID- 1\n\nPMID- PMC2\n", "the record at line 3: 'PMC2' is not a PMID"),
        ('{"articles":[\n{"pmid":1},\n{"title":"A."}]}', "line 3: in record 2, '' is not a PMID"),
        ('{"articles":[{"pmid":1,"meshMajor":"Zed"}]}', "meshMajor is not a list"),
        ('{"articles":[{"pmid":1}]}{"articles":[]}', "expected a record"),
        ('{"questions":[]}', 'does not begin with {"articles"'),
    ],
)
def test_a_damaged_saved_search_or_bioasq_file_is_refused_with_the_place(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        list(read_medline(write(tmp_path / "bad", text)))
