"""Serve Prometheus metrics over HTTP."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from wsgiref.simple_server import WSGIServer

from prometheus_client import CollectorRegistry, start_http_server

from pnrelabel.models.errors import PnrelabelError
from pnrelabel.workers.monitoring.gauges import Gauges
from pnrelabel.workers.monitoring.health import DEFAULT_PORTS
from pnrelabel.workers.runtime.broker import Broker
from pnrelabel.workers.settings import Settings
from pnrelabel.workers.store import Store

log = logging.getLogger(__name__)


@contextmanager
def serving(store: Store, registry: CollectorRegistry | None = None) -> Iterator[int]:
    """The gauges, beside what the registry has. Yields the port."""
    settings, registry = store.settings, registry or CollectorRegistry()
    with ExitStack() as stack:
        url = settings.broker_url
        broker = stack.enter_context(closing(Broker(url.get_secret_value()))) if url else None
        registry.register(Gauges(store, broker))
        server = stack.enter_context(_listen(settings, registry))
        stack.callback(server.shutdown)
        log.info("metrics are at http://%s:%d/metrics", settings.metrics_host, server.server_port)
        yield server.server_port


def _listen(settings: Settings, registry: CollectorRegistry) -> WSGIServer:
    for port in [settings.metrics_port] if settings.metrics_port else DEFAULT_PORTS:
        try:
            return start_http_server(port, settings.metrics_host, registry)[0]
        except OSError as error:
            problem = f"cannot serve metrics on {settings.metrics_host}:{port}: {error.strerror}"
    raise PnrelabelError(f"{problem}; set PNRELABEL_METRICS_PORT")
