"""What a source offers. A source is "nlm", or a base URL or a folder with NLM's layout under it."""

import math
import re
from collections.abc import Set
from dataclasses import dataclass, field
from pathlib import Path

from pnrelabel.ingest.citations.series import FILES_A_YEAR, file_number
from pnrelabel.ingest.remote.listing import Remote, inside, names, remote, settled
from pnrelabel.ingest.remote.urls import is_url, shown
from pnrelabel.models.errors import InputError

MESH_HOST = "https://nlmpubs.nlm.nih.gov"
PUBMED_HOST = "https://ftp.ncbi.nlm.nih.gov"
MESH = "projects/mesh/"
OLD_MESH = "1999-2010"  # one folder for all those years
# The best comes last.
MESH_SUFFIXES = (".xml", ".zip", ".xml.gz", ".gz")
PUBMED_SUFFIXES = (".xml", ".xml.gz")


@dataclass(frozen=True, slots=True)
class Offer:
    mesh: Remote | None
    mesh_year: int | None
    baseline: list[Remote]
    updates: list[Remote]
    baseline_complete: bool
    missing: list[str] = field(default_factory=list)  # files that are not ready, though a later one is
    baseline_has_gap: bool = False  # one of those belongs, or may belong, to the baseline


@dataclass(frozen=True, slots=True)
class Known:
    """The numbers of the files whose absence is no gap."""

    skipped: Set[int] = frozenset()  # these are never offered
    loaded: Set[int] = frozenset()
    followed: Set[int] = frozenset()  # those of the loaded ones that a source has offered before


def offer(source: str, known: Known | None = None) -> Offer:
    """The newest MeSH year, and the newest baseline with its updates, as far as they are ready to be fetched."""
    known = known or Known()
    mesh_root, root = _roots(source)
    short = [] if is_url(root) else [""]
    baseline_files, update_files = (
        _Files(root, [f"{above}{name}/" for above in (*short, "pubmed/")]) for name in ("baseline", "updatefiles")
    )
    mesh_files = _Files(mesh_root, _current_mesh(mesh_root))
    if not mesh_files.mesh():
        past = sorted(name for name in names(inside(mesh_root, MESH)) or () if re.fullmatch(r"[0-9]{4}/", name))
        while past and not mesh_files.mesh():
            mesh_files = _Files(mesh_root, [f"{MESH}{past.pop()}xmlmesh/"])
    if is_url(root) and not (baseline_files.exists or update_files.exists or mesh_files.exists):
        raise InputError(shown(root), f"neither pubmed/baseline/ nor {MESH} is listed here; give the URL above them")

    baseline = {number: name for number, name in baseline_files.pubmed().items() if baseline_files.ready(name)}
    later = update_files.pubmed()
    year = max(baseline or later, default=0) // FILES_A_YEAR
    if max(later, default=0) // FILES_A_YEAR > year:
        raise InputError(shown(root), f"{later[max(later)]} follows a newer baseline than the one here; add that one")
    numbers = sorted(number for number in baseline if number // FILES_A_YEAR == year)
    first = min((number for number in later if number // FILES_A_YEAR == year), default=0)
    updates = sorted(n for n, name in later.items() if n // FILES_A_YEAR == year and update_files.ready(name))
    missing = _missing(year, numbers, updates, known)
    numbers = [number for number in numbers if number not in known.skipped]
    # A gap before the first update is in the baseline, if there is one.
    in_baseline = [gap for gap in missing if baseline and (not first or gap < first)]
    end = min(set(missing) - set(in_baseline), default=math.inf)
    updates = [number for number in updates if number < end]

    years = mesh_files.mesh()
    mesh_year = max(years, default=None)
    return Offer(
        mesh=None if mesh_year is None else mesh_files.remote(years[mesh_year]),
        mesh_year=mesh_year,
        baseline=[baseline_files.remote(baseline[number]) for number in numbers],
        updates=[update_files.remote(later[number]) for number in updates if number not in known.skipped],
        # NLM does not announce the end of an upload. Only the first update's number says how long the baseline is.
        baseline_complete=bool(numbers) and first in updates and numbers == list(range(year * FILES_A_YEAR + 1, first)),
        missing=[_name_of(number) for number in missing],
        baseline_has_gap=bool(in_baseline),
    )


def _name_of(number: int) -> str:
    return f"pubmed{number // FILES_A_YEAR:02d}n{number % FILES_A_YEAR:04d}.xml.gz"


def _missing(year: int, baseline: list[int], updates: list[int], known: Known) -> list[int]:
    """A baseline with updates begins at the year's first file. Either alone may begin anywhere."""
    ready = {*baseline, *updates}
    if not ready:
        return []
    if baseline:
        start = year * FILES_A_YEAR + 1 if updates else baseline[0]
    else:  # a mirror that keeps only the latest days may have dropped one before it was loaded
        start = max((n for n in known.followed if year * FILES_A_YEAR < n < updates[0]), default=updates[0])
    return sorted(set(range(start, max(ready))) - ready - known.skipped - known.loaded)


def find_mesh(source: str, year: int) -> Remote:
    """NLM moves a year's file to another folder when the next year appears."""
    root = _roots(source)[0]
    for folders in (_current_mesh(root), [f"{MESH}{year}/xmlmesh/"], [f"{MESH}{OLD_MESH}/xmlmesh/"]):
        files = _Files(root, folders)
        if name := files.mesh().get(year):
            return files.remote(name)
    raise InputError(shown(root), f"MeSH {year} is not here; check the year, or give the file's own path or URL")


class _Files:
    """The files of some folders. Of two with one name, that in the later folder counts."""

    def __init__(self, root: str, folders: list[str]) -> None:
        listed = {folder: names(folder) for folder in (inside(root, relative) for relative in folders)}
        self.online = is_url(root)
        self.exists = any(found is not None for found in listed.values())
        self.folders = {name: folder for folder, found in listed.items() for name in found or ()}
        self.columns = {name: columns for found in listed.values() for name, columns in (found or {}).items()}

    def remote(self, name: str) -> Remote:
        # With its checksum's columns, since a mended file can be listed before its new checksum is.
        listed = f"{self.columns[name]} {self.columns.get(f'{name}.md5', '')}".strip()
        return remote(self.folders[name], name, listed)

    def ready(self, name: str) -> bool:
        if self.online:  # NLM has no checksums for MeSH
            return name.startswith("desc") or f"{name}.md5" in self.folders
        return settled(Path(self.folders[name], name))

    def mesh(self) -> dict[int, str]:
        return {int(name[4:8]): name for name in self._named(r"desc[0-9]{4}", MESH_SUFFIXES) if self.ready(name)}

    def pubmed(self) -> dict[int, str]:
        found = self._named(r"[^._]+", PUBMED_SUFFIXES)
        return {number: name for name in found if (number := file_number(Path(name)))}

    def _named(self, stem: str, suffixes: tuple[str, ...]) -> list[str]:
        return [name for end in suffixes for name in sorted(self.folders) if re.fullmatch(stem + re.escape(end), name)]


def _roots(source: str) -> tuple[str, str]:
    """Of MeSH and of PubMed."""
    if source == "nlm":
        return MESH_HOST, PUBMED_HOST
    if is_url(source):
        return source, source
    folder = str(Path(source).expanduser().absolute())
    if not source or names(folder) is None:
        raise InputError(shown(source) or '""', 'there is no such folder; a source is "nlm", a URL or a folder')
    return folder, folder


def _current_mesh(root: str) -> list[str]:
    return [*([] if is_url(root) else ["", "mesh/"]), f"{MESH}MESH_FILES/xmlmesh/"]
