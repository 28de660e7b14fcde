"""The Compose file's own commands, as local processes. One run serves every test, and the last ones disturb it."""

import gzip
import json
import math
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from kombu import Connection
from redis import Redis
from sqlalchemy import make_url

from pnrelabel import Client, sample
from pnrelabel.db.connection import open_engine
from pnrelabel.db.server.embedded import private_server
from pnrelabel.db.server.programs import conda_program_dir, default_cache
from pnrelabel.db.sql import value
from pnrelabel.workers.runtime.broker import TASK
from tests.deployment import PASSWORDS, QUERIES, RULES, compose_services, postgres_bin, runbook_commands
from tests.nlm_server import CURRENT_MESH, NlmServer
from tests.servers import command, eventually, fetch, free_port, process, prometheus_server

WORKERS = ("worker-ingest", "worker-cpu", "worker-gpu-on-cpu")
SERVICES = (*WORKERS, "scheduler")
SECRET = "hush"  # each password begins with it
# Stands in for Docker in the runbook's commands: what would run in the postgres container runs here.
DOCKER = 'docker() { if [ "$2 $3 $4" = "exec -T postgres" ]; then shift 4; "$@"; fi; }'


def database_tools(url):
    """The environment in which PostgreSQL's programs reach a private server, as they reach the container's."""
    return {"PATH": f"{postgres_bin()}:{os.environ['PATH']}", "PGHOST": make_url(url).query["host"].split(",")[0]}


class Stack(SimpleNamespace):
    def local(self, name, arguments):
        """A service's arguments and environment, with this machine's addresses in place of the containers'."""
        given = self.services[name]["environment"] | {
            "PNRELABEL_DATABASE_URL": self.settings["database_url"],
            "PNRELABEL_BROKER_URL": self.settings["broker_url"],
            "PNRELABEL_HOME": str(self.folder / name),
            "PNRELABEL_METRICS_HOST": "127.0.0.1",
            "PNRELABEL_METRICS_PORT": str(self.ports[name]),
            "PNRELABEL_PROCESSES": "2",
            "PNRELABEL_LOG_LEVEL": "debug" if name in ("worker-ingest", "scheduler") else "info",
        }
        return {"args": [sys.executable, "-m", *arguments], "env": os.environ | given}

    def start(self, name):
        how = self.local(name, self.services[name]["command"])
        log = self.exits.enter_context((self.folder / f"{name}.log").open("w"))
        self.processes[name] = self.exits.enter_context(process(how["args"], env=how["env"], stderr=log))

    def health(self, name):
        return subprocess.run(**self.local(name, self.services[name]["healthcheck"]["test"][1:])).returncode

    def log(self, name):
        return [json.loads(line) for line in (self.folder / f"{name}.log").read_text().split("\n")[:-1]]

    def api(self, path, **parameters):
        return json.loads(fetch(self.prometheus, f"/api/v1/{path}?{urlencode(parameters)}"))["data"]

    def values(self, query):
        return [float(series["value"][1]) for series in self.api("query", query=query)["result"]]

    def sql(self, query):
        with self.engine.begin() as db:
            return value(db, query)


