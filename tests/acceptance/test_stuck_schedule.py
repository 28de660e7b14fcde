"""A schedule that cannot go on says so, and the runbook's remedy ends with the right labels."""

import gzip
import json
import os

import pytest
from typer.testing import CliRunner

from pnrelabel import Client, JobError, PnrelabelError, UsageError
from pnrelabel.cli import app
from pnrelabel.ingest.remote import listing, web
from pnrelabel.workers.monitoring.gauges import Gauges
from pnrelabel.workers.runtime import local
from pnrelabel.workers.steps.corpus.match import MATCH
from tests.builders import FEVER, OTHER, SMALL_MESH, ZED, citation, concept, descriptor, mesh_file, write
from tests.labelled import sql
from tests.nlm_server import NlmServer

WIDER = descriptor(1, "Zed", "C99", narrower=[concept(FEVER, "Zed Fever", "Zed Disease")])


def fever(pmid):
    return citation(pmid, "Zed fever.", ZED.ui)


def plain(pmid):
    return citation(pmid, "Zed disease.", ZED.ui)


@pytest.fixture
def nlm(tmp_path, monkeypatch):
    monkeypatch.setattr(web, "RETRY_WAITS", (0, 0))
    monkeypatch.setattr(listing, "SETTLE_SECONDS", 0)
    with NlmServer(tmp_path / "nlm") as server:
        server.mesh = server.add_mesh(2026, *SMALL_MESH)
        yield server


@pytest.fixture
def source(nlm, request):
    """A server that lists times and sizes, unless a test asks for a `folder` or a `bare` listing."""
    kind = getattr(request, "param", "server")
    nlm.columns = kind == "server"
    return str(nlm.folder) if kind == "folder" else nlm.url


@pytest.fixture
def polling(settings, source):
    with Client(**settings, source=source, hold_jump_labels=5) as client:
        yield client


@pytest.fixture
def poll(polling):
    return lambda: polling.poll(weak_only=True)


@pytest.fixture
def command(settings, source, monkeypatch):
    for name, value in (settings | {"source": source, "hold_jump_labels": 5}).items():
        monkeypatch.setenv(f"PNRELABEL_{name.upper()}", str(value))
    return lambda words: CliRunner().invoke(app, words.split())


@pytest.fixture
def once(command):
    return lambda: command("scheduler --once --weak-only")


@pytest.fixture
def pmids(polling, exported):
    return lambda: [int(row[1]) for row in exported(polling)]


@pytest.fixture
def gauge(store):
    def read(name):
        (family,) = [family for family in Gauges(store, None).collect() if family.name == f"pnrelabel_{name}"]
        return sum(sample.value for sample in family.samples)

    return read


def test_a_gap_in_the_updates_is_reported_until_its_file_comes_or_is_skipped(nlm, once, command, pmids, gauge):
    nlm.add_baseline(2026, 1, fever(1))
    for number in (2, 4, 6):
        nlm.add_update(2026, number, fever(number))
    for done in (once(), once()):
        assert (done.exit_code, "pubmed26n0003.xml.gz" in done.stderr, "Nothing" in done.stdout) == (1, True, False)
    assert (pmids(), gauge("source_missing_files"), gauge("poll_failed")) == ([1, 2], 2, 0)
    nlm.add_update(2026, 3, fever(3))
    assert command("skip pubmed26n0005.xml.gz").exit_code == 0
    assert (once().exit_code, pmids(), gauge("source_missing_files")) == (0, [1, 2, 3, 4, 6], 0)
    assert once().stdout == "Nothing is new.\n"


def test_a_baseline_with_a_gap_is_not_labelled(nlm, polling, poll, pmids):
    for number in (1, 3):
        nlm.add_baseline(2026, number, fever(number))
    with pytest.raises(PnrelabelError, match=r"pubmed26n0002\.xml\.gz"):
        poll()
    assert polling.runs() == []
    nlm.add_baseline(2026, 2, fever(2))
    assert (poll().state(), pmids()) == ("done", [1, 2, 3])


