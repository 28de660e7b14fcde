"""The formats that have a record for each article."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import BinaryIO

from pydantic_core import to_json

from pnrelabel.export.by_label import Batches


def pubmed_link(pmid: int) -> str:
    return f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/"


def ris(file: BinaryIO, _: Sequence[str], batches: Batches) -> None:
    for pmid, title, abstract, year, concepts, sources, reasons in chain.from_iterable(batches):
        fields = [
            *{"TY": "JOUR", "TI": title, "AB": abstract, "PY": year, "AN": pmid, "DB": "PubMed"}.items(),
            ("UR", pubmed_link(pmid)),
            *(("KW", concept) for concept in concepts),
            *(("N1", "{} ({}, {})".format(*label)) for label in zip(concepts, sources, reasons, strict=True)),
        ]
        # A field ends with its line, and `split` cuts at every kind of line break.
        lines = [f"{tag}  - {' '.join(str(value).split())}\r\n" for tag, value in fields if value]
        file.write(f"{''.join(lines)}ER  - \r\n\r\n".encode())


def bioasq(file: BinaryIO, _: Sequence[str], batches: Batches) -> None:
    documents = ({"labels": uis, "pmid": pmid} for pmid, uis in chain.from_iterable(batches))
    _json_list(file, "documents", documents)


def bioasq_train(file: BinaryIO, _: Sequence[str], batches: Batches) -> None:
    articles = (
        {
            "abstractText": abstract,
            "journal": journal,
            "meshMajor": concepts,
            "pmid": str(pmid),
            "title": title,
            "year": str(year or ""),
        }
        for pmid, title, abstract, year, journal, concepts in chain.from_iterable(batches)
    )
    _json_list(file, "articles", articles)


def pmids(file: BinaryIO, _: Sequence[str], batches: Batches) -> None:
    file.writelines(b"%d\n" % pmid for (pmid,) in chain.from_iterable(batches))


def query(file: BinaryIO, _: Sequence[str], batches: Batches) -> None:
    _joined(file, b" OR ", (b"%d[pmid]" % pmid for (pmid,) in chain.from_iterable(batches)))
    file.write(b"\n")


def _json_list(file: BinaryIO, key: str, records: Iterable[object]) -> None:
    file.write(f'{{"{key}":[\n'.encode())
    _joined(file, b",\n", map(to_json, records))
    file.write(b"\n]}\n")


def _joined(file: BinaryIO, separator: bytes, pieces: Iterable[bytes]) -> None:
    file.writelines(separator + piece if place else piece for place, piece in enumerate(pieces))
