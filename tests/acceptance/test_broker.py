"""Redis behind TLS, and a worker whose processes are spawned."""

import json
import subprocess
import sys
from contextlib import closing

import pytest
from kombu.exceptions import OperationalError

from pnrelabel import Client
from pnrelabel.db.server.programs import conda_program_dir, default_cache
from pnrelabel.workers.runtime.broker import Broker
from tests.builders import citation, medline_file
from tests.servers import eventually, fetch, free_port, process, redis_server

AS_ON_MACOS = """
import billiard, json, logging, sys
from pnrelabel import Client
logging.basicConfig()
billiard.set_start_method("spawn")
Client(**json.load(sys.stdin)).worker()
"""


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    """The port of a Redis, and the certificate for 127.0.0.1 that it has signed itself."""
    folder, port = tmp_path_factory.mktemp("tls"), free_port()
    programs = conda_program_dir("redis-server", default_cache())
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
    request += " -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([programs / "openssl", *request.split()], cwd=folder, check=True, capture_output=True)
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-cert-file cert.pem --tls-key-file key.pem"
    with process([programs / "redis-server", *options.split(), "--tls-auth-clients", "no"], port, cwd=folder):
        yield port, folder / "cert.pem"


def connect_as_celery(url):
    with closing(Broker(url)) as broker, broker.app.connection_for_read() as connection:
        connection.ensure_connection(max_retries=0)


def test_celery_refuses_a_certificate_that_nobody_vouches_for(tls):
    with pytest.raises(OperationalError, match="certificate verify failed"):
        connect_as_celery(f"rediss://127.0.0.1:{tls[0]}/0")


def test_a_certificate_that_the_url_names_is_trusted_for_its_own_host_only(tls):
    url = "rediss://127.0.0.1:{}/0?ssl_ca_certs={}".format(*tls)
    connect_as_celery(url)
    with closing(Broker(url)) as broker:
        assert broker.lengths()["cpu"] == 0
    with pytest.raises(OperationalError, match="Hostname mismatch"):
        connect_as_celery(url.replace("127.0.0.1", "localhost"))


def test_a_worker_whose_processes_are_spawned_runs_logs_and_counts_items(settings, tmp_path):
    port, log = free_port(), tmp_path / "log"
    with redis_server(tmp_path) as url, Client(**settings, broker_url=url) as client, log.open("w") as stderr:
        job = client.ingest("medline", medline_file(tmp_path / "a.xml", citation(1)), detach=True)
        # Given as keywords, the settings cannot reach a new process through the environment.
        (tmp_path / "given").write_text(json.dumps(settings | {"broker_url": url, "metrics_port": port}, default=str))
        with (
            (tmp_path / "given").open() as given,
            process([sys.executable, "-c", AS_ON_MACOS], stdin=given, stderr=stderr),
        ):
            eventually(lambda: job.state() == "done" or "NotRegistered" in log.read_text())
            assert job.state() == "done"
            assert "pnrelabel_articles_loaded_total 1.0" in fetch(port, "/metrics")
    lines = [json.loads(line) for line in log.read_text().splitlines() if line.startswith("{")]
    assert "medline" in {line.get("kind") for line in lines}
