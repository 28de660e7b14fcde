"""The rules that stand beside a run's model. They apply where it has a screen, so not in the paper's recipe."""

from collections.abc import Sequence

from pnrelabel.models.label import Label
from pnrelabel.models.screen.named_only import named_only
from pnrelabel.models.screen.twins import twins
from pnrelabel.models.text.words import Memo
from pnrelabel.workers.task import Task


def is_relabelled(task: Task, label: Label) -> bool:
    return bool(task.facts.model) and not (task.facts.embedder and named_only(label, task.vocabulary))


def twins_of(task: Task, label: Label) -> Sequence[str]:
    if label.gold or not task.facts.embedder:
        return ()
    descriptors = task.vocabulary.descriptors

    def by_host() -> Memo[str, dict[str, list[str]]]:
        return Memo(lambda ui: twins(descriptors[ui]))

    return task.store.keep("twins", task.facts.vocabulary_id, by_host)[label.hosts[0]].get(label.ui, ())
