"""A loopback web server with NLM's layout, and with the faults that a real one has."""

import base64
import hashlib
import html
import re
import threading
from collections import defaultdict
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from tests.builders import medline_file, mesh_file, write

CURRENT_MESH = "projects/mesh/MESH_FILES/xmlmesh"


class Request(NamedTuple):
    method: str
    path: str
    headers: dict
    status: int


class NlmServer:
    """`with NlmServer(folder) as nlm:` serves the folder at `nlm.url`. Faults are set by a file's name."""

    def __init__(self, folder):
        self.folder = folder
        self.requests = []
        self.ranges = True  # False ignores Range
        self.if_range = True  # False ignores If-Range
        self.headers = {}  # replace those of every file; None leaves one out
        self.columns = False  # True lists each file's time and size, as NLM does
        self.login = None  # "user:password"
        self.query = None  # that every request must have
        self._faults = defaultdict(list)
        for place in (CURRENT_MESH, "pubmed/baseline", "pubmed/updatefiles"):
            (folder / place).mkdir(parents=True, exist_ok=True)

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.nlm = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.01,))
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    def url_of(self, path):
        return f"{self.url}/{quote(path.relative_to(self.folder).as_posix())}"

    def add_mesh(self, year, *descriptors):
        """Earlier years move to their own folders, as at NLM."""
        for old in list((self.folder / CURRENT_MESH).glob("desc*")):
            if int(old.name[4:8]) < year:
                past = self.folder / f"projects/mesh/{old.name[4:8]}/xmlmesh"
                past.mkdir(parents=True, exist_ok=True)
                old.rename(past / old.name)
        return _publish(self.folder / CURRENT_MESH / f"desc{year}.gz", mesh_file, *descriptors)

    def add_baseline(self, year, number, *records):
        return self._add_pubmed("baseline", year, number, records)

    def add_update(self, year, number, *records):
        return self._add_pubmed("updatefiles", year, number, records)

    def write_checksum(self, path, digest=None):
        digest = digest or hashlib.md5(path.read_bytes()).hexdigest()
        _publish(path.with_name(f"{path.name}.md5"), write, f"MD5({path.name})= {digest}\n")

    def wrong_checksum(self, path):
        """Until `write_checksum` mends it."""
        self.write_checksum(path, "0" * 32)

    def cut_off(self, path, times=1):
        """The connection closes after half of the body."""
        self._faults[path.name] += ["cut"] * times

    def corrupt(self, path, times=1):
        self._faults[path.name] += ["corrupt"] * times

    def refuse(self, path, times=1, status=503, headers=None):
        self._faults[path.name] += [(status, headers or {})] * times

    def gets(self, path):
        return [r for r in self.requests if r.method == "GET" and r.path.endswith(f"/{path.name}")]

    def _add_pubmed(self, place, year, number, records):
        path = self.folder / "pubmed" / place / f"pubmed{year % 100:02d}n{number:04d}.xml.gz"
        self.write_checksum(_publish(path, medline_file, *records))
        return path


def _publish(path, writer, *content):
    """All at once, since a scheduler may be polling."""
    return writer(path.with_name(f".{path.name}"), *content).replace(path)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        nlm, asked = self.server.nlm, unquote(urlsplit(self.path).path)
        path = nlm.folder / asked.lstrip("/")
        faults = nlm._faults[path.name]
        # Only a refusal can befall a request that has no body.
        fault = faults.pop(0) if faults and (self.command == "GET" or isinstance(faults[0], tuple)) else None
        status, headers, body = (*fault, b"") if isinstance(fault, tuple) else self._answer(nlm, asked, path)
        nlm.requests.append(Request(self.command, asked, dict(self.headers), status))
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name, value)
        body = {"cut": body[: len(body) // 2], "corrupt": body[::-1]}[fault] if isinstance(fault, str) else body
        try:
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")
        except ConnectionError:  # the client wanted only the headers
            pass

    do_HEAD = do_GET

    def log_message(self, *_):
        pass

    def _answer(self, nlm, asked, path):
        if nlm.login and self.headers["Authorization"] != f"Basic {base64.b64encode(nlm.login.encode()).decode()}":
            return 401, {}, b""
        if nlm.query and urlsplit(self.path).query != nlm.query:
            return 403, {}, b""
        if ".." in path.parts or not path.exists():
            return 404, {}, b""
        if path.is_file():
            return self._file(nlm, path)
        if not asked.endswith("/"):
            return 301, {"Location": f"{quote(asked)}/"}, b""
        index = path / "index.html"
        page = index.read_bytes() if index.exists() else _listing(asked, path, nlm.columns)
        return 200, {"Content-Type": "text/html"}, page

    def _file(self, nlm, path):
        body = path.read_bytes()
        tag, date = f'"{hashlib.sha256(body).hexdigest()[:16]}"', formatdate(path.stat().st_mtime, usegmt=True)
        headers = {"ETag": tag, "Last-Modified": date} | nlm.headers
        wanted = re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
        if not (wanted and nlm.ranges) or (nlm.if_range and self.headers.get("If-Range", tag) not in (tag, date)):
            return 200, headers, body
        if (start := int(wanted[1])) >= len(body):
            return 416, {"Content-Range": f"bytes */{len(body)}"}, b""
        return 206, headers | {"Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}"}, body[start:]


def _listing(asked, folder, columns):
    def beside(name):
        status = (folder / name).stat()
        return f"  {formatdate(status.st_mtime)}  {status.st_size}"

    names = sorted(path.name + "/" * path.is_dir() for path in folder.iterdir())
    rows = "".join(
        f'<a href="{quote(name)}">{html.escape(name)}</a>{beside(name) if columns else ""}\n' for name in names
    )
    parent = quote(asked.rstrip("/").rpartition("/")[0])
    top = f'<a href="?C=N;O=D">Name</a><hr><a href="{parent}/">Parent Directory</a>\n'
    return f"<html><body><h1>Index of {html.escape(asked)}</h1><pre>{top}{rows}<hr></pre></body></html>".encode()
