"""Find the user name, password and query for a URL that was stored without them."""

import logging
import netrc
import os
from collections.abc import Iterable
from urllib.parse import unquote

from pnrelabel.ingest.remote.urls import bare, is_url, split
from pnrelabel.models.errors import InputError

log = logging.getLogger(__name__)

PORTS = {"http": 80, "https": 443}

# The URLs with a login or a query that this process was given, by their stored form.
_given: dict[str, str] = {}


def remember(urls: Iterable[str]) -> None:
    """In memory only. A URL with neither makes the process forget an earlier one."""
    for url in urls:
        if "@" in split(url).netloc or split(url).query:
            _given[bare(url)] = url
        else:
            _given.pop(bare(url), None)


def remembered() -> list[str]:
    return list(_given.values())


def restored(url: str, source: str) -> str:
    """With the login that this process was given for it, or else that of `source`, if that is on the same server."""
    netloc = split(_given.get(url, url)).netloc
    if "@" not in netloc and _is_at(url, source):
        netloc = split(source).netloc
    return split(url)._replace(netloc=netloc).geturl()


def given_query(url: str) -> str:
    """The one that this process was given with the URL, if any."""
    return split(_given.get(url, url)).query


def source_query(url: str, source: str) -> str:
    """That of `source`, if it has one and is on the same server."""
    return split(source).query if _is_at(url, source) else ""


def login_for(url: str) -> tuple[str, str] | None:
    """The URL's own, or else that of its host in netrc."""
    parts = split(url)
    if "@" in parts.netloc:
        return unquote(parts.username or ""), unquote(parts.password or "")
    try:
        # Not `authenticators`, which would send the file's default login to any server.
        entry = netrc.netrc(os.environ.get("NETRC") or None).hosts.get(parts.hostname or "")
    except FileNotFoundError:
        return None
    except (netrc.NetrcParseError, OSError, UnicodeError):  # its message can quote a password
        log.warning("the netrc file is not used: check its syntax, and that only its owner can read it")
        return None
    return (entry[0], entry[2] or "") if entry else None


def _is_at(url: str, source: str) -> bool:
    return is_url(source) and _server(source) == _server(url)


def _server(url: str) -> tuple[str, str | None, int] | None:
    try:
        parts = split(url)
    except InputError:  # a wrong source is for the poll to report, and must not stop other downloads
        return None
    return parts.scheme, parts.hostname, parts.port or PORTS[parts.scheme]
