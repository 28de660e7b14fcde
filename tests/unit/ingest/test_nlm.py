import os
import subprocess
import sys

import pytest

from pnrelabel.ingest.remote import listing, web
from pnrelabel.ingest.remote import nlm as module
from pnrelabel.ingest.remote.listing import expand
from pnrelabel.ingest.remote.nlm import Offer, find_mesh, offer
from pnrelabel.ingest.remote.urls import is_url
from pnrelabel.models.errors import InputError
from tests.builders import OTHER, SMALL_MESH, write
from tests.nlm_server import NlmServer


@pytest.fixture
def nlm(tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "SETTLE_SECONDS", 0)
    monkeypatch.setattr(web, "RETRY_WAITS", (0, 0, 0))
    with NlmServer(tmp_path / "nlm") as server:
        yield server


@pytest.fixture(params=["url", "folder"])
def source(nlm, request):
    return str(getattr(nlm, request.param))


def numbers(remotes):
    return [int(remote.name[9:13]) for remote in remotes]


def fill(nlm, baseline, updates, year=2026):
    return [nlm.add_baseline(year, n) for n in baseline] + [nlm.add_update(year, n) for n in updates]


def test_an_empty_source_offers_nothing(source):
    assert offer(source) == Offer(None, None, [], [], False)


@pytest.mark.parametrize(
    ("baseline", "updates", "offered", "complete"),
    [
        ([1, 2], [3, 4], [3, 4], True),
        ([1, 2], [3, 5], [3], True),
        ([1, 2], [], [], False),
        ([1, 2], [4], [4], False),
        ([1, 3], [4], [4], False),
        ([2, 3], [4], [4], False),
        ([], [1, 2], [1, 2], False),
    ],
)
def test_only_the_first_update_proves_a_baseline_complete(nlm, source, baseline, updates, offered, complete):
    fill(nlm, baseline, updates)
    found = offer(source)
    assert (numbers(found.baseline), numbers(found.updates), found.baseline_complete) == (baseline, offered, complete)


def test_a_new_baseline_hides_the_old_series(nlm, source):
    fill(nlm, [1], [2, 3], year=2025)
    new = nlm.add_baseline(2026, 1)
    write(nlm.folder / "pubmed/updatefiles/pubmed26n0002_stats.html", "")
    found = offer(source)
    assert [remote.location for remote in found.baseline] == [f"{source}/pubmed/baseline/{new.name}"]
    assert (found.updates, found.baseline_complete) == ([], False)


@pytest.mark.parametrize(
    ("late", "expected"), [(2, ([1], [3, 4], False)), (3, ([1, 2], [], False)), (4, ([1, 2], [3], True))]
)
def test_a_file_on_a_server_waits_for_its_checksum(nlm, late, expected):
    path = fill(nlm, [1, 2], [3, 4])[late - 1]
    path.with_name(f"{path.name}.md5").unlink()
    found = offer(nlm.url)
    assert (numbers(found.baseline), numbers(found.updates), found.baseline_complete) == expected
    assert all(request.path.endswith("/") for request in nlm.requests)


def test_the_newest_mesh_is_offered_as_gzip_and_its_stamp_follows_its_content(nlm, source):
    nlm.add_mesh(2025, OTHER)
    path = nlm.add_mesh(2026, OTHER)
    for name in ("desc2026.xml", "desc2026.zip", "supp2027.gz"):
        write(path.with_name(name), "")
    first = offer(source)
    assert (first.mesh.name, first.mesh_year, first) == ("desc2026.gz", 2026, offer(source))
    nlm.add_mesh(2026, *SMALL_MESH)
    assert offer(source).mesh.stamp != first.mesh.stamp


def test_a_year_is_found_before_and_after_it_moves(nlm, source):
    nlm.add_mesh(2025, OTHER)
    assert find_mesh(source, 2025).location == f"{source}/projects/mesh/MESH_FILES/xmlmesh/desc2025.gz"
    nlm.add_mesh(2026, OTHER).unlink()
    assert find_mesh(source, 2025).location == f"{source}/projects/mesh/2025/xmlmesh/desc2025.gz"
    assert offer(source).mesh_year == 2025
    with pytest.raises(InputError, match="MeSH 2026 is not here"):
        find_mesh(source, 2026)


def test_years_up_to_2010_are_found_in_the_folder_that_they_share(nlm, source):
    write(nlm.folder / "projects/mesh/1999-2010/xmlmesh/desc2006.gz", "")
    assert find_mesh(source, 2006).location == f"{source}/projects/mesh/1999-2010/xmlmesh/desc2006.gz"


@pytest.mark.parametrize(
    ("baseline", "updates", "missing", "in_baseline"),
    [
        ([1, 2], [3, 4], [], False),
        ([5, 6], [], [], False),
        ([], [7, 8], [], False),
        ([1], [2, 4, 7], [3, 5, 6], False),
        ([1, 3], [], [2], True),
        ([1, 2], [4], [3], True),
        ([2, 3], [4], [1], True),
    ],
)
def test_a_file_is_missing_once_a_later_one_is_ready(nlm, source, baseline, updates, missing, in_baseline):
    fill(nlm, baseline, updates)
    found = offer(source)
    assert (found.missing, found.baseline_has_gap) == ([f"pubmed26n{n:04d}.xml.gz" for n in missing], in_baseline)


