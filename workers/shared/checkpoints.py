"""Keep a training's checkpoints in the store, so that any worker can go on from them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pnrelabel.db.computed import folders, trained
from pnrelabel.db.work import ledger
from pnrelabel.models.card import SeedSummary
from pnrelabel.workers.task import Task


@dataclass(frozen=True)
class Seed:
    """The payload of an item that trains."""

    seed: int
    fingerprint: str  # of the data and the settings, under which its weights are stored


class SeedTraining:
    """The watcher of one seed's training."""

    def __init__(self, task: Task, fingerprint: str, scratch: Path) -> None:
        self._task, self._fingerprint = task, fingerprint
        self._key = f"checkpoint-{self._fingerprint}"
        self.checkpoint_seconds = task.store.settings.checkpoint_seconds
        self.checkpoint, self.weights = scratch / "checkpoint", scratch / "weights"
        self.checkpoint.mkdir()
        with task.store.begin() as db:
            task.result["resumed"] = folders.get(db, self._key, self.checkpoint)

    def progress(self, share: float, note: str = "") -> None:
        self._task.progress(share, note)

    def keep_checkpoint(self) -> None:
        with self._task.store.begin() as db:
            folders.replace(db, self._key, self.checkpoint)
            ledger.note_headway(db, self._task.item)

    def finish(self, summary: SeedSummary) -> None:
        with self._task.finish() as db:
            trained.save_seed(db, self._fingerprint, trained.Seed(folders.put(db, self.weights), summary))
            folders.delete(db, self._key)


@contextmanager
def seed_training(task: Task, seed: Seed) -> Iterator[SeedTraining]:
    with task.store.scratch() as scratch:
        yield SeedTraining(task, seed.fingerprint, scratch)
