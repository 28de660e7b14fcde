"""One look at the source: start a run if it has changed since the last one, or else say how that one stands."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pnrelabel.db.labels import published
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import items, runs, schedule
from pnrelabel.ingest.citations.series import file_number
from pnrelabel.ingest.remote import nlm
from pnrelabel.ingest.remote.listing import Remote
from pnrelabel.ingest.remote.urls import shown
from pnrelabel.models.errors import InputError
from pnrelabel.workers import planning
from pnrelabel.workers.request import Request, Source, fingerprint, source_at
from pnrelabel.workers.schedule import changes
from pnrelabel.workers.shared.loading import loaded_files
from pnrelabel.workers.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Found:
    run_id: int | None = None  # the scheduled run that is under way, or that has ended without publishing
    missing: list[str] = field(default_factory=list)  # the files that later ones wait for


def poll(store: Store, source: str, method: Callable[[], Request]) -> Found:
    """`method` says how a new run is to label."""
    with store.begin() as db:
        last, loaded, skipped = _last_run(db), schedule.loaded_files(db), schedule.skipped(db)
    seen = [name for name, file in loaded.items() if file.stamp is not None]
    offer = nlm.offer(source, nlm.Known(skipped, _numbers(loaded), _numbers(seen)))
    if last and last.state == "running":
        return Found(last.id, offer.missing)
    if offer.baseline_has_gap:
        return Found(None, offer.missing)
    offered = [*offer.baseline, *offer.updates]
    if not (offer.mesh or offered):
        if last and not offer.missing:
            raise InputError(shown(source), "it has no files any more; check that it is mounted, or has not moved")
        return Found(None, offer.missing)
    wanted = changes.to_load(store, offered, loaded)
    version = fingerprint(offer.mesh and (offer.mesh.name, offer.mesh.stamp), [file.name for file in offered])
    with store.begin() as db:
        run = _last_run(db)
        if run and (run != last or run.state == "running"):  # another scheduler was quicker
            return Found(None if run.state == "done" else run.id, offer.missing)
        request = _request(store, db, offer, wanted, how := method())
        if run and run.version == version and _still_serves(db, run, request, how):
            return Found(_go_on(db, run), offer.missing)
        schedule.free_version(db, version)
        run_id = planning.enqueue(db, "run", request, version)
    year, newest = request.mesh_year or offer.mesh_year, offered[-1].name if offered else "no files"
    log.info("run %d is started for MeSH %s and %s", run_id, year, newest)
    return Found(run_id, offer.missing)


def _numbers(names: Iterable[str]) -> set[int]:
    return {number for name in names if (number := file_number(Path(name)))}


def _last_run(db: Connection) -> runs.Run | None:
    """A run that an upgrade has outdated can never finish, so it gives up its version to a new one."""
    run = schedule.last_run(db)
    if run and run.state == "running" and planning.is_outdated(run):
        planning.give_up(db, run)
        return _last_run(db)
    return run


def _still_serves(db: Connection, run: runs.Run, request: Request, method: Request) -> bool:
    """Whether the ended run for these files' names has done, or on a retry would do, all that `request` asks."""
    if run.state in ("done", "held"):
        return not any(source.kind == "medline" for source in request.sources)
    if planning.is_outdated(run) or schedule.is_overtaken(db, run.id):
        return False
    own, done = Request.model_validate(run.request), {file["file"] for file in loaded_files(db, run.id)}
    left = [source for source in own.sources if source.kind == "mesh" or source.shown not in done]
    same_method = all(getattr(own, name) == getattr(method, name) for name in method.model_fields_set)
    return same_method and _places(left) == _places(request.sources)


def _places(sources: Iterable[Source]) -> set[str]:
    return {source.shown for source in sources}


def _go_on(db: Connection, run: runs.Run) -> int | None:
    """None if nothing is left to do or to report."""
    if run.state == "done" or schedule.is_overtaken(db, run.id):
        return None
    # A download can work the next time. Anything else would fail again, and waits for `runs retry`.
    if run.state == "failed" and {item.queue for item in items.failed(db, run.id)} == {"ingest"}:
        log.info("run %d tries its files again", run.id)
        runs.retry(db, run)
    return run.id


def _request(store: Store, db: Connection, offer: nlm.Offer, wanted: list[Remote], method: Request) -> Request:
    sources = [source_at("medline", file) for file in wanted]
    year, published_year = None, published.mesh_year(db)
    if offer.mesh and offer.mesh_year:
        # While NLM moves its folders at the turn of a year, the newest one on offer can be an old one.
        if published_year and offer.mesh_year < published_year:
            year = published_year
        else:
            sources.insert(0, source_at("mesh", offer.mesh))
    return method.model_copy(
        update={
            "sources": [source.to_store(store.settings.source, for_workers=False) for source in sources],
            "mesh_year": year,
            "complete_baseline": file_number(Path(offer.baseline[0].name)) if offer.baseline_complete else None,
            "limits": store.settings.limits,
        }
    )
