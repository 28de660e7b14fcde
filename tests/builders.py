"""Invented records, as objects and in NLM's formats."""

import gzip
from xml.sax.saxutils import escape

from pnrelabel.models.mesh.vocabulary import Concept, Descriptor, Term


def concept(ui, name, *synonyms, preferred=False, relation=None):
    return Concept(ui, name, preferred, tuple(Term(text) for text in (name, *synonyms)), relation)


def descriptor(number, name, *tree_numbers, narrower=(), established=None, concept_ui=None, previous=()):
    """Descriptor 7 is D900007, and its preferred concept M9000007."""
    own = concept(concept_ui or f"M9{number:06d}", name, preferred=True)
    return Descriptor(f"D9{number:05d}", name, (own, *narrower), tree_numbers, established, tuple(previous))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


def mesh_file(path, *descriptors):
    def concept_xml(holder, c):
        term = '<Term IsPermutedTermYN="{}"><String>{}</String></Term>'
        terms = "".join(term.format("NY"[one.permuted], escape(one.text)) for one in c.terms)
        ends = f"<Concept1UI>{holder.preferred.ui}</Concept1UI><Concept2UI>{c.ui}</Concept2UI>"
        relation = f'<ConceptRelationList><ConceptRelation RelationName="{c.relation}">{ends}</ConceptRelation>'
        return (
            f'<Concept PreferredConceptYN="{"NY"[c.preferred]}"><ConceptUI>{c.ui}</ConceptUI>'
            f"<ConceptName><String>{escape(c.name)}</String></ConceptName>"
            f"{relation + '</ConceptRelationList>' if c.relation else ''}<TermList>{terms}</TermList></Concept>"
        )

    def previous_xml(d):
        entries = "".join(f"<PreviousIndexing>{escape(n)} (1966-1999)</PreviousIndexing>" for n in d.previous_indexing)
        return entries and f"<PreviousIndexingList>{entries}</PreviousIndexingList>"

    records = (
        f"<DescriptorRecord><DescriptorUI>{d.ui}</DescriptorUI>"
        f"<DescriptorName><String>{escape(d.name)}</String></DescriptorName>"
        + (f"<DateEstablished><Year>{d.established}</Year></DateEstablished>" if d.established else "")
        + previous_xml(d)
        + f"<TreeNumberList>{''.join(f'<TreeNumber>{n}</TreeNumber>' for n in d.tree_numbers)}</TreeNumberList>"
        f"<ConceptList>{''.join(concept_xml(d, c) for c in d.concepts)}</ConceptList></DescriptorRecord>\n"
        for d in descriptors
    )
    return write(path, f"<DescriptorRecordSet>\n{''.join(records)}</DescriptorRecordSet>")


def citation(
    pmid,
    title="A title.",
    *headings,
    abstract="An abstract.",
    version=1,
    method=None,
    completed=None,
    revised=None,
    keywords=(),
):
    """`title` and `abstract` are XML."""
    names = "".join(f'<MeshHeading><DescriptorName UI="{ui}">x</DescriptorName></MeshHeading>' for ui in headings)
    words = "".join(f"<Keyword>{word}</Keyword>" for word in keywords)
    dates = "".join(
        f"<{tag}><Year>{day[0]}</Year><Month>{day[1]}</Month><Day>{day[2]}</Day></{tag}>"
        for tag, day in (("DateCompleted", completed), ("DateRevised", revised))
        if day
    )
    return (
        f"""<PubmedArticle><MedlineCitation{f' IndexingMethod="{method}"' if method else ""}>"""
        f'<PMID Version="{version}">{pmid}</PMID>{dates}'
        + f"<Article><ArticleTitle>{title}</ArticleTitle>"
        + (f"<Abstract><AbstractText>{abstract}</AbstractText></Abstract>" if abstract else "")
        + f"</Article><MeshHeadingList>{names}</MeshHeadingList>"
        + (f'<KeywordList Owner="NOTNLM">{words}</KeywordList>' if words else "")
        + "</MedlineCitation></PubmedArticle>\n"
    )


def deletion(pmid, version=1):
    return f'<DeleteCitation><PMID Version="{version}">{pmid}</PMID></DeleteCitation>\n'


def medline_file(path, *records):
    return write(path, f"<PubmedArticleSet>\n{''.join(records)}</PubmedArticleSet>")


# A host with one subordinate concept, one related concept, and two children.
ZED = descriptor(
    1,
    "Zed Disease",
    "C99",
    narrower=(concept("M9000101", "Zed Fever", "ZF"), concept("M9000102", "Zed Phobia", relation="REL")),
)
ZED_RASH = descriptor(2, "Zed Rash", "C99.100")
ZED_COUGH = descriptor(3, "Zed Cough", "C99.200")
OTHER = descriptor(4, "Quux", "C98")
SMALL_MESH = (ZED, ZED_RASH, ZED_COUGH, OTHER)
FEVER = "M9000101"
