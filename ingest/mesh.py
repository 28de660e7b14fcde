"""Read MeSH descriptor XML."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pnrelabel.ingest.reading.signatures import MESH_XML, OTHER_XML, Wanted
from pnrelabel.ingest.reading.xml import Element, Layout, records, text
from pnrelabel.models.errors import InputError
from pnrelabel.models.mesh.vocabulary import Concept, Descriptor, Term

MESH = Wanted(f"{MESH_XML.name} (descYYYY.xml)", (MESH_XML, OTHER_XML), (".xml",))
LAYOUT = Layout(
    roots={"DescriptorRecordSet": ["DescriptorRecord"]},
    unread=["AllowableQualifiersList", "ThesaurusIDlist"],
    landmark="DescriptorRecord",
)
# A relation describes Concept2 as seen from Concept1.
INVERSE = {"NRW": "BRD", "BRD": "NRW"}
YEARS = re.compile(r"\([0-9]{2}[-0-9,; ]*\)$")


def read_mesh(path: Path) -> Iterator[Descriptor]:
    seen: set[str] = set()
    for descriptor in records(path, MESH, LAYOUT, lambda record: [_descriptor(record)]):
        for ui in (descriptor.ui, *(concept.ui for concept in descriptor.concepts)):
            if ui in seen:
                raise InputError(path, f"{ui} is defined twice")
            seen.add(ui)
        yield descriptor
    if not seen:
        raise InputError(path, "the file holds no descriptors")


def mesh_year(path: Path, descriptors: Iterable[Descriptor]) -> int:
    """The file does not state its year: it is in the name, or else that of the newest descriptor."""
    if named := re.search(r"(?<!\d)(19|20)\d\d(?!\d)", path.name):
        return int(named[0])
    if year := max(descriptor.established or 0 for descriptor in descriptors):
        return year
    raise InputError(path, "cannot tell the MeSH year; put it in the file's name, as in desc2026.xml")


def _descriptor(record: Element) -> Descriptor:
    ui = _required(record, "DescriptorUI")
    elements = record.findall("ConceptList/Concept")
    preferred = [_required(e, "ConceptUI") for e in elements if e.get("PreferredConceptYN") == "Y"]
    if len(preferred) != 1:
        raise ValueError(f"{ui} has {len(preferred)} preferred concepts, not one")
    year = text(record.find("DateEstablished/Year")) or text(record.find("DateIntroduced/Year"))
    return Descriptor(
        ui=ui,
        name=_required(record, "DescriptorName/String"),
        concepts=tuple(_concept(element, preferred[0]) for element in elements),
        tree_numbers=tuple(filter(None, map(text, record.iterfind("TreeNumberList/TreeNumber")))),
        established=int(year) if re.fullmatch(r"[0-9]{4}", year) else None,
        previous_indexing=_previous_indexing(record),
    )


def _previous_indexing(record: Element) -> tuple[str, ...]:
    """An entry reads "Iron/blood (1966-1974)". Some are prose, such as "specific age group", and name no heading."""
    entries = map(text, record.iterfind("PreviousIndexingList/PreviousIndexing"))
    return tuple(dict.fromkeys(filter(None, (YEARS.sub("", entry).partition("/")[0].strip() for entry in entries))))


def _concept(element: Element, preferred: str) -> Concept:
    ui = _required(element, "ConceptUI")
    return Concept(
        ui=ui,
        name=_required(element, "ConceptName/String"),
        preferred=ui == preferred,
        terms=tuple(
            Term(_required(term, "String"), term.get("LexicalTag"), term.get("IsPermutedTermYN") == "Y")
            for term in element.iterfind("TermList/Term")
        ),
        relation=_relation(element, ui, preferred),
        scope_note=text(element.find("ScopeNote")),
    )


def _required(element: Element, child: str) -> str:
    if value := text(element.find(child)):
        return value
    raise ValueError(f"<{element.tag!s:.80}> has no {child}")


def _relation(element: Element, ui: str, preferred: str) -> str | None:
    for relation in element.iterfind("ConceptRelationList/ConceptRelation"):
        name = relation.get("RelationName")
        ends = text(relation.find("Concept1UI")), text(relation.find("Concept2UI"))
        if name and ends == (preferred, ui):
            return name
        if name and ends == (ui, preferred):
            return INVERSE.get(name, name)
    return None
