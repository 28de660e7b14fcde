"""Read which UMLS concepts (CUIs) stand for which MeSH concepts."""

import re
from collections.abc import Iterator
from pathlib import Path

from pnrelabel.ingest.reading.files import open_lines
from pnrelabel.ingest.reading.signatures import MRCONSO, Wanted
from pnrelabel.models.errors import InputError

UMLS = Wanted("UMLS's MRCONSO.RRF", [MRCONSO], ("mrconso.rrf",))
FIELDS = 18
CUI, SCUI, SAB = 0, 9, 11
# MSH or a versioned name such as MSH2020_2019_08_27. Translations are MSHFRE, MSHGER and so on.
MESH_SOURCE = re.compile(r"MSH(?:[0-9][0-9_]*)?")
MAX_LINE = 1 << 20


def read_mrconso(path: Path) -> Iterator[tuple[str, int]]:
    """Each distinct pair of a MeSH ConceptUI and a CUI, the CUI without its C."""
    seen: set[tuple[str, int]] = set()
    with open_lines(path, UMLS, MAX_LINE) as lines:
        for number, line in enumerate(lines, 1):
            if (count := line.count("|")) != FIELDS and line.strip():
                raise InputError(
                    path, f"line {number} has {count} fields, not {FIELDS}, so this is cut short or not MRCONSO.RRF"
                )
            if "|MSH" not in line:  # most rows, and splitting them would double the time
                continue
            fields = line.split("|")
            if not (MESH_SOURCE.fullmatch(fields[SAB]) and fields[SCUI]):
                continue
            if not re.fullmatch(r"C[0-9]{7}", fields[CUI]):
                raise InputError(path, f"line {number}: {fields[CUI][:40]!r} is not a CUI")
            if (pair := (fields[SCUI], int(fields[CUI][1:]))) not in seen:
                seen.add(pair)
                yield pair
    if not seen:
        raise InputError(path, "no row has the source MSH and a MeSH ConceptUI; use an MRCONSO.RRF that includes MeSH")
