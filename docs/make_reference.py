"""Write the reference pages from the code: python -m docs.make_reference"""

import inspect
from pathlib import Path

from typer.main import get_command

from pnrelabel import Client, Job
from pnrelabel.cli import app
from pnrelabel.models.recipe import RECIPES
from pnrelabel.running.method import Method
from pnrelabel.workers.monitoring import gauges, metrics
from pnrelabel.workers.settings import Settings

NOTICE = "<!-- Written by `python -m docs.make_reference`. -->"


def commands():
    def walk(command, parent):
        context = command.context_class(command, parent, info_name=command.name or "pnrelabel", terminal_width=110)
        if not hasattr(command, "commands"):
            yield f"## {context.command_path.removeprefix('pnrelabel ')}\n\n```text\n{command.get_help(context)}\n```\n"
        for child in getattr(command, "commands", {}).values():
            yield from walk(child, context)

    yield "# Commands\n"
    yield "The answer goes to stdout, and progress to stderr. Exit status: 0 done, 1 failed, 2 wrong usage.\n"
    yield from walk(get_command(app), None)


def settings():
    def shown(value):
        if isinstance(value, tuple):
            return ",".join(map(str, value))
        return f"{value:g}" if isinstance(value, float) else value

    yield "# Settings\n\n## Environment\n\n| variable | default | meaning |\n|---|---|---|"
    for name, field in Settings.model_fields.items():
        default = "" if field.default_factory or field.default is None else field.default
        yield f"| `PNRELABEL_{name.upper()}` | {default} | {field.description} |"
    yield "\n## Recipes\n"
    yield "Change one with `--set train.epochs=2`, or `changes={...}` in Python. `none` lifts a limit.\n"
    yield "| setting | `default` | `paper`, where it differs | meaning |\n|---|---|---|---|"
    for section, values in RECIPES["default"]:
        for name, field in getattr(type(values), "model_fields", {}).items():
            default, paper = (shown(getattr(getattr(recipe, section), name)) for recipe in RECIPES.values())
            yield f"| `{section}.{name}` | {default} | {'' if paper == default else paper} | {field.description} |"


def api():
    yield "# Python API\n\n[Admin scripts](scripts.md) has examples.\n"
    for kind in (Client, Job):
        yield f"## {kind.__name__}\n\n{inspect.getdoc(kind)}\n"
        if kind is Client:
            yield f"{inspect.getdoc(Method)}\n"
        for name, method in vars(kind).items():
            if inspect.isfunction(method) and not name.startswith("_"):
                bare = [p.replace(annotation=p.empty) for p in inspect.signature(method).parameters.values()]
                yield f"**`{name}{inspect.Signature(bare[1:])}`**\n\n{inspect.getdoc(method)}\n"


def served_metrics():
    def row(name, kind, labels, meaning):
        return f"| `{name}` | {kind} | {', '.join(labels)} | {meaning} |"

    header = "| metric | type | labels | meaning |\n|---|---|---|---|"
    yield "# Metrics\n\n[Workers and Compose](cluster.md#metrics) says where they are served.\n"
    yield "## Of one worker\n\nCounters rise when an item commits. Add the workers up with `sum`.\n"
    yield header
    for metric in metrics.ALL:
        (family,) = metric.describe()
        name = family.name + "_total" * (family.type == "counter")
        yield row(name, family.type, metric._labelnames, family.documentation)
    yield "\n## Of the installation\n"
    yield "Every worker and the scheduler read these at each scrape, and so serve the same values."
    yield "Take `max`, never `sum`: `max by (queue) (pnrelabel_backlog_items)`.\n"
    yield header
    yield from (row(f"pnrelabel_{name}", "gauge", *described) for name, described in gauges.GAUGES.items())


def pages():
    written = {"commands.md": commands, "settings.md": settings, "api.md": api, "metrics.md": served_metrics}
    return {Path(__file__).with_name(name): "\n".join([NOTICE, *lines(), ""]) for name, lines in written.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
