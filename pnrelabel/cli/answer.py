"""Run one command: progress on stderr, the answer on stdout, and an exit status."""

import json
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import typer

from pnrelabel.cli.showing import results
from pnrelabel.models.errors import PnrelabelError, UsageError
from pnrelabel.tables import Table

if TYPE_CHECKING:
    from pnrelabel.client import Client

Result = dict[str, Any]
View = Callable[[Result], Iterable[str | Table]]
UNFINISHED = ("running", "failed", "cancelled")


def answer(view: View, as_json: bool, act: Callable[["Client"], Any], **more: object) -> None:
    """`act` returns a Job, a dictionary or nothing; `more` is added to that. `view` says how to show it."""
    from sqlalchemy.exc import DataError, OperationalError

    from pnrelabel.cli.showing.progress import progress_display
    from pnrelabel.client import Client
    from pnrelabel.job import Job, JobError
    from pnrelabel.running.inputs import not_utf_8

    problem: PnrelabelError | None = None
    result: Result | None = None
    is_held = False
    try:
        with progress_display() as on_progress, Client(on_progress) as client:
            try:
                outcome = act(client)
            except JobError as error:
                problem, outcome = error, error.job
            result = more | (outcome.result() if isinstance(outcome, Job) else outcome or {})
            is_held = isinstance(outcome, Job) and result["state"] == "held"
    except PnrelabelError as error:
        problem = error
    except OperationalError as error:
        problem = PnrelabelError(f"the database failed: {error.orig}")
    except DataError as error:  # such as a number of twenty digits
        problem = UsageError(f"the database cannot take one of the values: {error.orig}")
    except UnicodeEncodeError as error:
        problem = not_utf_8(error.object)
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from here.", file=sys.stderr)
        raise typer.Exit(130) from None
    if as_json:
        print(json.dumps({"error": str(problem)} if result is None else result, indent=1))
    elif result is not None:
        from pnrelabel.cli.showing import terminal

        terminal.show((results.outcome if "run" in result and result.get("state") in UNFINISHED else view)(result))
    if note := result and (result.get("test") or result).get("problem"):
        print(f"note: {note}", file=sys.stderr)
    if problem:
        print(*(f"error: {line}" for line in str(problem).splitlines()), sep="\n", file=sys.stderr)
        raise typer.Exit(2 if isinstance(problem, UsageError) else 1)
    if is_held:  # the Job has said so, and how to publish it
        raise typer.Exit(1)