@pytest.mark.parametrize(
    "row", ['<pre><a href="{0}">x</a> 2026-01-{1} 19M\n</pre>', '<tr><td><a href="{0}">x</a></td><td>{1}M</td></tr>']
)
def test_a_numbered_file_is_stamped_with_what_the_listing_says_of_it_and_of_its_checksum(nlm, row):
    (path,) = fill(nlm, [1], [])

    def stamp(of_file, of_checksum):
        write(
            path.with_name("index.html"), row.format(path.name, of_file) + row.format(f"{path.name}.md5", of_checksum)
        )
        return offer(nlm.url).baseline[0].stamp

    assert len({stamp(10, 10), stamp(10, 10), stamp(11, 10), stamp(11, 11)}) == 3


def test_updates_to_a_baseline_that_the_source_lacks_are_an_error(nlm, source):
    fill(nlm, [1], [], year=2025)
    fill(nlm, [], [3])
    with pytest.raises(InputError, match=r"pubmed26n0003\.xml\.gz follows a newer baseline"):
        offer(source)


def test_nlm_means_one_host_for_mesh_and_one_for_pubmed(nlm, tmp_path, monkeypatch):
    fill(nlm, [1], [2])
    with NlmServer(tmp_path / "other") as other:
        other.add_mesh(2026, OTHER)
        monkeypatch.setattr(module, "MESH_HOST", other.url)
        monkeypatch.setattr(module, "PUBMED_HOST", nlm.url)
        found = offer("nlm")
    assert (found.mesh_year, found.baseline_complete) == (2026, True)


@pytest.mark.parametrize("mesh", ["desc2026.xml", "desc2026.zip", "mesh/desc2026.xml.gz"])
def test_a_simple_folder_is_offered_without_the_files_still_being_copied(tmp_path, monkeypatch, mesh):
    monkeypatch.setattr(listing, "SETTLE_SECONDS", 3600)
    for name in (mesh, "baseline/pubmed26n0001.xml", "updatefiles/pubmed26n0002.xml.gz"):
        os.utime(write(tmp_path / name, ""), (0, 0))
    for name in ("desc2027.xml", "updatefiles/pubmed26n0003.xml.gz"):
        write(tmp_path / name, "")
    monkeypatch.chdir(tmp_path)
    found = offer(".")
    assert (found.mesh.location, numbers(found.updates), found.baseline_complete) == (str(tmp_path / mesh), [2], True)


def test_a_wrong_source_is_an_error(nlm, tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        offer(str(tmp_path / "absent"))
    with pytest.raises(InputError, match="give the URL above them"):
        offer(f"{nlm.url}/pubmed/baseline")


def test_a_failing_listing_is_never_taken_for_an_empty_one(nlm):
    fill(nlm, [1], [2])
    nlm.refuse(nlm.folder / "pubmed/updatefiles", times=4)
    with pytest.raises(web.UnreachableError, match="updatefiles"):
        offer(nlm.url)
    assert offer(nlm.url).baseline_complete


def test_locations_keep_the_login_but_do_not_show_it(nlm):
    fill(nlm, [1], [])
    nlm.login = "reader:s3cret"
    found = offer(base := nlm.url.replace("://", "://reader:s3cret@"))
    assert found.baseline[0].location == f"{base}/pubmed/baseline/pubmed26n0001.xml.gz"
    assert "s3cret" not in repr(found)


@pytest.mark.parametrize("end", ["", "/"])
def test_a_listing_expands_to_its_direct_children_on_that_host(nlm, tmp_path, end):
    with NlmServer(tmp_path / "other") as other:
        good = ["a%20b.xml", "./a%20b.xml#top", "/data/c.xml", f"{nlm.url}/data/d.xml"]
        bad = ["../up.xml", "sub/", "sub/e.xml", "..%2Ff.xml", "?C=N", f"{other.url}/data/g.xml", "http://[", "%2e%2e"]
        write(nlm.folder / "data/index.html", "".join(f'<a href="{link}">x</a>' for link in good + bad))
        write(nlm.folder / "data/a b.xml", "12345")
        found = expand(f"{nlm.url}/data{end}")
    assert [remote.name for remote in found] == ["a b.xml", "c.xml", "d.xml"]
    assert (found[0].location, found[0].stamp.split()[0], other.requests) == (f"{nlm.url}/data/a%20b.xml", "5", [])


def test_expanding_a_baseline_takes_one_request(nlm):
    fill(nlm, [1, 2], [])
    assert numbers(expand(f"{nlm.url}/pubmed/baseline/", lambda name: name.endswith(".gz"))) == [1, 2]
    assert len(nlm.requests) == 1


def test_a_file_expands_to_itself_even_if_the_server_refuses_head(nlm):
    nlm.refuse(path := nlm.add_mesh(2026, OTHER), status=405)
    assert expand(nlm.url_of(path)) == [find_mesh(nlm.url, 2026)]
    with pytest.raises(InputError, match="404"):
        expand(f"{nlm.url}/absent.xml")


def test_paths_are_not_urls():
    assert [is_url(text) for text in ("HTTPS://h/a", "ftp://h", "nlm", "/a/http://b", "a:b")] == [True] * 2 + [
        False
    ] * 3


def test_importing_does_not_load_httpx():
    code = (
        "import sys, pnrelabel.ingest.remote.nlm, pnrelabel.ingest.remote.download; assert 'httpx' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
