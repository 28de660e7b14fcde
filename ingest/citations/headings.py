"""Turn the headings of a file into descriptor UIs, and count those that MeSH lacks."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pnrelabel.ingest.citations.citation import DESCRIPTOR_UI, Citation
from pnrelabel.ingest.citations.formats import read_medline
from pnrelabel.models.errors import InputError

Names = Iterable[tuple[str, str]]  # a name or a term, and its descriptor's UI


def has_named_headings(path: Path) -> bool:
    """Whether what is stored from the file depends on MeSH. Its first heading tells."""
    with suppress(InputError):  # loading will report it
        for record in read_medline(path):
            if isinstance(record, Citation) and record.headings:
                return not DESCRIPTOR_UI.fullmatch(record.headings[0])
    return False


class Headings:
    """`names` is empty when no MeSH is loaded. `terms` is called only if a heading is not among them."""

    def __init__(self, path: Path, names: Names, terms: Callable[[], Names]) -> None:
        self._path, self._terms = path, terms
        self._by_name = {name.casefold(): ui for name, ui in names}
        self._uis = frozenset(self._by_name.values())
        self.unknown: Counter[str] = Counter()

    def resolve(self, citation: Citation) -> Citation:
        """An unknown name is left out. An unknown UI is kept, since another MeSH year can have it."""
        if self._uis.issuperset(citation.headings):
            return citation
        if not self._uis:
            if all(map(DESCRIPTOR_UI.fullmatch, citation.headings)):
                return citation
            cause = "its headings are names, so MeSH must be loaded first; run `pnrelabel ingest mesh descYYYY.xml`"
            raise InputError(self._path, cause)
        return citation._replace(headings=tuple(dict.fromkeys(filter(None, map(self._ui, citation.headings)))))

    def _ui(self, heading: str) -> str | None:
        if heading in self._uis:
            return heading
        ui: str | None = heading
        if not DESCRIPTOR_UI.fullmatch(heading):
            ui = self._by_name.get(name := heading.casefold()) or self._by_term.get(name)
        if ui not in self._uis:
            self.unknown[heading[:200]] += 1
        return ui

    @cached_property
    def _by_term(self) -> dict[str, str | None]:
        """A renamed heading stays as an entry term. A term of two descriptors stands for neither."""
        found: dict[str, str | None] = {}
        for term, ui in self._terms():
            if found.setdefault(key := term.casefold(), ui) != ui:
                found[key] = None
        return found
