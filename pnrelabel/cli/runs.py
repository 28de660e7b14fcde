"""status and runs."""

from typing import Annotated

from typer import Argument, Context, Option, Typer

from pnrelabel.cli import options
from pnrelabel.cli.answer import answer
from pnrelabel.cli.showing.results import Blocks, counted, outcome
from pnrelabel.tables import Result, Table

commands = Typer()
runs = Typer(name="runs", epilog="Example: pnrelabel runs list")
commands.add_typer(runs)
Id = Annotated[int, Argument(metavar="ID", min=1, max=2**31 - 1)]
FILES_NAMED = 3


@commands.command(epilog="Example: pnrelabel status --json")
def status(as_json: options.Json = False) -> None:
    """Show what the store holds, and how far the runs are."""
    answer(_status, as_json, lambda client: client.status())


@runs.callback(invoke_without_command=True)
def _runs(context: Context, as_json: options.Json = False) -> None:
    """List, cancel, retry, publish, roll back and prune runs."""
    if context.invoked_subcommand is None:
        list_runs(as_json=as_json)


@runs.command("list", epilog="Example: pnrelabel runs list --limit 5")
def list_runs(limit: Annotated[int, Option(min=1, help="How many.")] = 20, as_json: options.Json = False) -> None:
    """List the latest runs."""
    answer(_listed, as_json, lambda client: {"runs": client.runs(limit=limit)})


@runs.command(epilog="Example: pnrelabel runs show 12")
def show(run: Id, as_json: options.Json = False) -> None:
    """Show what a run was made from, its stages, and its failed items. With --json, also its settings."""
    answer(_record, as_json, lambda client: client.show_run(run))


@runs.command(epilog="Example: pnrelabel runs cancel 12")
def cancel(run: Id, as_json: options.Json = False) -> None:
    """Stop a run. Nothing of it is published."""
    answer(
        lambda result: [f"Run {run} {'is cancelled' if result['cancelled'] else 'had already ended'}."],
        as_json,
        lambda client: {"run": run, "cancelled": client.job(run).cancel()},
    )


@runs.command(epilog="Example: pnrelabel runs retry 12")
def retry(run: Id, detach: options.Detach = False, as_json: options.Json = False) -> None:
    """Go on with a failed or cancelled run."""
    answer(outcome, as_json, lambda client: client.retry(run, detach=detach))


@runs.command(epilog="Example: pnrelabel runs publish 12")
def publish(run: Id, as_json: options.Json = False) -> None:
    """Publish a run that was held back, or an earlier one again."""
    answer(lambda _: [f"Run {run} is published."], as_json, lambda client: client.publish(run), run=run)


@runs.command(epilog="Example: pnrelabel runs rollback")
def rollback(
    run: Annotated[int | None, Argument(metavar="[ID]", min=1, max=2**31 - 1)] = None, as_json: options.Json = False
) -> None:
    """Take a run's labels back: by default, the last published run's."""
    answer(lambda done: [f"Run {done['run']} is rolled back."], as_json, lambda client: {"run": client.rollback(run)})


@runs.command(epilog="Example: pnrelabel runs prune --keep 5")
def prune(keep: Annotated[int, Option(min=0, help="Runs to keep.")] = 10, as_json: options.Json = False) -> None:
    """Delete old runs, and what only they needed. Published labels and reviews stay."""
    answer(
        lambda result: [f"Deleted {len(result['pruned']):,} runs."],
        as_json,
        lambda client: {"pruned": client.prune(keep=keep)},
    )


def _status(result: Result) -> Blocks:
    yield f"Articles: {result['articles']:,}"
    yield f"MeSH years: {', '.join(map(str, result['mesh_years'])) or 'none'}"
    yield f"Files: {counted(result['files'])}"
    yield f"Models: {', '.join(result['models']) or 'none'}"
    yield f"Your concepts: {counted(result['concepts'])}"
    yield f"Published labels: {counted(result['labels'])}"
    yield from (f"Worker {worker['name']}: {', '.join(worker['queues'])}" for worker in result["workers"])
    yield from _listed(result)


def _listed(result: Result) -> Blocks:
    rows = [
        [
            str(run["id"]),
            "scheduled" if run["scheduled"] else run["kind"],
            "published" if run["published"] else run["state"],
            run["started_at"],
            str(run["mesh_year"] or ""),
            _doing(run),
            f"{run['seconds']:,}",
        ]
        for run in result["runs"]
    ]
    yield Table("Runs", ["run", "kind", "state", "started", "MeSH", "", "seconds"], rows, 6) if rows else "No runs yet."


def _doing(run: Result) -> str:
    unfinished = [stage for stage in run.get("stages", ()) if stage["progress"] < stage["items"]]
    doing = [f"{stage['title']} {stage['progress'] / stage['items']:.0%}" for stage in unfinished]
    if run.get("stage_seconds_left"):
        doing.append(f"{run['stage_seconds_left']:,} s left in this stage")
    return ", ".join(doing) or (run["error"] or "").partition("\n")[0]


def _record(run: Result) -> Blocks:
    yield f"Run {run['id']} ({run['kind']}) is {run['state']}{', and published' if run['published'] else ''}."
    yield from filter(None, [run["error"]])
    recipe = run["settings"]["recipe"]["name"]
    yield f"MeSH {run['mesh_year'] or 'none'}; model {run['model'] or 'none'}; recipe {recipe}"
    for kind, names in run["sources"].items():
        yield f"{len(names):,} {kind} files: {'..., ' * (len(names) > FILES_NAMED)}{', '.join(names[-FILES_NAMED:])}"
    yield f"Labels: {counted(run['labels'] or {})}"
    rows = [[s["title"], *(f"{s[key]:,.0f}" for key in ("items", "done", "seconds"))] for s in run["stages"]]
    yield Table("Stages", ["stage", "items", "done", "seconds"], rows)
    rows = [[item["kind"], item["key"], item["error"], str(item["attempts"])] for item in run["failed_items"]]
    yield Table("Items that were set aside", ["kind", "item", "error", "attempts"], rows, 3)
