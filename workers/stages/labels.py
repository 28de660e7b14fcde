"""Label a run's pools, and measure them."""

from collections import defaultdict
from collections.abc import Iterator

from pnrelabel.db.computed import occurrences, trained
from pnrelabel.db.corpus import files
from pnrelabel.db.labels import pools, questions
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import ledger
from pnrelabel.models.errors import NotFoundError, PnrelabelError
from pnrelabel.models.screen import signals
from pnrelabel.workers.jobs.candidates import arrivals, heading_counts
from pnrelabel.workers.packing import pack
from pnrelabel.workers.stages import corpus
from pnrelabel.workers.stages.dataset import LABEL_OVERHEAD
from pnrelabel.workers.task import Task


def use_model(task: Task, db: Connection) -> None:
    facts = task.facts
    if not files.loaded(db, "medline", "retrobm") and task.run.kind != "evaluate":
        raise NotFoundError("no citations are loaded; run `pnrelabel ingest medline FILE`")
    if "imported" in task.request.bases and not files.loaded(db, "predictions"):
        raise NotFoundError("no predictions are loaded; run `pnrelabel ingest predictions FILE`")
    facts.model = facts.model or task.request.model
    if facts.model:
        card = trained.model(db, facts.model).card
        if card.signals not in (None, signals.VERSION):
            raise PnrelabelError(f"the model {facts.model} was made by another version of pnrelabel; train it again")
        facts.threshold = card.threshold(task.recipe.decision)
        facts.embedder = card.recipe.screen.embedding


def embed(task: Task, db: Connection) -> list[ledger.Work]:
    if not task.facts.embedder:
        return []
    working = pools.of_run(db, task.run.id, with_work=True)
    hosts = {ui for pool in working for ui in (pool.gold and pool.target.headings) or pool.hosts}
    return corpus.embed(task, db, task.facts.embedder, hosts & task.vocabulary.descriptors.keys())


def survey(task: Task, db: Connection) -> Iterator[ledger.Work]:
    occurrences.refresh_statistics(db)
    siblings = defaultdict(list)
    for pool in pools.of_run(db, task.run.id, with_work=True):
        siblings[pool.since, tuple(pool.hosts), pool.gold or ""].append(pool)
    sized = []
    for _, group in sorted(siblings.items()):
        if (articles := candidates_expected(task, db, group)) is not None:
            sized.append(
                (([pool.id for pool in group], articles * len(group)), (LABEL_OVERHEAD + articles) * len(group))
            )
    for number, some in enumerate(pack(sized, task.store.settings.item_pairs)):
        payload = {"descriptors": [ids for ids, _ in some]}
        yield ledger.Work("survey", str(number), payload, size=sum(pairs for _, pairs in some))


def candidates_expected(task: Task, db: Connection, group: list[pools.Pool]) -> int | None:
    """Roughly. None if there is certain to be none."""
    first, sizes = group[0], heading_counts(task, db)
    if first.since:
        headings = {ui for pool in group for ui in pool.headings or ()}
        if (new := arrivals(task, db, first.since)) is not None:
            return sum(len(new[ui]) for ui in headings if ui in new) or None
        return round(sum(sizes[ui] for ui in headings) * (1 - first.since / task.facts.through)) if headings else None
    family = sum(sizes[ui] for ui in (first.gold and first.target.headings) or task.vocabulary.family(first.hosts))
    return (family if task.recipe.candidates.rule == "family" else sizes[first.hosts[0]]) if family else None


def score(task: Task, db: Connection) -> Iterator[ledger.Work]:
    for first, last, size in questions.ranges(db, task.run.id, task.store.settings.item_pairs):
        yield ledger.Work("score", f"{first}-{last}", {"pmids": [first, last]}, "gpu", size)


def close(task: Task, db: Connection) -> None:
    pools.close(db, task.run.id)


def evaluate(task: Task, db: Connection) -> list[ledger.Work]:
    return [ledger.Work("evaluate", "measures")] if pools.of_run(db, task.run.id, "test") else []
