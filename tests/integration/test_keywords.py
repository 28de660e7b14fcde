"""The keywords that authors give, from the file to the label."""

import pytest

from pnrelabel.db.corpus import files
from tests.builders import ZED, citation, deletion, medline_file, write
from tests.labelled import sql

STEADY = [citation(n, "Nothing.", ZED.ui) for n in range(100, 140)]  # so that a few more do not outgrow the pool
XML = """<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>1</PMID>
<KeywordList Owner="NASA"><Keyword>Space</Keyword></KeywordList>
<KeywordList Owner="NOTNLM"><Keyword><i>Zed</i> fever</Keyword><Keyword/><Keyword>rash</Keyword></KeywordList>
<KeywordList><Keyword>Unowned</Keyword></KeywordList>
<KeywordList Owner="NOTNLM"><Keyword>rash</Keyword><Keyword>itch</Keyword></KeywordList>
</MedlineCitation></PubmedArticle></PubmedArticleSet>"""
TEXT = """PMID- 2
OTO - NOTNLM
OT  - another record's
SO  - J.

PMID- 1
OT  - Unowned
OTO - NOTNLM
OT  - Zed
      fever
OT  - *rash
OTO - NASA
OT  - Space
OTO - NOTNLM
OT  - itch
SO  - J.
"""


def labelled(client, exported):
    client.relabel(weak_only=True)
    return [(int(row[1]), row[-1]) for row in exported(client)]


@pytest.mark.parametrize("content", [XML, TEXT], ids=["xml", "text"])
def test_only_the_authors_keywords_are_stored(zed, tmp_path, content):
    zed.ingest("medline", write(tmp_path / "citations", content))
    assert zed.show_article(1)["keywords"] == ["Zed fever", "rash", "itch"]


def test_a_term_counts_within_one_keyword_and_the_text_speaks_first(zed, tmp_path, exported):
    records = (
        citation(1, "A rash.", ZED.ui, keywords=["rash", "tropical zed fevers"]),
        citation(2, "A rash.", ZED.ui, abstract="It was Zed", keywords=["fever", "zed", "fever"]),
        citation(3, "Zed-fever.", ZED.ui, keywords=["zed fever"]),
    )
    zed.ingest("medline", medline_file(tmp_path / "a.xml", *records))
    assert labelled(zed, exported) == [(1, "keyword: zed fevers"), (3, "term: Zed-fever")]
    assert zed.show_article(1)["labels"][0]["sentence"] == "Keywords: rash; tropical zed fevers"


def test_a_citation_whose_keywords_change_is_matched_again(zed, tmp_path, exported):
    for keywords, expected in [([], []), (["zed fever"], [(1, "keyword: zed fever")]), (["rash"], [])]:
        zed.ingest("medline", medline_file(tmp_path / "a.xml", *STEADY, citation(1, "No.", ZED.ui, keywords=keywords)))
        assert labelled(zed, exported) == expected


def test_a_file_that_was_loaded_without_keywords_gets_them_and_undoes_no_later_file(zed, tmp_path, exported):
    records = [citation(pmid, "No.", ZED.ui, keywords=["zed fever"]) for pmid in (1, 2, 3)]
    zed.ingest("medline", first := medline_file(tmp_path / "first.xml", *STEADY, *records))
    zed.ingest("medline", medline_file(tmp_path / "pubmed26n0001.xml", citation(2, "Revised.", ZED.ui), deletion(3)))
    sql(zed, "UPDATE citations SET keywords = '{}'")
    sql(zed, "UPDATE files SET counts = counts - 'keywords'")
    assert labelled(zed, exported) == []
    before = zed._store.transact(files.corpus)

    assert zed.ingest("medline", first).result()["files"][0]["counts"]["keywords"] == 3
    assert labelled(zed, exported) == [(1, "keyword: zed fever")]
    assert zed._store.transact(files.corpus) != before
