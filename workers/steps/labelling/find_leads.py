"""Read the articles' text for the pairs that their headings do not give, where no earlier run has."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from pnrelabel.db.computed import analyses, leads, trained
from pnrelabel.db.corpus import articles, history
from pnrelabel.db.labels import pools
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.models.candidates import Target
from pnrelabel.models.leads.searches import CommonSearch, WideSearch
from pnrelabel.models.saved import starter
from pnrelabel.workers.facts import Concepts, Leads, Matching, Mesh, Relabeler
from pnrelabel.workers.request import fingerprint
from pnrelabel.workers.runtime.tuning import one_blas_thread
from pnrelabel.workers.shared.finding import load_finder, load_mentions
from pnrelabel.workers.shared.relabeler import has_screen, load_screen, screen_key
from pnrelabel.workers.step import Cost, Part, Stage, Step
from pnrelabel.workers.task import Task

if TYPE_CHECKING:
    from pnrelabel.models.vectors.table import Vectors


def plan(task: Task, db: Connection) -> Iterator[Work]:
    matching, wide = task.facts[Matching], _wide_targets(task, db)
    screen = has_screen(task) and (screen_key(trained.model(db, task.facts[Relabeler].model)), starter.key())

    def search(sought: object) -> int:
        return analyses.find(db, leads.SIGNATURE.format(fingerprint(matching.signature, screen, sought)))

    searches = {ui: search(wide[ui].label) for ui in sorted(wide)}
    if task.request.looks_outside and pools.totals(db, task.run.id).concepts > len(wide):
        searches[Leads.COMMON] = search(Leads.COMMON)
    task.facts.give(Leads(searches=searches))
    since = min(leads.covered(db, searches.values()).values(), default=matching.through)
    for part in history.parts_between(db, since, matching.through):
        yield FIND_LEADS.item(str(part), Part(part))


def _wide_targets(task: Task, db: Connection) -> dict[str, Target]:
    return {pool.target.label.ui: pool.target for pool in pools.tailored(db, task.run.id) if pool.target.is_wide}


@one_blas_thread()
def find_leads(task: Task, payload: Part) -> None:
    ids, store = task.facts[Leads].searches, task.store
    with store.begin() as db:
        covered = leads.covered(db, ids.values())
        due = [ui for ui, search_id in ids.items() if covered[search_id] < payload.part]
        targets = store.keep("wide targets", task.run.id, lambda: _wide_targets(task, db))
        wide = [targets[ui] for ui in due if ui in targets]
        batch = articles.load_part(db, payload.part, indexed=bool(wide) or has_screen(task), unindexed=True).articles
        mentioned = load_mentions(task, db, batch)
    found = []
    if batch and Leads.COMMON in due:
        common = store.keep(
            "common search", ids[Leads.COMMON], lambda: CommonSearch(task.vocabulary, _vectors(task), load_finder(task))
        )
        found += [(ids[Leads.COMMON], lead) for lead in common.leads(batch, mentioned)]
    if batch and wide:
        key = [ids[target.label.ui] for target in wide]
        load = partial(WideSearch, task.vocabulary, _vectors(task), partial(load_finder, task), wide)
        search = store.keep("wide search", tuple(key), load)
        found += [(ids[lead.concept_ui], lead) for lead in search.leads(batch, mentioned)]
    with task.finish() as db:
        leads.save(db, payload.part, found)
        task.result["articles_read"] = len(batch)


def _vectors(task: Task) -> "Vectors | None":
    return load_screen(task)[0].vectors if has_screen(task) else None


FIND_LEADS = Stage("leads", "Find leads", "cpu", Part, find_leads, Cost("articles_read", bytes=50, core_seconds=2e-4))
STEP = Step(plan, (FIND_LEADS,), needs=(Mesh, Matching, Relabeler, Concepts), gives=(Leads,))
