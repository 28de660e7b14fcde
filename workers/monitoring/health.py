"""Ask a running worker or scheduler how it is. Containers call this often, so it imports little."""

from contextlib import closing
from http.client import HTTPConnection, HTTPException

from pnrelabel.workers.settings import Settings

DEFAULT_PORTS = range(9464, 9480)
LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}
TIMEOUT_SECONDS = 10


def problems(settings: Settings) -> list[str]:
    host, port = LOOPBACK.get(settings.metrics_host, settings.metrics_host), settings.metrics_port or DEFAULT_PORTS[0]
    try:
        with closing(HTTPConnection(host, port, timeout=TIMEOUT_SECONDS)) as connection:
            connection.request("GET", "/metrics")
            lines = connection.getresponse().read().splitlines()
    except (OSError, HTTPException) as error:
        return [f"no worker or scheduler answers at {host}:{port}: {error}"]
    found = [] if b"pnrelabel_database_up 1.0" in lines else ["it cannot read the database"]
    return found + ["it cannot reach the broker"] * (b"pnrelabel_broker_up 0.0" in lines)
