"""Prometheus metrics of a worker. PROMETHEUS_MULTIPROC_DIR must be set before this is imported."""

from prometheus_client import CollectorRegistry, Counter, Histogram, multiprocess, start_http_server

from pnrelabel.models.errors import PnrelabelError
from pnrelabel.workers.settings import Settings
from pnrelabel.workers.task import Task

DEFAULT_PORTS = range(9464, 9480)
# By the key of an item's result that each one adds up.
COUNTERS = {
    "articles_loaded": Counter("pnrelabel_articles_loaded", "Citations read from PubMed files and stored."),
    "articles_matched": Counter("pnrelabel_articles_matched", "Articles in which CO has looked for concepts."),
    "articles_embedded": Counter("pnrelabel_articles_embedded", "Articles that were given a vector."),
    "pairs_considered": Counter("pnrelabel_pairs_considered", "Candidate pairs of a label and an article."),
    "pairs_scored": Counter("pnrelabel_pairs_scored", "Pairs that the encoder read; stored scores do not count."),
    "relabels": Counter("pnrelabel_relabels", "Relabels written."),
}
ITEM_SECONDS = Histogram(
    "pnrelabel_item_seconds", "Time of finished work items.", ["kind"], buckets=(0.1, 1, 10, 60, 300, 1800, 7200)
)


def record(task: Task, seconds: float) -> None:
    ITEM_SECONDS.labels(task.item.kind).observe(seconds)
    for key, counter in COUNTERS.items():
        counter.inc(task.result.get(key, 0))


def serve(settings: Settings) -> int:
    """Serve the sum over the pool's processes, and return the port."""
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)
    for port in [settings.metrics_port] if settings.metrics_port else DEFAULT_PORTS:
        try:
            start_http_server(port, settings.metrics_host, registry)
        except OSError as error:
            problem = f"cannot serve metrics on {settings.metrics_host}:{port}: {error.strerror}"
        else:
            return port
    raise PnrelabelError(f"{problem}; set PNRELABEL_METRICS_PORT")
