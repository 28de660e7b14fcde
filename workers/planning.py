"""Take a run from step to step. Planning is itself an item, so a run needs no waiting command."""

from pnrelabel.db.corpus import files, history
from pnrelabel.db.labels import published
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import items, ledger, runs
from pnrelabel.ingest.remote import logins
from pnrelabel.models.errors import UsageError
from pnrelabel.workers.facts import Facts, Matching, Publication
from pnrelabel.workers.pipeline import check_order, step_named, steps_of
from pnrelabel.workers.request import Request, fingerprint
from pnrelabel.workers.shared.loading import loaded_files
from pnrelabel.workers.task import Task

ERRORS_SHOWN = 20
ANYWAY = "`pnrelabel diff {0}` shows the changes, and `pnrelabel runs publish {0}` publishes them all the same"
OUTDATED = (
    "run {} was started by another version of pnrelabel, with other steps; "
    "give its command again, which uses all that this run has loaded and computed"
)


def enqueue(db: Connection, kind: runs.Kind, request: Request, version: str | None = None) -> int:
    """The same request joins its unfinished run, unless that run's steps or its view of the corpus are out of date."""
    key, steps = fingerprint(kind, request, version), steps_of(kind, request)
    check_order(steps)
    if run := runs.running(db, key):
        matching = Facts(run.facts).get(Matching)
        if is_outdated(run, request):
            give_up(db, run)
        elif matching and matching.corpus != files.corpus(db):
            runs.cancel(db, run.id, "replaced by a new run, since more citations were loaded")
        else:
            return run.id
    return runs.start(db, kind, key, request.model_dump(mode="json"), steps, version)


def retry(db: Connection, run: runs.Run) -> None:
    if run.state in ("failed", "cancelled") and is_outdated(run):
        raise UsageError(OUTDATED.format(run.id))
    published.hold_still(db)  # or pruning could give up its state of the corpus just now
    if run.state in ("failed", "cancelled") and has_lost_its_corpus(db, run):
        raise UsageError(f"run {run.id} is too old: the citations have changed since, so give its command again")
    if run.state in ("failed", "cancelled") and (url := _lacking_query(db, run)):
        raise UsageError(f"run {run.id} needs the query of {url}, which is not kept, so give its command again")
    runs.retry(db, run)


def _lacking_query(db: Connection, run: runs.Run) -> str | None:
    """A URL that is still to be loaded, and whose query only the run's command had."""
    done = {file["file"] for file in loaded_files(db, run.id)}
    for source in Request.model_validate(run.request).sources:
        if (
            source.url
            and source.query_from == "command"
            and not (source.shown in done or logins.given_query(source.url))
        ):
            return source.shown
    return None


def has_lost_its_corpus(db: Connection, run: runs.Run) -> bool:
    """Whether pruning has given up the state of the corpus that the run sees."""
    matching = Facts(run.facts).get(Matching)
    return matching is not None and matching.through < history.kept_from(db)


def is_outdated(run: runs.Run, request: Request | None = None) -> bool:
    """Whether the same request would now get other steps. To go on could skip one, and publish wrong labels."""
    return run.steps != steps_of(run.kind, request or Request.model_validate(run.request))


def give_up(db: Connection, outdated: runs.Run) -> None:
    runs.cancel(db, outdated.id, OUTDATED.format(outdated.id))
    runs.free_version(db, outdated.id)


def do_item(task: Task) -> None:
    if task.item.kind == ledger.PLAN:
        plan(task)
        return
    # A file that failed is retried after later files have been planned, so its step need not be the last.
    planned = map(step_named, reversed(task.run.planned_steps))
    next(step for step in planned if any(stage.kind == task.item.kind for stage in step.stages)).do(task)


def plan(task: Task) -> None:
    """Go through the steps until one has items. A failed item ends the run, once its step is through."""
    with task.finish() as db:
        errors, last = items.errors(db, task.run.id), task.run.step
        work: list[ledger.Work] = []
        for name in task.run.later_steps:
            if work or (errors and not step_named(name).despite_failures):
                break
            work, last = step_named(name).planned(task, db), name
        ledger.add(db, task.run.id, work)
        runs.advance(db, task.run.id, last, task.facts.stored)
        if not work:
            _end(db, task.run, errors, Facts(task.facts.stored).get(Publication))


def _end(db: Connection, run: runs.Run, errors: list[str], publication: Publication | None) -> None:
    if errors:
        more = [f"and {len(errors) - ERRORS_SHOWN} more"] if len(errors) > ERRORS_SHOWN else []
        runs.end(db, run.id, "failed", "\n".join(errors[:ERRORS_SHOWN] + more))
    elif publication and publication.held:
        advice = [] if run.version else [ANYWAY.format(run.id)]
        runs.end(db, run.id, "held", "\n".join(publication.held + advice))
    else:
        runs.end(db, run.id, "done")
