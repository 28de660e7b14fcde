"""One look at the source: start the run of a version that has none, or mend the one that it has."""

import logging
from collections.abc import Callable
from pathlib import Path

from pnrelabel.db.corpus import files, vocabularies
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import items, runs
from pnrelabel.ingest.citations.series import file_number
from pnrelabel.ingest.remote import nlm
from pnrelabel.models.quality.holding import Limits
from pnrelabel.workers import planning
from pnrelabel.workers.request import Request, fingerprint, source_at
from pnrelabel.workers.store import Store

log = logging.getLogger(__name__)


def poll(store: Store, source: str, method: Callable[[], Request]) -> int | None:
    """The scheduled run that is under way, if any. `method` says how a new one is to label."""
    offer = nlm.offer(source)
    names = [file.name for file in (*offer.baseline, *offer.updates)]
    if not (offer.mesh or names):
        return None
    version = fingerprint(offer.mesh and (offer.mesh.name, offer.mesh.stamp), names)
    with store.begin() as db:
        run = _scheduled(db, version)
        if run is None:
            run_id = planning.enqueue(db, "run", _request(store, db, offer, method()), version)
            log.info(
                "run %d is started for MeSH %s and %s", run_id, offer.mesh_year, names[-1] if names else "no files"
            )
            return run_id
        # A download can work the next time. Anything else would fail again, and waits for `runs retry`.
        if run.state == "failed" and {item.queue for item in items.failed(db, run.id)} == {"ingest"}:
            log.info("run %d tries its files again", run.id)
            runs.retry(db, run)
            return run.id
    return run.id if run.state == "running" else None


def _scheduled(db: Connection, version: str) -> runs.Run | None:
    """A run that an upgrade has outdated can never finish, so it makes way for a new one."""
    while (run := runs.scheduled(db, version)) and run.state in ("running", "failed") and planning.is_outdated(run):
        planning.give_up(db, run)
    return run


def _request(store: Store, db: Connection, offer: nlm.Offer, method: Request) -> Request:
    loaded, settings = set(files.names(db).get("medline", ())), store.settings
    sources = [source_at("medline", file) for file in (*offer.baseline, *offer.updates) if file.name not in loaded]
    # While NLM moves its folders at the turn of a year, the newest one on offer can be an old one.
    if offer.mesh and offer.mesh_year and offer.mesh_year >= max(vocabularies.by_year(db), default=0):
        sources.insert(0, source_at("mesh", offer.mesh))
    return method.model_copy(
        update={
            "sources": sources,
            "complete_baseline": file_number(Path(offer.baseline[0].name)) if offer.baseline_complete else None,
            "limits": Limits(settings.hold_f1_drop, settings.hold_jump_factor, settings.hold_jump_labels),
        }
    )
