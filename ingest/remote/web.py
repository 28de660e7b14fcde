"""Ask a web server politely: time-outs, a few retries, and errors that hold no password."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from importlib.metadata import version
from ssl import SSLContext
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from pnrelabel.ingest.remote.logins import login_for
from pnrelabel.ingest.remote.urls import anonymous, shown
from pnrelabel.models.errors import InputError, PnrelabelError

if TYPE_CHECKING:
    from httpx import Response

T = TypeVar("T")

RETRY_WAITS: tuple[float, ...] = (2, 8, 30, 60, 120)
LOOKUP_RETRIES = 2  # somebody may be waiting at a terminal, with no progress to watch
LONGEST_WAIT = 600.0
TICK_SECONDS = 0.5
TIMEOUT_SECONDS = 60.0
MAX_PAGE_BYTES = 32 << 20
PASSING = (408, 429, 500, 502, 503, 504)
LOGIN_ADVICE = (
    "check the user name and password. They are not stored with a run, "
    "so a worker or a retry needs them in its own PNRELABEL_SOURCE or ~/.netrc"
)


class UnreachableError(PnrelabelError):
    """The server failed each time it was asked. It may work later."""


class RefusedError(InputError):
    def __init__(self, url: str, status: int) -> None:
        advice = LOGIN_ADVICE if status in (401, 403) else "check the URL"
        super().__init__(shown(url), f"the server answered HTTP {status}; {advice}")
        self.status = status


class PassingError(Exception):
    """One attempt failed, and another is worth making, though not within `wait` seconds."""

    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class Page(NamedTuple):
    url: str  # after redirects
    headers: Mapping[str, str]
    content: bytes


@contextmanager
def request(method: str, url: str, headers: Mapping[str, str] | None = None) -> Iterator["Response"]:
    """One attempt. The body is still to be read."""
    import httpx

    auth = login_for(url)  # given apart from the URL, which httpx logs
    sent = {"User-Agent": f"pnrelabel/{version('pnrelabel')}", "Accept-Encoding": "identity", **(headers or {})}
    try:
        with httpx.stream(
            method,
            anonymous(url),
            headers=sent,
            auth=auth,
            timeout=TIMEOUT_SECONDS,
            follow_redirects=True,
            verify=_certificates(),
        ) as response:
            if response.status_code in PASSING:
                raise PassingError(f"HTTP {response.status_code}", _seconds(response.headers.get("Retry-After", "")))
            if not response.is_success:
                raise RefusedError(url, response.status_code)
            yield response
    except (httpx.TimeoutException, httpx.NetworkError, httpx.RemoteProtocolError, httpx.ProxyError) as error:
        raise PassingError(str(error) or type(error).__name__) from None
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise InputError(shown(url), f"cannot be fetched ({type(error).__name__}); check the URL") from None


def retrying(url: str, attempt: Callable[[], T], waiting: Callable[[str], None] | None = None) -> T:
    """`waiting` is called throughout each wait, and can raise to end it. Without it there are fewer retries."""
    waits = list(RETRY_WAITS if waiting else RETRY_WAITS[:LOOKUP_RETRIES])
    while True:
        try:
            return attempt()
        except PassingError as error:
            if not waits or error.wait > LONGEST_WAIT:
                advice = "check the URL and the network, or try later"
                raise UnreachableError(f"{shown(url)}: cannot be fetched ({error}); {advice}") from None
            cause, end = str(error), time.monotonic() + max(waits.pop(0), error.wait)
        while (left := end - time.monotonic()) > 0:
            if waiting:
                waiting(f"{cause}; trying again in {left:.0f} s")
            time.sleep(min(left, TICK_SECONDS))


def page(url: str, waiting: Callable[[str], None] | None = None) -> Page:
    """Something small, such as a listing or a checksum."""

    def attempt() -> Page:
        with request("GET", url) as response:
            content = bytearray()
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MAX_PAGE_BYTES:
                    raise InputError(shown(url), f"the page is larger than the limit of {MAX_PAGE_BYTES:,} bytes")
            return Page(str(response.url), response.headers, bytes(content))

    return retrying(url, attempt, waiting)


def head(url: str) -> Page:
    def attempt(method: str) -> Page:
        with request(method, url) as response:
            return Page(str(response.url), response.headers, b"")

    try:
        return retrying(url, lambda: attempt("HEAD"))
    except RefusedError as error:
        if error.status not in (403, 405, 501):  # a signed URL is good for GET alone
            raise
    return retrying(url, lambda: attempt("GET"))


@cache
def _certificates() -> SSLContext:
    """Loading them takes longer than a request does."""
    import httpx

    return httpx.create_ssl_context()


def _seconds(retry_after: str) -> float:
    if retry_after.isdecimal():
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return mktime_tz(date) - time.time() if date else 0
