"""The parts of a client that go on running. They import Celery and Prometheus's library only when they start."""

from collections.abc import Sequence

from pnrelabel.db.work.ledger import QUEUES
from pnrelabel.models.errors import UsageError
from pnrelabel.running.session import Session


def work(session: Session, queues: Sequence[str], concurrency: int | None) -> None:
    from pnrelabel.workers.runtime.worker import serve

    settings = session.settings
    if not queues or not set(queues) <= set(QUEUES):
        raise UsageError(f"the queues are {', '.join(QUEUES)}, not {', '.join(queues)}")
    if settings.broker_url is None:
        raise UsageError("a worker needs PNRELABEL_BROKER_URL; without it, each command does its own work")
    processes = concurrency or (1 if "gpu" in queues else settings.processes)
    serve(session.store, settings.broker_url.get_secret_value(), queues, processes)


def serve_metrics(session: Session) -> int:
    from pnrelabel.workers.monitoring.endpoint import serving

    return session.until_closed(serving(session.store))