@pytest.fixture(scope="module")
def stack(tmp_path_factory, tiny_changes):
    folder, redis_port = tmp_path_factory.mktemp("stack"), free_port()
    with ExitStack() as exits:
        nlm = exits.enter_context(NlmServer(folder / "nlm"))
        nlm.login = f"mirror:{SECRET}4source"
        (nlm.folder / CURRENT_MESH / "desc2026.gz").write_bytes(gzip.compress(sample.MESH.read_bytes()))
        citations = nlm.folder / "pubmed/baseline/pubmed26n0001.xml.gz"
        citations.write_bytes(gzip.compress(sample.CITATIONS.read_bytes()))
        nlm.write_checksum(citations)
        options = shlex.join(["--every=30", *(f"--set={key}={setting}" for key, setting in tiny_changes.items())])
        source = nlm.url.replace("//", f"//{nlm.login}@")
        services = compose_services(folder, PNRELABEL_SOURCE=source, SCHEDULER_OPTIONS=options)

        program, *flags = services["redis"]["command"]
        redis_bin = conda_program_dir(program, default_cache())
        here = ["--bind", "127.0.0.1", "--port", redis_port, "--dir", folder]
        exits.enter_context(process([redis_bin / program, *flags, *here], redis_port))
        program, *check = services["redis"]["healthcheck"]["test"][1:]
        subprocess.run(
            [redis_bin / program, "-p", str(redis_port), *check], env=services["redis"]["environment"], check=True
        )

        private = exits.enter_context(private_server(folder / "database"))
        subprocess.run(["createdb", "--username=pnrelabel", "pnrelabel"], env=database_tools(private), check=True)
        given = services["migrate"]["environment"]
        named = make_url(given["PNRELABEL_DATABASE_URL"])
        url = make_url(private).set(username=named.username, password=named.password, database=named.database)
        settings = {
            "home": folder / "home",
            "database_url": url.render_as_string(hide_password=False),
            "broker_url": given["PNRELABEL_BROKER_URL"].replace("@redis:6379", f"@127.0.0.1:{redis_port}"),
            "source": source,
        }
        exits.callback((engine := open_engine(settings["database_url"])).dispose)
        ports = {name: free_port() for name in ("migrate", *SERVICES)}
        stack = Stack(
            folder=folder, services=services, settings=settings, ports=ports, engine=engine, exits=exits, processes={}
        )
        stack.prometheus = exits.enter_context(prometheus_server(folder, [ports[name] for name in SERVICES]))
        stack.began = time.time()
        subprocess.run(**stack.local("migrate", services["migrate"]["command"]), check=True)
        for name in WORKERS:
            stack.start(name)
        eventually(lambda: stack.values("sum(up)") == [3])  # so that Prometheus sees the counters at 0
        stack.start("scheduler")
        eventually(lambda: stack.sql("SELECT count(*) FROM runs WHERE state <> 'running'"), 300)
        assert stack.sql("SELECT error FROM runs") is None
        eventually(lambda: stack.values("count(pnrelabel_published_age_seconds)") == [4])
        yield stack


def test_the_stack_publishes_the_same_labels_as_a_run_without_a_broker(stack, finished_run, exported):
    alone = [tuple(line.split("\t")[:4]) for line in (finished_run[1] / "labels.tsv").read_text().splitlines()[1:]]
    with Client(**stack.settings) as client:
        assert [row[:4] for row in exported(client)] == alone
        assert client.job(1).result()["evaluation"]["methods"] == finished_run[2]["evaluation"]["methods"]


def test_prometheus_counts_what_the_pools_processes_did(stack, finished_run):
    expected = {
        "sum(pnrelabel_articles_loaded_total)": 401,
        "sum(pnrelabel_pairs_scored_total)": stack.sql("SELECT sum((result->>'pairs_scored')::int) FROM items"),
        "sum(pnrelabel_tokens_total)": stack.sql("SELECT sum((result->>'tokens')::int) FROM items"),
        "sum(pnrelabel_relabels_total)": stack.sql("SELECT count(*) FROM annotations WHERE source = 'relabel'"),
        "sum(pnrelabel_item_seconds_count)": stack.sql("SELECT count(*) FROM items"),
        'max(pnrelabel_workers{queue="cpu"})': 1,
        'max(pnrelabel_fgsi{evaluation="published", method="co+relabel", measure="micro_f1"})': (
            finished_run[2]["evaluation"]["methods"][1]["micro_f1"]
        ),
    }
    eventually(
        lambda: stack.values("sum(pnrelabel_item_seconds_count)") == [expected["sum(pnrelabel_item_seconds_count)"]]
    )
    assert {query: stack.values(query) for query in expected} == {query: [n] for query, n in expected.items()}


def test_every_query_of_the_dashboard_has_data_from_the_run(stack):
    for query in QUERIES:
        span = {"start": stack.began, "end": time.time() + 1, "step": 1}
        found = stack.api("query_range", query=query.replace("$__rate_interval", "1m"), **span)["result"]
        numbers = [float(number) for series in found for _, number in series["values"]]
        assert "gpu_memory" in query or (numbers and all(map(math.isfinite, numbers))), query


def test_prometheus_evaluates_every_rule_and_none_fires(stack):
    (group,) = stack.api("rules")["groups"]
    assert [(rule["name"], rule["health"]) for rule in group["rules"]] == [(rule["alert"], "ok") for rule in RULES]
    assert not stack.values('ALERTS{alertstate="firing"}')


