"""The `pnrelabel` command. Nothing heavy is imported until a command runs."""

import atexit
import gc
import io
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from pnrelabel.cli import (
    concepts,
    evaluate,
    export,
    ingest,
    labels,
    method,
    models,
    report,
    review,
    run,
    runs,
    scheduler,
    services,
    suggest,
)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for group in (
    run,
    ingest,
    concepts,
    method,
    evaluate,
    models,
    labels,
    suggest,
    review,
    export,
    report,
    runs,
    services,
    scheduler,
):
    app.add_typer(group.commands)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(version("pnrelabel"))
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Label PubMed articles with MeSH concepts. Start with: pnrelabel demo"""
    if isinstance(sys.stdout, io.TextIOWrapper):  # for a letter that the terminal lacks, or a name that is not UTF-8
        sys.stdout.reconfigure(errors="backslashreplace")


def main() -> None:
    # transformers reports the new head of each model that it loads, over our own progress bars.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    atexit.register(gc.freeze)  # the last collection would walk torch and the vocabulary, for over a second
    app(prog_name="pnrelabel")
