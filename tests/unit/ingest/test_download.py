import hashlib
import logging
import socket
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from pnrelabel.ingest.remote import download as module
from pnrelabel.ingest.remote import web
from pnrelabel.ingest.remote.download import download, verify_local
from pnrelabel.models.errors import InputError, PnrelabelError
from tests.builders import OTHER, SMALL_MESH, citation, write
from tests.nlm_server import NlmServer


class Cancelled(Exception):
    pass


def cancel_on(words):
    def progress(_, text):
        if words in text:
            raise Cancelled(text)

    return progress


@pytest.fixture
def nlm(tmp_path, monkeypatch):
    monkeypatch.setattr(web, "RETRY_WAITS", (0.01,) * 3)
    monkeypatch.setattr(web, "TICK_SECONDS", 0.01)
    with NlmServer(tmp_path / "nlm") as server:
        yield server


@pytest.fixture
def fetch(nlm, tmp_path):
    def call(what, progress=lambda *_: None):
        return download(what if isinstance(what, str) else nlm.url_of(what), tmp_path / "got", progress)

    return call


@pytest.fixture
def pubmed(nlm):
    return nlm.add_baseline(2026, 1, citation(1), citation(2))


@pytest.fixture
def mesh(nlm):
    return nlm.add_mesh(2026, *SMALL_MESH)


@pytest.fixture
def half_mesh(nlm, fetch, mesh):
    nlm.cut_off(mesh)
    with pytest.raises(Cancelled):
        fetch(mesh, cancel_on("trying again"))
    return mesh


def kept(tmp_path):
    return [path.name for path in (tmp_path / "got").rglob("*") if path.is_file() and path.name != ".lock"]


def test_a_file_keeps_its_name_and_bytes_even_if_the_server_calls_gzip_an_encoding(nlm, fetch, mesh):
    nlm.headers = {"Content-Encoding": "gzip"}
    seen = []
    got = fetch(mesh, lambda fraction, _: seen.append(fraction))
    assert (got.name, got.read_bytes(), seen[-1]) == ("desc2026.gz", mesh.read_bytes(), 1)
    assert nlm.requests[-1].headers["User-Agent"].startswith("pnrelabel/")


def test_two_urls_with_one_name_do_not_share_a_file(nlm, fetch):
    first, second = (fetch(write(nlm.folder / place / "a b.txt", place)) for place in "xy")
    assert (first.name, first.read_text(), second.read_text()) == ("a b.txt", "x", "y")


def test_a_broken_download_goes_on_from_where_it_stopped(nlm, fetch, pubmed):
    nlm.cut_off(pubmed, 2)
    assert fetch(pubmed).read_bytes() == pubmed.read_bytes()
    size = pubmed.stat().st_size
    starts = size // 2, size // 2 + (size - size // 2) // 2
    assert [r.headers.get("Range") for r in nlm.gets(pubmed)] == [None, *(f"bytes={n}-" for n in starts)]


def test_a_cancelled_download_is_resumed_by_the_next(nlm, fetch, half_mesh):
    assert fetch(half_mesh).read_bytes() == half_mesh.read_bytes()
    assert [r.status for r in nlm.gets(half_mesh)] == [200, 206]


@pytest.mark.parametrize(
    ("setting", "value", "second"),
    [
        ("ranges", False, 200),
        ("headers", {"ETag": 'W/"weak"'}, 206),
        ("headers", {"ETag": None, "Last-Modified": None}, 200),
    ],
)
def test_a_simpler_server_still_gives_the_whole_file(nlm, fetch, mesh, setting, value, second):
    setattr(nlm, setting, value)
    nlm.cut_off(mesh)
    assert fetch(mesh).read_bytes() == mesh.read_bytes()
    assert [r.status for r in nlm.gets(mesh)] == [200, second]


@pytest.mark.parametrize(
    ("if_range", "size", "statuses"), [(True, 900, [200]), (False, 900, [206, 200]), (False, 9, [416, 200])]
)
def test_a_file_that_changed_is_not_joined_to_the_old_part(nlm, fetch, half_mesh, if_range, size, statuses):
    nlm.if_range = if_range
    half_mesh.write_bytes(b"x" * size)
    assert fetch(half_mesh).read_bytes() == b"x" * size
    assert [r.status for r in nlm.gets(half_mesh)[1:]] == statuses


def test_a_copy_is_kept_until_the_file_is_republished(nlm, fetch, mesh):
    fetch(mesh)
    fetch(mesh, cancel_on("MB"))
    nlm.add_mesh(2026, OTHER)
    assert fetch(mesh).read_bytes() == mesh.read_bytes()


def test_a_copy_that_was_damaged_or_deleted_is_fetched_again(fetch, pubmed):
    fetch(pubmed).write_bytes(b"rot")
    assert fetch(pubmed).read_bytes() == pubmed.read_bytes()
    fetch(pubmed).unlink()
    assert fetch(pubmed).read_bytes() == pubmed.read_bytes()


def test_a_second_caller_waits_for_the_first_and_fetches_nothing(nlm, fetch, pubmed):
    started, waiting = threading.Event(), threading.Event()

    def hold(*_):
        started.set()
        assert waiting.wait(30)

    with ThreadPoolExecutor() as pool:
        first = pool.submit(fetch, pubmed, hold)
        assert started.wait(30)
        assert fetch(pubmed, lambda *_: waiting.set()) == first.result()
    assert len(nlm.gets(pubmed)) == 1


