"""A source's password and query reach its server. Only a one-off query, for workers, reaches the database."""

import re
import subprocess

import pytest
from alembic import command, config

from pnrelabel import Client, JobError, PnrelabelError, UsageError
from pnrelabel.db.connection import MIGRATIONS, migrate, open_engine
from pnrelabel.db.sql import Jsonb, column, execute
from pnrelabel.ingest.remote import logins
from pnrelabel.workers.steps.loading.medline import MEDLINE
from tests.builders import SMALL_MESH, ZED, citation, medline_file, write
from tests.deployment import postgres_bin
from tests.nlm_server import NlmServer
from tests.servers import eventually, redis_server, worker


@pytest.fixture
def nlm(tmp_path, monkeypatch):
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with NlmServer(tmp_path / "nlm") as server:
        server.add_mesh(2026, *SMALL_MESH)
        server.files = [server.add_baseline(2026, n, citation(n, "Zed fever.", ZED.ui)) for n in (1, 2)]
        server.login, server.secret = "me:hunter/2", server.url.replace("://", "://me:hunter%2F2@")
        yield server


@pytest.fixture
def keyed(nlm):
    nlm.login, nlm.query = None, "api_key=hunter2"
    nlm.secret, nlm.one_off = f"{nlm.url}/?{nlm.query}", f"{nlm.url_of(nlm.files[0])}?{nlm.query}"
    return nlm


def old_schema(db):
    old = config.Config(attributes={"connection": db})
    old.set_main_option("script_location", str(MIGRATIONS))
    command.upgrade(old, "0005")


def dump(url):
    return subprocess.check_output([postgres_bin() / "pg_dump", url.replace("+psycopg", "")], text=True)


def test_a_scheduled_run_stores_no_password_even_when_it_fails(settings, nlm, exported):
    nlm.wrong_checksum(nlm.files[1])
    with Client(**settings, source=nlm.secret) as client:
        with pytest.raises(JobError):
            client.poll(weak_only=True)
        assert "hunter" not in dump(settings["database_url"])
        nlm.write_checksum(nlm.files[1])
        client.poll(weak_only=True)
        assert len(exported(client)) == 2


def test_a_command_that_does_its_own_work_never_stores_a_query(client, settings, keyed, monkeypatch):
    def interrupted(task, file):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setitem(vars(MEDLINE), "work", interrupted)
        with pytest.raises(KeyboardInterrupt):
            client.ingest("medline", keyed.one_off)
    assert client.job(1).state() == "running"
    assert "hunter" not in dump(settings["database_url"])
    monkeypatch.setattr(logins, "_given", {})  # as in another process
    with pytest.raises(JobError, match=r"query.*give the command again"):
        client.job(1).wait()
    client.ingest("medline", keyed.one_off)
    assert client.status()["articles"] == 1


def test_the_query_of_the_source_is_never_stored_and_a_worker_uses_its_own(settings, keyed, tmp_path):
    with redis_server(tmp_path) as broker:
        cluster = settings | {"broker_url": broker, "source": keyed.secret}
        with Client(**cluster) as client:
            jobs = [client.ingest("mesh", 2026, detach=True), client.poll(weak_only=True, detach=True)]
            assert "hunter" not in dump(settings["database_url"])
            jobs[0].cancel()
            client.retry(jobs[0].id, detach=True)
            with worker(cluster):
                assert [job.wait()["state"] for job in jobs] == ["done", "done"]


def test_a_process_that_lacks_the_query_of_the_source_says_where_to_set_it(settings, keyed):
    keyed.wrong_checksum(keyed.files[1])
    with Client(**settings, source=keyed.secret) as client, pytest.raises(JobError):
        client.poll(weak_only=True)
    with Client(**settings, source=keyed.url) as client, pytest.raises(JobError, match=r"query.*PNRELABEL_SOURCE"):
        client.retry(1)


def test_a_one_off_query_reaches_the_workers_and_is_removed_however_its_run_ends(settings, keyed, tmp_path):
    def is_forgotten(job):
        assert "hunter" not in dump(settings["database_url"])
        with pytest.raises(UsageError, match=r"query.*give its command again"):
            client.retry(job.id)

    with redis_server(tmp_path) as broker:
        cluster = settings | {"broker_url": broker, "source": keyed.url}
        with Client(**cluster) as client:
            (job := client.ingest("medline", keyed.one_off, detach=True)).cancel()
            is_forgotten(job)
            with worker(cluster):
                keyed.wrong_checksum(keyed.files[0])
                with pytest.raises(JobError, match="did not match") as raised:
                    client.ingest("medline", keyed.one_off)
                is_forgotten(raised.value.job)
                keyed.write_checksum(keyed.files[0])
                client.ingest("medline", keyed.one_off)
            assert client.status()["articles"] == 1
    assert "hunter" not in dump(settings["database_url"])