def test_a_skipped_baseline_file_does_not_take_its_citations_with_it(nlm, polling, poll, pmids):
    nlm.add_baseline(2025, 1, fever(1), fever(2))
    poll()
    nlm.add_baseline(2026, 1, fever(1))
    nlm.wrong_checksum(bad := nlm.add_baseline(2026, 2, fever(2)))
    nlm.add_update(2026, 3, fever(3))
    polling.skip(bad.name)
    assert (poll().state(), pmids()) == ("done", [1, 2, 3])


def test_a_mirror_may_drop_loaded_files_but_not_others(nlm, poll, pmids):
    first = [nlm.add_update(2026, number, fever(number)) for number in (7, 8)]
    poll()
    for path in first:
        path.unlink()
    nlm.add_update(2026, 10, fever(10))
    with pytest.raises(PnrelabelError, match=r"lacks pubmed26n0009\.xml\.gz\b"):
        poll()
    nlm.add_update(2026, 9, fever(9))
    assert (poll().state(), pmids()) == ("done", [7, 8, 9, 10])


def test_a_file_that_stays_corrupt_can_be_skipped_and_taken_up_again(nlm, polling, poll, pmids, gauge):
    nlm.add_baseline(2026, 1, fever(1))
    nlm.write_checksum(bad := write(nlm.add_update(2026, 2), "<PubmedArticleSet><Pub"))
    nlm.add_update(2026, 3, fever(3))
    for _ in range(2):
        with pytest.raises(JobError, match=f"pnrelabel skip {bad.name}"):
            poll()
    assert gauge("source_failing_files") == 1
    polling.skip(bad.name)
    assert (poll().state(), pmids()) == ("done", [1, 3])
    assert [gauge(name) for name in ("source_failing_files", "failed_items", "source_skipped_files")] == [0, 0, 1]
    nlm.add_update(2026, 2, fever(2))
    assert poll() is None
    polling.skip(bad.name, undo=True)
    assert (poll().state(), pmids()) == ("done", [1, 2, 3])


def test_only_a_numbered_file_can_be_skipped_and_only_a_skipped_one_taken_up(client):
    with pytest.raises(UsageError, match="numbered"):
        client.skip("desc2026.gz")
    with pytest.raises(PnrelabelError, match="is not skipped"):
        client.skip("pubmed26n0002.xml.gz", undo=True)


@pytest.fixture
def broken_matching(monkeypatch):
    """Call it to mend it."""

    def fail(*_):
        raise PnrelabelError("no room")

    real = MATCH.work
    monkeypatch.setitem(vars(MATCH), "work", fail)
    return lambda: monkeypatch.setitem(vars(MATCH), "work", real)


def test_every_poll_fails_until_a_failed_run_is_retried(nlm, once, command, pmids, gauge, broken_matching):
    nlm.add_baseline(2026, 1, fever(1))
    assert once().exit_code == 1
    broken_matching()
    done = once()
    assert (done.exit_code, "no room" in done.stderr, "runs retry 1" in done.stderr) == (1, True, True)
    assert (gauge("scheduled_run_stopped"), gauge("failed_items")) == (1, 1)
    assert command("runs retry 1").exit_code == 0
    assert (once().exit_code, pmids(), gauge("scheduled_run_stopped"), gauge("failed_items")) == (0, [1], 0, 0)


def test_a_failed_run_makes_way_for_one_with_other_options(nlm, polling, poll, pmids, broken_matching):
    nlm.add_baseline(2026, 1, fever(1))
    with pytest.raises(JobError):
        polling.poll(weak_only=True, recipe="paper")
    broken_matching()
    assert (poll().state(), pmids()) == ("done", [1])


def test_every_poll_fails_until_a_cancelled_run_is_retried(nlm, polling, poll, pmids, gauge, monkeypatch):
    nlm.add_baseline(2026, 1, fever(1))
    with monkeypatch.context() as patch:
        patch.setattr(local, "run_item", lambda *_: polling.job(1).cancel())
        with pytest.raises(JobError):
            poll()
    with pytest.raises(JobError, match="runs retry 1"):
        poll()
    assert gauge("scheduled_run_stopped") == 1
    polling.retry(1)
    assert (poll(), pmids()) == (None, [1])


