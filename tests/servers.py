"""Real processes for the tests: the command, Redis, Prometheus and Celery workers. All listen on loopback only."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import yaml

from pnrelabel.db.server.programs import conda_program_dir, default_cache

COMMAND = [sys.executable, "-m", "pnrelabel"]
ROOT = Path(__file__).parents[1]
PROMETHEUS = ROOT / "deploy/prometheus"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if found := condition():
                return found
        time.sleep(0.05)
    raise AssertionError("it never happened")


def environment(settings):
    return os.environ | {f"PNRELABEL_{name.upper()}": str(value) for name, value in settings.items()}


def command(settings, *arguments):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], env=environment(settings), capture_output=True, text=True, timeout=600
    )


def command_json(settings, *arguments):
    done = command(settings, *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def fetch(port, path):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://127.0.0.1:{port}{path}", timeout=5) as response:
        return response.read().decode()


@contextmanager
def process(arguments, port=None, **options):
    """In a group of its own, which is killed at the end. With a port, it is ready when that answers."""
    with subprocess.Popen(list(map(str, arguments)), start_new_session=True, **options) as started:
        try:
            if port:
                eventually(lambda: socket.create_connection(("127.0.0.1", port)).close() is None)
            yield started
        finally:
            with suppress(ProcessLookupError):
                os.killpg(started.pid, signal.SIGKILL)


@contextmanager
def redis_server(folder):
    port, program = free_port(), conda_program_dir("redis-server", default_cache()) / "redis-server"
    with process([program, "--bind", "127.0.0.1", "--port", port, "--dir", folder, "--save", ""], port):
        yield f"redis://127.0.0.1:{port}/0"


@contextmanager
def prometheus_server(folder, target_ports):
    port, program = free_port(), conda_program_dir("prometheus", default_cache()) / "prometheus"
    # The shipped configuration and rules, apart from the targets and the intervals.
    shutil.copy(PROMETHEUS / "alerts.yml", folder)
    config = yaml.safe_load((PROMETHEUS / "prometheus.yml").read_text())
    config["global"] |= {"scrape_interval": "1s", "evaluation_interval": "1s"}
    (job,) = config["scrape_configs"]
    job |= {"static_configs": [{"targets": [f"127.0.0.1:{target}" for target in target_ports]}], "dns_sd_configs": []}
    (folder / "prometheus.yml").write_text(json.dumps(config))
    with process([program, f"--web.listen-address=127.0.0.1:{port}"], port, cwd=folder):
        yield port


@contextmanager
def worker(settings, queues="ingest,cpu,gpu"):
    port = free_port()
    arguments = [*COMMAND, "worker", "--queues", queues]
    with process(arguments, port, env=environment(settings | {"metrics_port": port})) as started:
        started.metrics_port = port
        yield started
