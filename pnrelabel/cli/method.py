"""dataset, train and relabel."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from pnrelabel.cli import options
from pnrelabel.cli.answer import answer
from pnrelabel.cli.showing import results
from pnrelabel.models.errors import UsageError
from pnrelabel.models.sources import Base
from pnrelabel.tables import Result, Table

if TYPE_CHECKING:
    from pnrelabel.client import Client

commands = Typer()


@commands.command(epilog="Example: pnrelabel dataset --recipe paper --as-of 2005")
def dataset(
    recipe: options.Recipe = "default",
    as_of: options.AsOf = None,
    exclude: options.Exclude = None,
    settings: options.Set = None,
    mesh_year: options.MeshYear = None,
    detach: options.Detach = False,
    as_json: options.Json = False,
) -> None:
    """Choose training labels, build their pairs, and train the screen on them.

    It shows how many descriptors each condition leaves and, if none is left, what to relax.
    """

    def act(client: "Client") -> object:
        changes = options.changes(settings, as_of=as_of)
        return client.dataset(recipe=str(recipe), changes=changes, exclude=exclude, mesh_year=mesh_year, detach=detach)

    answer(results.outcome, as_json, act)


@commands.command(epilog="Example: pnrelabel train --backbone cross-encoder/ms-marco-MiniLM-L6-v2")
def train(
    recipe: options.Recipe = "default",
    backbone: options.Backbone = None,
    as_of: options.AsOf = None,
    exclude: options.Exclude = None,
    name: options.Name = None,
    settings: options.Set = None,
    mesh_year: options.MeshYear = None,
    detach: options.Detach = False,
    as_json: options.Json = False,
) -> None:
    """Train a model: its screen, its encoder and its threshold. It becomes the default.

    It builds the dataset if need be, so give it the same options as `dataset`.
    """

    def act(client: "Client") -> object:
        changes = options.changes(settings, backbone=backbone, as_of=as_of)
        return client.train(
            recipe=str(recipe), changes=changes, exclude=exclude, name=name, mesh_year=mesh_year, detach=detach
        )

    answer(results.outcome, as_json, act)


@commands.command(epilog='Example: pnrelabel relabel --descriptor "Alzheimer Disease"')
@options.with_method
def relabel(
    *,
    concept: Annotated[
        list[str] | None, Option(metavar="NAME_OR_UI", help="Label only this concept. Can be repeated.")
    ] = None,
    concepts: options.Concepts = None,
    descriptors: options.Descriptors = None,
    base: Annotated[Base, Option(case_sensitive=False, help="The weak labels to add to.")] = "co",
    method: options.Method,
    mesh_year: options.MeshYear = None,
    fresh: options.Fresh = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say how many pairs, how long and how much disk.")] = False,
    detach: options.Detach = False,
    as_json: options.Json = False,
) -> None:
    """Label the corpus, and publish the labels.

    By default it takes every subordinate concept, and the default model with its settings, or else the starter.
    After an earlier run with the same MeSH, model and settings, it labels only new and revised articles.
    """

    def act(client: "Client") -> object:
        if concept and concepts:
            raise UsageError("give --concept or --concepts, not both")
        start: Callable[..., object] = client.estimate if dry_run else partial(client.relabel, detach=detach)
        return start(
            concepts=concept or concepts,
            descriptors=descriptors or (),
            base=base,
            mesh_year=mesh_year,
            fresh=fresh,
            **method.keywords(),
        )

    answer(_estimate if dry_run else results.outcome, as_json, act)


@commands.command(epilog="Example: pnrelabel backfill --year 2026")
@options.with_method
def backfill(
    *,
    descriptors: Annotated[list[str] | None, Argument(metavar="[DESCRIPTOR]...", help="Ids or names.")] = None,
    year: Annotated[int | None, Option(metavar="YYYY", help="All the descriptors that are new in this year.")] = None,
    method: options.Method,
    mesh_year: options.MeshYear = None,
    fresh: options.Fresh = False,
    detach: options.Detach = False,
    as_json: options.Json = False,
) -> None:
    """Give a descriptor to the articles that are older than it, as NLM never does.

    Newer articles that have the heading are its examples. Later runs on all concepts keep the labels up to date.
    """

    def act(client: "Client") -> object:
        given = method.keywords()
        return client.backfill(descriptors or (), year=year, mesh_year=mesh_year, fresh=fresh, detach=detach, **given)

    answer(results.outcome, as_json, act)


def _estimate(result: Result) -> results.Blocks:
    rows = [[s["title"], s["basis"], f"{s['amount']:,}", _duration(s["seconds"])] for s in result["stages"]]
    yield Table("Estimate", ["stage", "timed by", "articles or pairs", "one process"], rows, 2)
    yield (
        f"\n{result['concepts']:,} concepts have about {result['pairs']:,} new candidate pairs, of which the encoder "
        f"reads about {result['pairs_to_score']:,}, less those that it has a score for.\n"
        f"That takes about {_duration(result['seconds'])} on {result['cores']} cores and one device, "
        f"and {result['disk_bytes'] / 1e6:,.0f} MB of disk."
    )


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
