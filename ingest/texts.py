"""Read one plain text, and tell its title from its abstract."""

from pathlib import Path
from typing import IO

from pnrelabel.ingest.citations.formats import CITATIONS
from pnrelabel.ingest.reading.files import HEAD_BYTES, open_input, read_head
from pnrelabel.ingest.reading.signatures import Wanted, signature_of, wrong_file
from pnrelabel.models.errors import InputError
from pnrelabel.models.text.sentences import BOUNDARY

MOST_CHARACTERS = 200_000  # several times the full text of an article
LONGEST_TITLE = 400
TEXT = Wanted("a plain text")
TEXT_OR_CITATIONS = CITATIONS._replace(name=f"a plain text or {CITATIONS.name}")
TOO_LONG = f"the text is longer than the limit of {MOST_CHARACTERS:,} characters"


def is_text(path: Path) -> bool:
    """Or else citations. A pipe counts as a text, since it can be read only once and their readers need more."""
    if path.exists() and not path.is_file():
        return True
    return signature_of(read_head(path, TEXT_OR_CITATIONS), TEXT_OR_CITATIONS) is None


def read_text(path: Path) -> str:
    with open_input(path, TEXT_OR_CITATIONS) as file:
        return read_stream(file, path)


def read_stream(file: IO[bytes], name: Path) -> str:
    most_bytes = 4 * MOST_CHARACTERS
    data = file.read(most_bytes + 1)
    if seems := signature_of(data[:HEAD_BYTES], CITATIONS):
        if seems in CITATIONS.signatures:
            raise InputError(name, f"this seems to be {seems.name}, which must come from a file and not from a pipe")
        raise wrong_file(name, seems.name, TEXT)
    text = data.decode("utf-8-sig", errors="surrogateescape")
    if problem := TOO_LONG if len(data) > most_bytes else problem_with(text):
        raise InputError(name, problem)
    return text


def problem_with(text: str) -> str | None:
    if len(text) > MOST_CHARACTERS:
        return TOO_LONG
    if "\0" in text or text.encode(errors="ignore").decode() != text:
        return "this is not UTF-8 text; save it as UTF-8"
    return None if text.strip() else "the text is empty"


def title_and_abstract(text: str) -> tuple[str, str]:
    """The title is the first of several lines. If there is one line, or that is too long, it is the first sentence."""
    first, *others = (" ".join(line.split()) for line in text.strip().splitlines())
    rest = " ".join(filter(None, others))
    if rest and len(first) <= LONGEST_TITLE:
        return first, rest
    whole = f"{first} {rest}".strip()
    cut = found.end() if (found := BOUNDARY.search(whole)) else len(whole)
    return (whole[:cut].strip(), whole[cut:]) if cut <= LONGEST_TITLE else ("", whole)
