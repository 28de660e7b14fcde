"""Find the user name and password for a URL that was stored without them."""

import logging
import netrc
import os
from collections.abc import Iterable
from urllib.parse import unquote

from pnrelabel.ingest.remote.urls import anonymous, is_url, split
from pnrelabel.models.errors import InputError

log = logging.getLogger(__name__)

PORTS = {"http": 80, "https": 443}

# The URLs with a login that this process was given, by their stored form.
_given: dict[str, str] = {}


def remember(urls: Iterable[str]) -> None:
    """In memory only. A URL without a login makes the process forget an earlier one."""
    for url in urls:
        if "@" in split(url).netloc:
            _given[anonymous(url)] = url
        else:
            _given.pop(anonymous(url), None)


def remembered() -> list[str]:
    return list(_given.values())


def restored(url: str, source: str) -> str:
    """The URL as this process was given it, or else with the login of `source`, if that is on the same server."""
    if url in _given:
        return _given[url]
    if is_url(source) and _server(source) == _server(url):
        return split(url)._replace(netloc=split(source).netloc).geturl()
    return url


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


def _server(url: str) -> tuple[str, str | None, int] | None:
    try:
        parts = split(url)
    except InputError:  # a wrong source is for the poll to report, and must not stop other downloads
        return None
    return parts.scheme, parts.hostname, parts.port or PORTS[parts.scheme]
