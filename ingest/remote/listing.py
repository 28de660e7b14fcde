"""The files in a folder, on the disk or on a web server."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote, urljoin, urlsplit

from lxml import etree

from pnrelabel.ingest.citations.series import file_number
from pnrelabel.ingest.remote import web
from pnrelabel.ingest.remote.urls import below, file_name, is_plain, is_url, split
from pnrelabel.models.errors import InputError

SETTLE_SECONDS = 10.0  # a file that changed as recently as this is still being copied


@dataclass(frozen=True, slots=True)
class Remote:
    location: str = field(repr=False)  # an absolute path, or a URL with any password it was given: see urls.shown
    name: str
    stamp: str  # changes with the file; for a numbered one on a server, at most what its folder's listing says


def expand(url: str, wanted: Callable[[str], object] = bool) -> list[Remote]:
    """The files with `wanted` names that a folder's listing links to, or else the one file that the URL names."""
    if split(url).path.rpartition("/")[2]:
        answer = web.head(url)
        if not urlsplit(answer.url).path.endswith("/"):
            name = file_name(url)
            return [Remote(url, name, "" if _numbered(name) else _stamp(answer.headers))]
    return [remote(url, name) for name in sorted(_links(url)) if not name.endswith("/") and wanted(name)]


def inside(folder: str, relative: str) -> str:
    return below(folder, quote(relative)) if is_url(folder) else str(Path(folder, relative))


def names(folder: str) -> dict[str, str] | None:
    """Each with the time and size that a server lists beside it, if any.

    Those of subfolders end in a slash. None if there is no such folder.
    """
    try:
        if is_url(folder):
            return _links(folder)
        return {path.name + "/" * path.is_dir(): "" for path in Path(folder).iterdir()}
    except web.RefusedError as error:
        if error.status != 404:
            raise
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        raise InputError(folder, f"{error.strerror}; this process must be able to read the folder") from None
    return None


def remote(folder: str, name: str, listed: str = "") -> Remote:
    """`listed` is the stamp of a numbered file on a server, which spares a request for each."""
    location, stamp = inside(folder, name), listed if _numbered(name) else ""
    with suppress(OSError, web.RefusedError):  # loading the file will report it, and the other files will load
        if not is_url(folder):
            status = Path(location).stat()
            stamp = f"{status.st_size} {status.st_mtime_ns}"
        elif not _numbered(name):
            stamp = _stamp(web.head(location).headers)
    return Remote(location, name, stamp)


def settled(path: Path) -> bool:
    try:
        return abs(time.time() - path.stat().st_mtime) >= SETTLE_SECONDS  # a file server's clock can be ahead
    except OSError:
        return False


def _links(url: str) -> dict[str, str]:
    page = web.page(below(url, ""))
    base = urlsplit(urljoin(page.url, "."))
    root = etree.fromstring(page.content, etree.HTMLParser()) if page.content.strip() else None
    found = {}
    for link in () if root is None else root.iter("a"):
        with suppress(ValueError):  # a link that is no URL
            target = urlsplit(urljoin(page.url, link.get("href", ".")))
            parent, _, last = target.path.removesuffix("/").rpartition("/")
            if target[:2] == base[:2] and unquote(f"{parent}/") == unquote(base.path) and is_plain(unquote(last)):
                found[unquote(last) + "/" * target.path.endswith("/")] = _columns(link)
    return found


def _columns(link: etree._Element) -> str:
    """The rest of the link's line or table row, if that has a number in it."""
    cells = link.xpath("ancestor::td[1]/following-sibling::td//text()")
    text = " ".join(map(str, cells)) if cells else (link.tail or "").partition("\n")[0]
    return " ".join(text.split()) if any(map(str.isdigit, text)) else ""


def _numbered(name: str) -> bool:
    return file_number(Path(name)) is not None


def _stamp(headers: Mapping[str, str]) -> str:
    return " ".join(headers[key] for key in ("Content-Length", "Last-Modified", "ETag") if key in headers)