def test_a_retry_needs_no_query_for_a_file_that_is_loaded(client, keyed, tmp_path, monkeypatch):
    with pytest.raises(JobError):
        client.ingest("medline", [keyed.one_off, write(tmp_path / "own.xml", "<cut")])
    monkeypatch.setattr(logins, "_given", {})
    medline_file(tmp_path / "own.xml", citation(7))
    client.retry(1)
    assert client.status()["articles"] == 2


def test_a_source_that_lacks_its_scheme_is_not_stored_with_its_password(settings):
    with Client(**settings, source="me:hunter2@mirror/nlm") as client, pytest.raises(PnrelabelError):
        client.poll(weak_only=True)
    assert "hunter" not in dump(settings["database_url"])


def test_a_command_hands_a_urls_password_and_query_to_its_helpers(settings, nlm, monkeypatch):
    def after_the_helper(task, file):
        eventually(lambda: any(stage["done"] or stage["failed"] for stage in client.job(1).progress()))
        real(task, file)

    real, nlm.query = MEDLINE.work, "api_key=hunter2"
    monkeypatch.setitem(vars(MEDLINE), "work", after_the_helper)
    with Client(**settings | {"processes": 2}) as client:
        client.ingest("medline", f"{nlm.secret}/pubmed/baseline/?{nlm.query}")
        assert client.status()["articles"] == 2
    assert "hunter" not in dump(settings["database_url"])


def test_a_worker_uses_its_own_source_or_netrc_and_says_when_it_has_neither(settings, nlm, tmp_path):
    with redis_server(tmp_path) as broker, NlmServer(tmp_path / "other") as other:
        cluster = settings | {"broker_url": broker}
        other.login, path = nlm.login, other.add_update(2026, 3, citation(3))
        with worker(cluster | {"source": nlm.secret}), Client(**cluster) as client:
            client.ingest("medline", f"{nlm.secret}/pubmed/baseline/")
            with pytest.raises(JobError, match=r"401.*PNRELABEL_SOURCE.*netrc") as raised:
                client.ingest("medline", other.url_of(path).replace("://", "://me:hunter%2F2@"))
            write(tmp_path / "netrc", "machine 127.0.0.1 login me password hunter/2")
            client.retry(raised.value.job.id)
            assert client.status()["articles"] == 3
    assert "hunter" not in dump(settings["database_url"])


def test_the_default_login_of_netrc_is_sent_to_nobody(client, nlm, tmp_path):
    write(tmp_path / "netrc", "default login me password hunter/2")
    with pytest.raises(PnrelabelError, match="401"):
        client.ingest("medline", nlm.url_of(nlm.files[0]))


def test_an_upgrade_removes_the_passwords_that_were_stored(new_database):
    engine, secret = open_engine(url := new_database("postgresql:///template0")), 'https://me:hun"t@er@mirror/a.xml'
    with engine.begin() as db:
        old_schema(db)
        request = Jsonb({"sources": [{"url": secret}, {"url": None}, {"url": "https://mirror/b@c.xml"}]})
        execute(db, "INSERT INTO runs (kind, key, request, steps) VALUES ('ingest', 'hun-key', :r, '{a}')", r=request)
        item = "INSERT INTO items (run_id, kind, key, queue, payload) VALUES (1, 'medline', 'a', 'ingest', :payload)"
        execute(db, item, payload=Jsonb({"url": secret}))
        execute(db, "INSERT INTO polls VALUES ('me:hunter@mirror', 1, now(), NULL, 'me:hunter@mirror: no such folder')")
    migrate(engine)
    engine.dispose()
    stored = dump(url)
    assert not re.search(r"\bhun(\\|-|ter)", stored)
    assert (stored.count("https://mirror/a.xml"), stored.count("https://mirror/b@c.xml")) == (2, 1)


def test_an_upgrade_keeps_a_query_only_in_the_request_of_a_running_run(new_database):
    engine = open_engine(url := new_database("postgresql:///template0"))
    with engine.begin() as db:
        old_schema(db)
        for state in ("running", "done", "held", "failed", "cancelled"):
            file = {"url": f"https://mirror/a.xml?key=hunter-{state}"}
            run = """WITH run AS (INSERT INTO runs (kind, key, request, steps, state, version)
                                  VALUES ('ingest', :key, :request, '{a}', :state, :version) RETURNING id)
                     INSERT INTO items (run_id, kind, key, queue, payload)
                     SELECT id, 'medline', 'a', 'ingest', :payload FROM run"""
            stored = {"request": Jsonb({"sources": [file]}), "payload": Jsonb(file)}
            execute(db, run, key=f"hunter-{state}", state=state, version="1" if state == "failed" else None, **stored)
    migrate(engine)
    with engine.begin() as db:
        sources = column(db, "SELECT request#>'{sources,0}' FROM runs ORDER BY id")
    engine.dispose()
    assert re.findall(r"hunter-\w+", dump(url)) == ["hunter-running"]
    assert sources[0] == {"url": "https://mirror/a.xml", "query_from": "command", "query": "key=hunter-running"}
    assert sources[3] == {"url": "https://mirror/a.xml", "query_from": "source"}
