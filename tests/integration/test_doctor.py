from types import SimpleNamespace

import pytest
from redis import Redis
from sqlalchemy import make_url
from typer.testing import CliRunner

from pnrelabel import Client
from pnrelabel.cli import app
from pnrelabel.db.sql import execute
from pnrelabel.db.work import presence
from tests.servers import environment, redis_server


def examined(settings, **more):
    """Each check's state, and what it says."""
    with Client(**settings | more) as client:
        return {c["check"]: f"{c['state']}: {c['found']} {c['advice']}" for c in client.doctor()["checks"]}


def invoke(settings, *arguments):
    return CliRunner().invoke(app, arguments, env=environment(settings))


def test_a_new_laptop_passes_and_nothing_is_created(tmp_path):
    done = invoke({"home": tmp_path / "home"}, "doctor")
    assert (done.exit_code, list(tmp_path.iterdir())) == (0, [])
    assert "on first use" in done.stdout


def test_an_empty_database_fails_until_it_is_migrated(settings, new_database):
    settings["database_url"] = new_database("postgresql:///template0")
    for _ in range(2):
        done = invoke(settings, "doctor")
        assert done.exit_code == 1
        assert "Run `pnrelabel migrate`" in done.stdout
    assert invoke(settings, "migrate").exit_code == 0
    found = examined(settings)
    assert found["schema"].startswith("ok")
    assert found["model"].startswith("ok: the starter")


def test_a_newer_schema_asks_for_an_upgrade(settings, store):
    with store.begin() as db:
        execute(db, "UPDATE alembic_version SET version_num = '9999'")
    assert "Upgrade pnrelabel" in examined(settings)["schema"]


@pytest.mark.parametrize("command", ["doctor", "status", "migrate", "worker"])
def test_a_missing_database_is_named_without_its_password(settings, command, tmp_path, monkeypatch):
    monkeypatch.setattr("pnrelabel.workers.monitoring.logs.start", lambda _: None)
    url = make_url(settings["database_url"]).set(database="missing", password="hush").render_as_string(False)
    done = invoke(settings | {"database_url": url, "broker_url": "amqp://me:hush@localhost"}, command)
    assert done.exit_code == 1
    assert '"missing" does not exist' in done.output
    assert "hush" not in done.output


def test_the_broker_and_the_workers_are_checked(settings, store, tmp_path):
    with store.begin() as db:
        presence.announce(db, "one", ["ingest", "cpu"], 600)
    with redis_server(tmp_path) as url, Redis.from_url(url) as redis:
        found = examined(settings, broker_url=url)
        assert found["broker"].startswith("warning: Redis has no append-only file")
        assert found["workers"] == "failed: none serves the gpu queue Start `pnrelabel worker --queues gpu`."
        redis.config_set("maxmemory-policy", "allkeys-lru")
        assert examined(settings, broker_url=url)["broker"].startswith("failed: Redis may evict keys (allkeys-lru)")
        refused = examined(settings, broker_url=url.replace("//", "//me:hush@"))["broker"]
        assert refused.startswith("failed")
        assert "hush" not in refused


def test_a_model_without_its_weights_fails(trained, trained_settings):
    assert examined(trained_settings)["model"].startswith("ok")
    with trained._store.begin() as db:
        execute(db, "DELETE FROM folders")
    assert examined(trained_settings)["model"].startswith("failed")


def test_a_gpu_that_is_asked_for_must_exist(settings):
    assert examined(settings, device="cuda:99")["gpu"].startswith("failed")


@pytest.mark.parametrize(("gigabytes", "state"), [(1, "failed"), (10, "warning"), (100, "ok")])
def test_a_full_disk_is_reported(settings, monkeypatch, gigabytes, state):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=gigabytes * 10**9))
    assert examined(settings)["disk"].startswith(f"{state}: {gigabytes}.0 GB")


def test_a_home_that_is_a_file_fails(tmp_path):
    (tmp_path / "file").touch()
    assert examined({"home": tmp_path / "file/home"})["disk"].startswith("failed")