def test_every_poll_fails_while_its_run_is_held(nlm, polling, once, command, caplog):
    nlm.add_baseline(2026, 1, fever(1), *map(plain, range(100, 110)))
    assert once().exit_code == 0
    nlm.add_mesh(2027, WIDER)
    assert once().exit_code == 1
    done = command("scheduler --once --weak-only --json")
    assert (done.exit_code, json.loads(done.stdout)["state"], "runs publish 2" in caplog.text) == (1, "held", True)
    polling.publish(2)
    assert once().exit_code == 0


@pytest.mark.parametrize("source", ["folder"], indirect=True)
def test_polls_fail_while_the_source_has_lost_its_files(nlm, poll, pmids, gauge, tmp_path):
    nlm.add_baseline(2026, 1, fever(1))
    poll()
    nlm.folder.rename(tmp_path / "unmounted")
    nlm.folder.mkdir()
    with pytest.raises(PnrelabelError, match="no files"):
        poll()
    assert gauge("poll_failed") == 1
    (tmp_path / "unmounted").replace(nlm.folder)
    nlm.add_update(2026, 2, fever(2))
    assert (poll().state(), pmids(), gauge("poll_failed")) == ("done", [1, 2], 0)


@pytest.mark.parametrize("every", ["nan", "inf", "0", "1e39"])
def test_the_time_between_polls_must_be_a_real_one(command, every):
    done = command(f"scheduler --once --weak-only --every {every}")
    assert (done.exit_code, "--every" in done.stderr) == (2, True)


@pytest.mark.parametrize("source", ["folder", "server", "bare"], indirect=True)
def test_a_file_with_other_content_is_loaded_again_and_so_is_its_first_content(nlm, poll, pmids):
    first = (path := nlm.add_baseline(2026, 1, fever(1), plain(2))).read_bytes()
    poll()
    nlm.add_baseline(2026, 1, fever(1), fever(2), fever(3))
    os.utime(path, (1, 1))
    assert (poll().state(), pmids(), poll()) == ("done", [1, 2, 3], None)
    path.write_bytes(first)
    nlm.write_checksum(path)
    assert (poll().state(), 2 in pmids(), poll()) == ("done", False, None)


@pytest.mark.parametrize("source", ["bare"], indirect=True)
@pytest.mark.parametrize("has_md5", [True, False])
def test_of_a_server_that_lists_only_names_only_the_mended_file_is_fetched_again(nlm, polling, poll, pmids, has_md5):
    paths = [nlm.add_baseline(2026, number, fever(number)) for number in range(1, 7)]
    poll()
    if not has_md5:  # as the first release leaves a store
        sql(polling, "UPDATE files SET md5 = NULL, stamp = NULL")
    assert poll() is None
    nlm.add_baseline(2026, 5, fever(5), fever(50))
    assert (poll().state(), pmids(), poll()) == ("done", [1, 2, 3, 4, 5, 6, 50], None)
    assert [len(nlm.gets(path)) for path in paths] == [1, 1, 1, 1, 2, 1]


@pytest.mark.parametrize("source", ["bare"], indirect=True)
def test_a_server_that_begins_to_list_times_has_not_changed_its_files(nlm, polling, poll):
    path = nlm.add_baseline(2026, 1, fever(1))
    poll()
    sql(polling, "UPDATE files SET md5 = NULL")
    for nlm.columns in (False, True, False):
        assert (poll(), len(nlm.gets(path))) == (None, 1)


@pytest.mark.parametrize("source", ["bare"], indirect=True)
@pytest.mark.parametrize("fault", ["refused", "garbled"])
def test_a_checksum_that_cannot_be_had_is_named_and_fetches_nothing(nlm, poll, pmids, caplog, fault):
    checksum = (path := nlm.add_baseline(2026, 1, fever(1))).with_suffix(".gz.md5")
    poll()
    if fault == "refused":
        nlm.refuse(checksum, times=9, status=404)
    else:
        write(checksum, "Not found")
    nlm.add_update(2026, 2, fever(2))
    assert (poll().state(), pmids(), len(nlm.gets(path))) == ("done", [1, 2], 1)
    assert f"no checksum can be read for 1 loaded file(s), such as {path.name}" in caplog.text


