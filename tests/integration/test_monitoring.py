import json
import logging
import sys
import threading
from types import SimpleNamespace

import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import make_url

from pnrelabel import Client
from pnrelabel.db.connection import open_engine
from pnrelabel.db.labels import evaluations, published
from pnrelabel.db.sql import execute
from pnrelabel.db.work import holds, ledger, presence, runs
from pnrelabel.models.errors import UsageError
from pnrelabel.workers import passwords
from pnrelabel.workers.monitoring import gauges, logs, metrics
from pnrelabel.workers.settings import read_settings
from tests.servers import fetch, free_port


@pytest.fixture
def scrape(settings):
    with Client(**settings, metrics_port=free_port()) as client:
        port = client.serve_metrics()

        def read(name, *labels):
            families = text_string_to_metric_families(fetch(port, "/metrics"))
            found = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
            return found.get((f"pnrelabel_{name}", *labels))

        yield read


def ended_run(store, state, *, kind="run", version=None, f1=None, held=()):
    with store.begin() as db:
        run = runs.start(db, kind, "key", {}, ["any"], version)
        execute(db, "UPDATE items SET state = :s WHERE run_id = :r", s="failed" if state == "failed" else "done", r=run)
        runs.advance(db, run, None, {"publication": {"held": list(held)}})
        runs.end(db, run, state)
        if f1:
            method = {"base": "co", "relabelled": True} | dict.fromkeys(gauges.MEASURES, f1)
            evaluations.save(db, run, {"methods": [method]})
            runs.note_labels(db, run, True)
            if state == "done":
                published.publish(db, run)
    return run


def test_backlog_and_progress_count_a_running_item_by_its_share(store, scrape):
    with store.begin() as db:
        ledger.add(
            db, runs.start(db, "run", "key", {}, ["any"]), [ledger.Work("score", key, queue="gpu") for key in "abcd"]
        )
        execute(db, "UPDATE items SET state = 'done', created_at = now() - interval '9 hours' WHERE key = 'a'")
        execute(db, "UPDATE items SET state = 'running', progress = 0.5 WHERE key = 'b'")
        execute(db, "UPDATE items SET created_at = now() - interval '2 hours' WHERE key = 'c'")
        presence.announce(db, "alive", ["cpu", "gpu"], 600)
        presence.announce(db, "dead", ["gpu"], -1)
    assert [scrape("backlog_items", queue) for queue in ("ingest", "cpu", "gpu")] == [0, 1, 3]
    assert scrape("backlog_age_seconds", "gpu") // 3600 == 2
    assert (scrape("work_done_items", "gpu"), scrape("run_progress_ratio", "score")) == (1.5, 1.5 / 4)
    assert (scrape("runs_running"), scrape("workers", "gpu"), scrape("workers", "ingest")) == (1, 1, 0)


def test_failed_items_count_until_their_run_is_retried_or_replaced(store, client, scrape):
    scheduled = ended_run(store, "failed", version="one")
    ended_run(store, "done")  # by hand, which does not replace the scheduler's
    ended_run(store, "failed", kind="ingest")
    assert scrape("failed_items", "cpu") == 2
    ended_run(store, "done", kind="ingest")
    ended_run(store, "failed", kind="train")
    with store.begin() as db:
        execute(db, "UPDATE runs SET finished_at = now() - interval '25 hours'")
    assert scrape("failed_items", "cpu") == 1
    with store.begin() as db:
        runs.retry(db, runs.get(db, scheduled))
    assert scrape("failed_items", "cpu") == 0


def test_held_runs_count_until_the_newest_is_published_which_is_no_drop_in_quality(store, client, scrape):
    ended_run(store, "done", f1=0.75)
    first, newest = [ended_run(store, "held", version=version, f1=0.5, held=["it fell"]) for version in "ab"]
    store.transact(lambda db: holds.begin(db, first))
    assert scrape("runs_held") == 2
    assert [scrape("fgsi", which, "macro_f1", "co+relabel") for which in ("latest", "published")] == [0.5, 0.75]
    client.publish(newest)
    assert (scrape("runs_held"), scrape("published_f1_drop")) == (0, 0)


