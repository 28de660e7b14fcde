"""A source's password reaches its server, and never the database."""

import re
import subprocess

import pytest
from alembic import command, config

from pnrelabel import Client, JobError, PnrelabelError
from pnrelabel.db.connection import MIGRATIONS, migrate, open_engine
from pnrelabel.db.sql import Jsonb, execute
from pnrelabel.workers.steps.loading.medline import MEDLINE
from tests.builders import SMALL_MESH, ZED, citation, write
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


def test_a_key_in_a_query_is_forgotten_once_its_file_is_loaded(settings, nlm):
    nlm.login = None
    with Client(**settings) as client:
        client.ingest("medline", f"{nlm.url_of(nlm.files[0])}?api_key=hunter2")
        assert client.status()["articles"] == 1
    assert "hunter" not in dump(settings["database_url"])


def test_a_source_that_lacks_its_scheme_is_not_stored_with_its_password(settings):
    with Client(**settings, source="me:hunter2@mirror/nlm") as client, pytest.raises(PnrelabelError):
        client.poll(weak_only=True)
    assert "hunter" not in dump(settings["database_url"])


def test_a_command_hands_a_urls_password_to_its_helpers(settings, nlm, monkeypatch):
    def after_the_helper(task, file):
        eventually(lambda: any(stage["done"] or stage["failed"] for stage in client.job(1).progress()))
        real(task, file)

    real = MEDLINE.work
    monkeypatch.setitem(vars(MEDLINE), "work", after_the_helper)
    with Client(**settings | {"processes": 2}) as client:
        client.ingest("medline", f"{nlm.secret}/pubmed/baseline/")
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
        old = config.Config(attributes={"connection": db})
        old.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(old, "0005")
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
