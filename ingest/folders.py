"""Choose the files of one kind from a folder."""

import re
from pathlib import Path

from pnrelabel.ingest.citations.formats import FORMATS, holds_citations
from pnrelabel.ingest.kinds import Kind
from pnrelabel.models.errors import InputError

SHEETS = r"(?!README).*\.(tsv|csv|txt)(\.gz)?"
NAMES: dict[Kind, str] = {
    "mesh": r"(desc.*|(?!supp|qual|pa[0-9]).*\.xml)(\.gz|\.zip)|(?!supp|qual|pa[0-9]).*\.xml",
    "medline": "|".join(form.names for form in FORMATS),
    "umls": r"MRCONSO(?!.*\.md5).*",
    "semmeddb": r".*(ENTITY|SENTENCE).*\.(csv|sql)(\.gz)?",
    "predictions": SHEETS,
    "concepts": SHEETS,
}
# A README has the same ending as a saved search, so for these the content decides.
MAY_BE_CITATIONS = re.compile(r".*\.(txt|json)(\.gz|\.zip)?", re.IGNORECASE)


def files_of(kind: Kind, path: Path) -> list[Path]:
    """The path itself, or if it is a folder, the files of that kind at any depth under it."""
    if not path.is_dir():
        return [path]
    if found := [file for file in path.rglob("*") if _is_of(kind, file)]:
        return found
    raise InputError(path, f"the folder holds no {kind} files")


def _is_of(kind: Kind, file: Path) -> bool:
    if file.name.startswith(".") or not file.is_file():
        return False
    if re.fullmatch(NAMES[kind], file.name, re.IGNORECASE):
        return True
    if kind != "medline" or not MAY_BE_CITATIONS.fullmatch(file.name):
        return False
    try:
        return holds_citations(file)
    except InputError:  # it could hold citations, so its load must report it
        return True