def test_a_drop_in_quality_shows_until_it_is_rolled_back(store, client, scrape):
    assert scrape("published_f1_drop") is None
    for f1 in (0.75, 0.5):
        ended_run(store, "done", f1=f1)
    assert scrape("published_f1_drop") == 0.25
    client.rollback()
    assert (scrape("published_f1_drop"), scrape("runs_held")) == (0, 0)


def test_only_the_source_that_was_polled_last_counts(store, scrape):
    assert scrape("poll_age_seconds") is None
    for source, every, error in (("old", 60, "it is gone"), ("new", 3600, None)):
        with store.begin() as db:
            presence.note_poll(db, source, every, error)
        assert (scrape("poll_interval_seconds"), scrape("poll_failed")) == (every, bool(error))


def test_a_database_outage_is_a_gauge_and_leaves_no_stale_values(settings, new_database, scrape):
    name, other = make_url(settings["database_url"]).database, open_engine(new_database())
    for allowed, expected in (("true", (1, 0)), ("false", (0, None)), ("true", (1, 0))):
        with other.begin() as db:
            execute(db, f"ALTER DATABASE {name} ALLOW_CONNECTIONS {allowed}")
        with other.begin() as db:
            execute(db, "SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE datname = :n", n=name)
        assert (scrape("database_up"), scrape("runs_running")) == expected
    other.dispose()


def test_a_server_that_hangs_is_down_and_is_asked_only_once(store, monkeypatch):
    asked, released = [], threading.Event()

    def lengths():
        asked.append(True)
        released.wait()
        return {}

    monkeypatch.setattr(gauges, "WAIT_SECONDS", 0.2)
    collector = gauges.Gauges(store, SimpleNamespace(lengths=lengths))
    ups = [f.samples[0].value for _ in range(2) for f in collector.collect() if f.name == "pnrelabel_broker_up"]
    released.set()
    assert (ups, asked) == ([0, 0], [True])


def test_gpu_memory_is_recorded_once_a_model_uses_one(monkeypatch):
    for memory, expected in ((None, {}), ((3, 8), {"used": 3, "total": 8})):
        monkeypatch.setitem(
            sys.modules, "pnrelabel.models.encoder.device", SimpleNamespace(gpu_memory=lambda m=memory: m)
        )
        metrics.record_gpu()
        assert {s.labels["memory"]: s.value for s in metrics.GPU_MEMORY.collect()[0].samples} == expected


@pytest.mark.parametrize("log_format", ["json", "text"])
def test_a_log_line_has_its_context_and_no_password(log_format, capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging, "captureWarnings", lambda _: None)
    logs.start(read_settings(log_format=log_format, log_level="warning"))
    with logs.about(run=7):
        logging.error("at %s", "redis://:hu@sh@host/0", exc_info=ValueError("postgresql:///x?password=hush&port=1"))
    logging.error("later")
    first, last = capsys.readouterr().err.rstrip().rsplit("\n", 1)
    assert "at redis://***@host/0" in first
    assert "password=***&port=1" in first
    assert json.loads(first)["run"] == 7 if log_format == "json" else "run=7" in first
    assert "run" not in last


@pytest.mark.parametrize("password", ["hu@sh", "hu/sh", "hu?sh", "hu#sh", "hu[sh"])
@pytest.mark.parametrize(("name", "scheme"), [("database_url", "postgresql"), ("broker_url", "redis")])
def test_a_password_that_a_driver_would_misread_is_refused_unseen(name, scheme, password):
    passwords.check_urls(read_settings(**{name: f"{scheme}://me:hu%40s:h@[::1]:1/0?a=b"}))
    with pytest.raises(UsageError, match="percent-encoded") as refused:
        passwords.check_urls(read_settings(**{name: f"{scheme}://me:{password}@localhost/0"}))
    assert "hu" not in str(refused.value)
