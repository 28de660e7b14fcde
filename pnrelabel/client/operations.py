"""Run and check the services."""

from collections.abc import Sequence
from typing import Any

from pnrelabel.client.session import Session
from pnrelabel.db.connection import schema
from pnrelabel.models.errors import UsageError
from pnrelabel.workers.runtime.local import QUEUES


class Operations(Session):
    def worker(self, *, queues: Sequence[str] = QUEUES, concurrency: int | None = None) -> None:
        """Run items until the process is told to stop. A worker on the `gpu` queue takes one at a time."""
        from pnrelabel.workers.runtime.worker import serve

        if not queues or not set(queues) <= set(QUEUES):
            raise UsageError(f"the queues are {', '.join(QUEUES)}, not {', '.join(queues)}")
        if self.settings.broker_url is None:
            raise UsageError("a worker needs PNRELABEL_BROKER_URL; without it, each command does its own work")
        processes = concurrency or (1 if "gpu" in queues else self.settings.processes)
        serve(self._store, self.settings.broker_url.get_secret_value(), queues, processes)

    def serve_metrics(self) -> int:
        """Serve the installation's Prometheus gauges until the client is closed, and return the port."""
        from pnrelabel.workers.monitoring.endpoint import serving

        return self._stack.enter_context(serving(self._store))

    def migrate(self) -> str:
        """Create the schema or bring it up to date, as any first use does, and return its revision."""
        with self._store.begin() as db:
            return str(schema(db)[0])

    def doctor(self) -> dict[str, Any]:
        """Check the set-up, and change nothing. `ok` is false if one of the `checks` has failed."""
        from pnrelabel.doctor import examine

        checks = examine(self.settings)
        return {"ok": all(check["state"] != "failed" for check in checks), "checks": checks}
