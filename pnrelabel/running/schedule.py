"""Keep the labels up to date with a source."""

import logging

from pnrelabel.db.computed import trained
from pnrelabel.db.work import presence, pruning
from pnrelabel.ingest.remote.urls import shown
from pnrelabel.job import Job
from pnrelabel.models.errors import PnrelabelError, UsageError
from pnrelabel.running.method import Method, check_keywords, resolve
from pnrelabel.running.session import Session
from pnrelabel.workers.request import Request
from pnrelabel.workers.schedule import polling

log = logging.getLogger(__name__)


def poll(session: Session, method: Method, every: float, detach: bool) -> Job | None:
    session.check_detach(detach)
    _request(session, method)  # a wrong option is reported now, and not when the next version comes
    store, source = session.store, session.settings.source
    problem = "the poll failed; see the scheduler's log"
    try:
        run_id = polling.poll(store, source, lambda: _request(session, method))
        problem = ""
    except PnrelabelError as error:
        problem = str(error)
        raise
    finally:
        with store.begin() as db:
            presence.note_poll(db, shown(source), every, problem or None)
    job = None if run_id is None else session.follow(run_id, detach)
    if job is None or not detach:
        store.transact(lambda db: pruning.prune(db, session.settings.keep_runs, scheduled_only=True))
        store.drop_unused_copies()
    return job


def keep_polling(session: Session, method: Method, every: float) -> None:
    from pnrelabel.workers.schedule.beat import beat

    def tick() -> None:
        detach = session.broker is not None
        try:
            poll(session, method, every, detach)
        except UsageError:
            raise
        except Exception as error:
            log.error("%s; trying again in %g s", error, every, exc_info=not isinstance(error, PnrelabelError))

    check_keywords(method)
    if not every > 0:
        raise UsageError("--every takes a number of seconds above 0")
    beat(tick, every)


def _request(session: Session, method: Method) -> Request:
    """The scheduler trains only if there is no default, or no model of the recipe that it was given."""
    with session.store.begin() as db:
        has_model = trained.chosen(db, method.get("recipe")) is not None
    return Request(**resolve(session, method, trains=not has_model)._asdict())
