"""Write citations in each input format. Formats that have no UIs get the headings as their names."""

import json
import textwrap
from xml.sax.saxutils import escape, quoteattr


def medline_citation(c, uis=True):
    names = "".join(
        f"<MeshHeading><DescriptorName{f' UI={quoteattr(h)}' if uis else ''}>{escape(h)}</DescriptorName>"
        '<QualifierName UI="Q900001">blood</QualifierName></MeshHeading>'
        for h in c.headings
    )
    return f"""<MedlineCitation><PMID Version="1">{c.pmid}</PMID>
<Article><Journal><JournalIssue><PubDate><Year>{c.year or ""}</Year></PubDate></JournalIssue></Journal>
<ArticleTitle>{escape(c.title)}</ArticleTitle><Abstract><AbstractText>{escape(c.abstract)}</AbstractText></Abstract>
<AuthorList CompleteYN="Y">\n<Author/>\n</AuthorList></Article>
<MedlineJournalInfo><NlmUniqueID>{c.journal}</NlmUniqueID></MedlineJournalInfo>
<MeshHeadingList>{names}</MeshHeadingList></MedlineCitation>"""


def pubmed_xml(citations):
    records = (f"<PubmedArticle>{medline_citation(c)}<PubmedData>\n</PubmedData></PubmedArticle>\n" for c in citations)
    return f'<?xml version="1.0" ?>\n<PubmedArticleSet>\n{"".join(records)}</PubmedArticleSet>'


def xml_before_2015(citations):
    return f"<MedlineCitationSet>{''.join(medline_citation(c, uis=False) for c in citations)}</MedlineCitationSet>"


def pubmed_text(citations):
    def field(tag, value):
        lines = textwrap.wrap(str(value or ""), 80, break_long_words=False, break_on_hyphens=False)
        return f"{tag:4}- " + " \r\n      ".join(lines) + "\r\n"

    def record(c):
        fields = [("PMID", c.pmid), ("DP", c.year), ("TI", c.title), ("AB", c.abstract), ("JID", c.journal)]
        fields += [*(("MH", f"*{name}/blood") for name in c.headings), ("SO", "J.")]
        return "".join(field(*pair) for pair in fields)

    return "\r\n".join(map(record, citations))


def bioasq(citations):
    articles = [
        {"abstractText": c.abstract, "journal": c.journal, "meshMajor": c.headings}
        | {"pmid": str(c.pmid), "title": c.title, "year": c.year and str(c.year)}
        for c in citations
    ]
    return json.dumps({"articles": articles})


WRITERS = {write.__name__: write for write in (pubmed_xml, xml_before_2015, pubmed_text, bioasq)}