def test_a_caller_does_not_wait_for_ever_for_one_that_is_paused(fetch, pubmed, monkeypatch):
    monkeypatch.setattr(module, "PATIENCE_SECONDS", 0.05, raising=False)
    paused, woken = threading.Event(), threading.Event()

    def pause(*_):
        paused.set()
        woken.wait(30)

    with ThreadPoolExecutor() as pool:
        first = pool.submit(fetch, pubmed, pause)
        assert paused.wait(30)
        second = pool.submit(fetch, pubmed)
        try:
            assert second.result(20).read_bytes() == pubmed.read_bytes()
        finally:
            woken.set()
        assert first.result().read_bytes() == pubmed.read_bytes()


def test_one_damaged_transfer_is_mended(nlm, fetch, pubmed):
    nlm.corrupt(pubmed)
    assert fetch(pubmed).read_bytes() == pubmed.read_bytes()


@pytest.mark.parametrize("which", ["pubmed", "mesh"])
def test_a_wrong_checksum_is_tried_twice_and_leaves_nothing(nlm, fetch, which, request, tmp_path):
    nlm.wrong_checksum(path := request.getfixturevalue(which))
    with pytest.raises(InputError, match=rf"{path.name}: .* did not match"):
        fetch(path)
    assert [r.status for r in nlm.gets(path)] == [200, 200]
    assert kept(tmp_path) == []


def test_a_numbered_pubmed_file_needs_a_readable_checksum(fetch, pubmed):
    checksum = write(pubmed.with_name(f"{pubmed.name}.md5"), "soon")
    with pytest.raises(InputError, match=r"\.md5: expected one line"):
        fetch(pubmed)
    checksum.unlink()
    with pytest.raises(InputError, match=r"\.md5: .* 404"):
        fetch(pubmed)


def test_retries_are_bounded(nlm, fetch, pubmed):
    nlm.refuse(pubmed, 7)
    with pytest.raises(web.UnreachableError, match="HTTP 503"):
        fetch(pubmed)
    assert len(nlm.gets(pubmed)) == 4
    assert fetch(pubmed).exists()


def test_retry_after_sets_a_wait_that_can_be_cancelled(nlm, fetch, pubmed):
    nlm.refuse(pubmed, status=429, headers={"Retry-After": "395"})
    with pytest.raises(Cancelled, match=r"again in 39\d s"):
        fetch(pubmed, cancel_on("trying again"))


def test_a_server_that_asks_for_a_very_long_wait_is_left_alone(nlm, fetch, pubmed):
    nlm.refuse(pubmed, headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"})
    with pytest.raises(web.UnreachableError):
        fetch(pubmed)
    assert len(nlm.gets(pubmed)) == 1


def test_a_silent_server_times_out(fetch, monkeypatch):
    monkeypatch.setattr(web, "TIMEOUT_SECONDS", 0.02)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(web.UnreachableError, match="timed out"):
        fetch(f"http://127.0.0.1:{silent.getsockname()[1]}/a.xml")


def test_a_redirect_is_followed_but_does_not_name_the_file(nlm, fetch, mesh):
    nlm.refuse(moved := nlm.folder / "moved.gz", status=302, headers={"Location": nlm.url_of(mesh)})
    got = fetch(moved)
    assert (got.name, got.read_bytes()) == ("moved.gz", mesh.read_bytes())


@pytest.mark.parametrize("headers", [{}, {"Content-Length": None}])
def test_a_file_over_the_limit_is_refused(nlm, fetch, mesh, monkeypatch, headers, tmp_path):
    monkeypatch.setattr(module, "MAX_BYTES", 100)
    nlm.headers = headers
    with pytest.raises(InputError, match="limit of 100 bytes"):
        fetch(mesh)
    assert kept(tmp_path) == []


@pytest.mark.parametrize("name", ["", "..", "%2e%2e", "..%2Fx", "%2Fx", "a%5Cb", "a%00", ".part", "a" * 300])
def test_a_url_must_end_in_a_plain_name(nlm, fetch, name):
    with pytest.raises(InputError, match="name of a file"):
        fetch(f"{nlm.url}/{name}")


def test_a_folder_that_cannot_be_written_is_named(fetch, mesh, tmp_path):
    write(tmp_path / "got", "a file")
    with pytest.raises(PnrelabelError, match=r"cannot save .*got"):
        fetch(mesh)


def test_a_password_is_sent_but_not_logged(nlm, fetch, pubmed, caplog):
    caplog.set_level(logging.DEBUG)
    nlm.login = "reader:s3/cret"
    assert fetch(nlm.url_of(pubmed).replace("://", "://reader:s3%2Fcret@")).exists()
    assert "cret" not in caplog.text


@pytest.mark.parametrize("start", ["http://reader:s3cret@", "ftp://reader:s3cret@", "http://reader:s3cret/x@"])
def test_an_error_holds_no_user_name_or_password(nlm, fetch, start):
    with pytest.raises(InputError, match=r"absent\.xml") as caught:
        fetch(f"{nlm.url}/absent.xml?key=s3cret".replace("http://", start))
    text = "".join(traceback.format_exception(caught.value, limit=0))
    assert "reader" not in text
    assert "s3cret" not in text


def test_an_error_holds_nothing_of_a_query_with_an_at_sign(nlm, fetch):
    with pytest.raises(InputError, match="404") as caught:
        fetch(f"{nlm.url}/absent.xml?email=me@example.org&key=s3cret")
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize("layout", ["MD5(a.xml)= {}\n", "MD5 (a.xml) = {}\r\n", "{}  a.xml\n", "{}"])
def test_a_local_file_is_checked_against_the_checksum_beside_it(tmp_path, layout):
    verify_local(path := write(tmp_path / "a.xml", "abc"))
    write(tmp_path / "a.xml.md5", layout.format(hashlib.md5(b"abc").hexdigest().upper()))
    verify_local(path)
    with pytest.raises(InputError, match=r"does not match the checksum in a\.xml\.md5"):
        verify_local(write(path, "abd"))