def test_each_item_ends_with_one_line_of_json(stack):
    def ends():
        return sorted((n["item"], n["run"], n["kind"]) for name in WORKERS for n in stack.log(name) if "seconds" in n)

    items = stack.sql("SELECT json_agg(json_build_array(id, run_id, kind) ORDER BY id) FROM items")
    assert ends() == list(map(tuple, items))
    assert any(line["message"].startswith("run 1 is started") for line in stack.log("scheduler"))


def test_no_worker_loads_torch_in_its_parent(stack):
    for name in SERVICES:
        assert "libtorch" not in Path(f"/proc/{stack.processes[name].pid}/maps").read_text()


def test_the_health_checks_and_doctor_pass(stack):
    assert [stack.health(name) for name in ("worker-cpu", "scheduler")] == [0, 0]
    with Client(**stack.settings, device="cpu") as client:
        checks = client.doctor()["checks"]
    assert {check["check"] for check in checks if check["state"] != "ok"} <= {"disk"}
    assert SECRET not in str(checks)


def test_a_pickled_message_is_refused(stack):
    with Connection(stack.settings["broker_url"]) as connection:
        headers = {"task": TASK, "id": "pickled"}
        connection.Producer().publish(([1], {}, {}), routing_key="cpu", serializer="pickle", headers=headers)
    eventually(lambda: any("Refusing to deserialize" in line["message"] for line in stack.log("worker-cpu")))
    assert stack.processes["worker-cpu"].poll() is None


def test_a_dump_and_restore_by_the_runbook_gives_the_same_export(stack, exported, tmp_path):
    def follow(heading, url):
        script = f"{DOCKER}\n{runbook_commands(heading)}"
        subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=database_tools(url), check=True)

    follow("Back up", stack.settings["database_url"])
    with private_server(tmp_path / "new") as private:
        follow("Restore", private)
        url = make_url(private).set(database="pnrelabel").render_as_string()
        with Client(**stack.settings) as old, Client(home=tmp_path / "new", database_url=url) as new:
            assert exported(new) == exported(old) != []
            assert new.models() == old.models()


def test_a_failed_item_is_counted_and_logged_as_an_error(stack, tmp_path):
    (tmp_path / "broken.xml").write_text("<PubmedArticleSet><PubmedArticle>")
    assert command(stack.settings, "ingest", "medline", tmp_path / "broken.xml").returncode == 1
    eventually(lambda: stack.values("sum by (kind) (pnrelabel_item_failures_total) > 0") == [1])
    eventually(lambda: stack.values('ALERTS{alertname="ItemsFailed", queue="ingest"}') == [1])
    (line,) = [line for line in stack.log("worker-ingest") if line["level"] == "error"]
    assert (line["kind"], line["run"]) == ("medline", 2)
    assert "broken.xml" in line["message"]


def test_no_password_is_shown_even_when_the_broker_refuses_it(stack):
    shown = [command(stack.settings, *words.split()) for words in ("status --json", "runs show 1 --json")]
    assert "pubmed26n0001" in shown[1].stdout
    with Redis.from_url(stack.settings["broker_url"]) as redis:
        redis.config_set("requirepass", "another")
        redis.client_kill_filter(_type="normal", skipme=True)
        eventually(lambda: any("Cannot connect to redis" in line["message"] for line in stack.log("worker-cpu")))
        assert stack.health("scheduler") == 1
        shown.append(command(stack.settings, "relabel", "--weak-only", "--detach"))
        assert "broker" in shown[-1].stderr
        redis.config_set("requirepass", PASSWORDS["REDIS_PASSWORD"])
    for text in [done.stdout + done.stderr for done in shown] + [str(stack.log(name)) for name in SERVICES]:
        assert SECRET not in text


def test_the_scheduler_serves_the_gauges_when_every_worker_has_stopped(stack):
    for name in WORKERS:
        stack.processes[name].send_signal(signal.SIGTERM)
    assert [stack.processes[name].wait(60) for name in WORKERS] == [0, 0, 0]
    eventually(lambda: stack.values("pnrelabel_workers") == [0, 0, 0])
    assert stack.health("worker-cpu") == 1
    stack.processes["scheduler"].send_signal(signal.SIGTERM)
    assert stack.processes["scheduler"].wait(60) == 0
