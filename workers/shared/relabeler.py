"""Load the parts of a run's model that need no torch, once for each process."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from pnrelabel.db.computed import trained
from pnrelabel.models.label import Label
from pnrelabel.models.saved import starter
from pnrelabel.models.screen.named_only import named_only
from pnrelabel.workers.facts import Mesh, Relabeler
from pnrelabel.workers.task import Task

if TYPE_CHECKING:  # these import SciPy and LightGBM, which a run on weak labels does not need
    from pnrelabel.models.screen.bags import Reader
    from pnrelabel.models.screen.screen import Screen
    from pnrelabel.models.vectors.table import Vectors


def load_model(task: Task) -> trained.Model:
    name = task.facts[Relabeler].model
    key = task.run.id, name  # between runs, the name of a deleted model can go to another
    return task.store.keep("model", key, lambda: task.store.transact(lambda db: trained.model(db, name)))


def has_screen(task: Task) -> bool:
    return bool((relabeler := task.facts.get(Relabeler)) and relabeler.has_screen)


def may_add_to(task: Task, label: Label) -> bool:
    """Whether the model may give the label to articles in which CO does not find it."""
    return bool(task.facts.get(Relabeler)) and not (has_screen(task) and named_only(label, task.vocabulary))


def screen_key(model: trained.Model) -> str:
    return starter.key() if model.card.borrows_screen else model.folder


def load_screen(task: Task) -> tuple["Screen", "Reader"]:
    from pnrelabel.models.screen.screen import Screen

    key = screen_key(load_model(task))
    screen = task.store.keep("screen", key, lambda: Screen.load(task.store.folder(key)))
    return screen, load_reader(task, key, lambda: screen.vectors)


def load_reader(task: Task, key: str, vectors: Callable[[], "Vectors"]) -> "Reader":
    """What turns articles into bags of words and headings. `key` names the vectors."""
    from pnrelabel.models.screen.bags import Reader

    return task.store.keep("reader", (task.facts[Mesh].vocabulary_id, key), lambda: Reader(task.vocabulary, vectors()))
