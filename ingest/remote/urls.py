"""Take URLs apart, and show them without their secrets."""

import re
from urllib.parse import SplitResult, unquote, urlsplit

from pnrelabel.models.errors import InputError


def is_url(text: str) -> bool:
    """True of ftp:// too, so that it is refused as a URL and not looked for on the disk."""
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]*://", text) is not None


def shown(location: str) -> str:
    """A path as it is, or a URL without its user name, password and query."""
    if not is_url(location):
        return re.sub(r"^[^/:]+:[^/]*@", "***@", location)  # it may be a URL that lacks its scheme
    if "@" in location.partition("?")[2]:  # either side of the ? can be secret: a password's start, or a query
        return f"{location.partition('://')[0]}://***"
    # Up to the last @, since people leave /, ? and # in a password unescaped.
    return re.sub(r"://.*@", "://***@", location, flags=re.DOTALL).partition("?")[0]


def split(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts
    except ValueError:  # its message can quote the password
        pass
    raise InputError(shown(url), "give an http:// or https:// URL, with any password percent-encoded")


def anonymous(url: str) -> str:
    parts = split(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="").geturl()


def bare(url: str) -> str:
    """Without a user name, password and query, as it is stored."""
    return with_query(anonymous(url), "")


def with_query(url: str, query: str) -> str:
    return split(url)._replace(query=query).geturl()


def with_suffix(url: str, suffix: str) -> str:
    parts = split(url)
    return parts._replace(path=parts.path + suffix).geturl()


def below(folder_url: str, relative: str) -> str:
    return with_suffix(folder_url, relative if split(folder_url).path.endswith("/") else f"/{relative}")


def is_plain(name: str) -> bool:
    """Whether the name is that of a visible file directly inside a folder."""
    return re.fullmatch(r"[^./\\][^/\\]*", name) is not None and name.isprintable() and len(name.encode()) <= 255


def file_name(url: str) -> str:
    if is_plain(name := unquote(split(url).path.rpartition("/")[2])):
        return name
    raise InputError(shown(url), "the URL must end in the name of a file")