@pytest.mark.parametrize("source", ["bare"], indirect=True)
def test_a_poll_fails_if_the_server_breaks_down_while_it_is_asked_for_checksums(nlm, poll, gauge):
    path = nlm.add_baseline(2026, 1, fever(1))
    poll()
    nlm.refuse(path.with_suffix(".gz.md5"), times=3)
    with pytest.raises(PnrelabelError, match="HTTP 503"):
        poll()
    assert (gauge("poll_failed"), poll(), len(nlm.gets(path))) == (1, None, 1)


@pytest.mark.parametrize("source", ["bare"], indirect=True)
def test_a_server_that_lists_only_names_is_asked_about_the_files_of_a_held_run(nlm, polling, poll, pmids):
    nlm.add_baseline(2025, 1, *map(fever, range(1, 21)))
    poll()
    nlm.add_baseline(2026, 1, fever(1), *map(plain, range(2, 21)))
    assert poll().state() == "held"
    nlm.add_baseline(2026, 1, *map(fever, range(1, 22)))
    polling.publish(poll().id)
    assert pmids() == list(range(1, 22))


@pytest.mark.parametrize("source", ["folder", "server"], indirect=True)
def test_a_file_that_is_touched_or_compressed_again_changes_nothing(nlm, poll, pmids):
    path = nlm.add_baseline(2026, 1, fever(1), fever(2))
    nlm.add_update(2026, 2, plain(2))
    poll()
    os.utime(path, (1, 1))
    assert poll() is None
    nlm.requests.clear()
    assert (poll(), [request for request in nlm.requests if "pubmed26" in request.path]) == (None, [])
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()), 1, mtime=7))
    nlm.write_checksum(path)
    assert (poll().result()["labels"]["candidates"], pmids()) == (0, [1])


def test_ingest_fetches_a_numbered_file_again_only_if_it_was_mended(nlm, client):
    url = nlm.url_of(path := nlm.add_baseline(2026, 1, fever(1)))
    for _ in range(2):
        client.ingest("medline", url)
    nlm.add_baseline(2026, 1, fever(1), fever(2))
    client.ingest("medline", url)
    assert (client.status()["articles"], len(nlm.gets(path))) == (2, 2)


def test_the_same_descriptors_are_the_same_mesh_however_they_are_packed(nlm, polling, poll, tmp_path):
    nlm.add_baseline(2026, 1, fever(1))
    poll()
    nlm.mesh.write_bytes(gzip.compress(gzip.decompress(nlm.mesh.read_bytes()), 1, mtime=7))
    assert poll().result()["labels"]["candidates"] == 0
    renamed = mesh_file(tmp_path / "mesh-2026.xml", *reversed(SMALL_MESH))
    for _ in range(2):
        (file,) = polling.ingest("mesh", renamed).result()["files"]
        assert (file["new"], file["counts"]["descriptors"], polling.status()["files"]["mesh"]) == (False, 4, 1)


@pytest.mark.parametrize("by_url", [False, True])
def test_going_back_to_an_earlier_file_makes_it_the_years_edition_again(nlm, polling, pmids, tmp_path, by_url):
    good = nlm.url_of(nlm.mesh) if by_url else nlm.mesh
    polling.ingest("medline", nlm.add_baseline(2026, 1, fever(1)))
    for mesh in (good, mesh_file(tmp_path / "desc2026.xml", OTHER), good):
        polling.ingest("mesh", mesh)
    polling.relabel(weak_only=True)
    assert pmids() == [1]


@pytest.mark.parametrize("source", ["folder"], indirect=True)
def test_the_scheduler_leaves_a_year_that_the_source_has_withdrawn_unless_it_is_published(nlm, polling, poll):
    nlm.add_baseline(2026, 1, fever(1), *map(plain, range(100, 110)))
    poll()
    mistake = mesh_file(nlm.folder / "desc2027.xml", WIDER)
    held = poll()
    assert held.state() == "held"
    mistake.unlink()
    assert poll().result()["mesh_year"] == 2026
    polling.publish(held.id)
    nlm.add_update(2026, 2, fever(2))
    assert poll().result()["mesh_year"] == 2027
