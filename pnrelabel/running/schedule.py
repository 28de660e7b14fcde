"""Keep the labels up to date with a source."""

import logging
from pathlib import Path

from pnrelabel.db.computed import trained
from pnrelabel.db.work import presence, runs, schedule
from pnrelabel.ingest.citations.series import file_number
from pnrelabel.ingest.remote.urls import shown
from pnrelabel.job import HELD, Job, JobError
from pnrelabel.models.errors import InputError, NotFoundError, PnrelabelError, UsageError
from pnrelabel.running import managing
from pnrelabel.running.method import Method, check_keywords, resolve
from pnrelabel.running.session import Session
from pnrelabel.workers.request import Request
from pnrelabel.workers.schedule import polling

log = logging.getLogger(__name__)

LONGEST_INTERVAL = 366 * 86_400
FILES_NAMED = 5


def poll(session: Session, method: Method, every: float, detach: bool) -> Job | None:
    """None only if all that the source has is published. A gap is raised after the files before it are dealt with."""
    _check_interval(every)
    session.check_detach(detach)
    found = _look(session, method, every)
    try:
        job = None if found.run_id is None else _follow(session, found.run_id, detach)
    except JobError:
        _prune(session)  # or the runs of each day would pile up while they fail
        raise
    if job is None or job.state() != "running":
        _prune(session)
    if found.missing:
        raise _gap(session.settings.source, found.missing)
    return job


def skip(session: Session, name: str, undo: bool) -> None:
    """`name` may also be the file's path or URL, as an error gives it."""
    if (number := file_number(Path(name))) is None:
        raise UsageError(f"only a numbered file such as pubmed26n1300.xml.gz can be skipped, not {shown(name)}")
    with session.store.begin() as db:
        if not undo:
            schedule.skip(db, number)
        elif not schedule.stop_skipping(db, number):
            raise NotFoundError(f"{shown(name)} is not skipped")


def keep_polling(session: Session, method: Method, every: float) -> None:
    from pnrelabel.workers.schedule.beat import beat

    def tick() -> None:
        detach = session.broker is not None
        try:
            job = poll(session, method, every, detach)
            if detach and job and job.state() == "held":
                log.warning(HELD.format(job.id))
        except UsageError:
            raise
        except Exception as error:
            log.error("%s; trying again in %g s", error, every, exc_info=not isinstance(error, PnrelabelError))

    check_keywords(method)
    _check_interval(every)
    beat(tick, every)


def _check_interval(every: float) -> None:
    if not 0 < every <= LONGEST_INTERVAL:
        raise UsageError("--every takes a number of seconds above 0, and at most a year")


def _look(session: Session, method: Method, every: float) -> polling.Found:
    """Poll, and note for the alerts how that went."""
    store, source = session.store, session.settings.source

    def note(error: str | None, missing: int | None = None) -> None:
        store.transact(lambda db: presence.note_poll(db, shown(source), every, error, missing))

    try:
        _request(session, method)  # a wrong option is reported now, and not when the next version comes
        found = polling.poll(store, source, lambda: _request(session, method))
    except UsageError:
        raise
    except Exception as error:
        note(str(error) if isinstance(error, PnrelabelError) else "the poll failed; see the scheduler's log")
        raise
    note(None, len(found.missing))
    return found


def _follow(session: Session, run_id: int, detach: bool) -> Job:
    """A run that has failed or was cancelled is an error at every poll, with what to do about it."""
    try:
        job = session.follow(run_id, detach)
    except JobError as error:
        job = error.job
    with session.store.begin() as db:
        run, failing = runs.get(db, run_id), [Path(place) for place in schedule.failing_files(db)]
    if run.state not in ("failed", "cancelled"):
        return job
    advice = f"its labels are not published; remove any cause, and run `pnrelabel runs retry {run_id}`"
    if failing:
        advice = "the next poll tries again"
        if numbered := [path.name for path in failing if file_number(path)]:
            advice += f"; to pass over a file that cannot be mended: `pnrelabel skip {numbered[0]}`"
    raise JobError(job, f"{run.error}\nscheduled run {run_id} has stopped: {advice}")


def _prune(session: Session) -> None:
    managing.prune(session, session.settings.keep_runs, scheduled_only=True)


def _gap(source: str, missing: list[str]) -> InputError:
    more = f" and {len(missing) - FILES_NAMED} more" if len(missing) > FILES_NAMED else ""
    named = ", ".join(missing[:FILES_NAMED]) + more
    advice = f"add what is missing, or pass over it with `pnrelabel skip {missing[0]}`"
    return InputError(shown(source), f"it lacks {named}, so later files wait; {advice}")


def _request(session: Session, method: Method) -> Request:
    """The scheduler trains only if there is no default, or no model of the recipe that it was given."""
    with session.store.begin() as db:
        has_model = trained.chosen(db, method.get("recipe")) is not None
    return Request(**resolve(session, method, trains=not has_model)._asdict())
