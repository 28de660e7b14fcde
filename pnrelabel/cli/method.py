"""dataset, train, models, relabel and evaluate."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option, Typer

from pnrelabel.cli import options
from pnrelabel.cli.session import answer
from pnrelabel.models.errors import UsageError

if TYPE_CHECKING:
    from pnrelabel.client import Client

commands = Typer()
models = Typer(name="models", epilog="Example: pnrelabel models list")
commands.add_typer(models)
Name = Annotated[str | None, Option(help="The model's name. By default its recipe and a hash.")]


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
    """Choose training labels, and build their pairs.

    It shows how many descriptors each condition leaves and, if none is left, what to relax.
    """

    def act(client: "Client") -> object:
        changes = options.changes(settings, as_of=as_of)
        return client.dataset(recipe=str(recipe), changes=changes, exclude=exclude, mesh_year=mesh_year, detach=detach)

    answer("dataset", as_json, act)


@commands.command(epilog="Example: pnrelabel train --backbone cross-encoder/ms-marco-MiniLM-L6-v2")
def train(
    recipe: options.Recipe = "default",
    backbone: options.Backbone = None,
    as_of: options.AsOf = None,
    exclude: options.Exclude = None,
    name: Name = None,
    settings: options.Set = None,
    mesh_year: options.MeshYear = None,
    detach: options.Detach = False,
    as_json: options.Json = False,
) -> None:
    """Fine-tune the relabeler, and choose its threshold.

    It builds the dataset if need be, so give it the same options as `dataset`.
    """

    def act(client: "Client") -> object:
        changes = options.changes(settings, backbone=backbone, as_of=as_of)
        return client.train(
            recipe=str(recipe), changes=changes, exclude=exclude, name=name, mesh_year=mesh_year, detach=detach
        )

    answer("train", as_json, act)


@commands.command(epilog='Example: pnrelabel relabel --descriptor "Alzheimer Disease"')
def relabel(
    concepts: options.Concepts = None,
    descriptors: options.Descriptors = None,
    base: Annotated[options.Base, Option(case_sensitive=False, help="The weak labels to add to.")] = options.Base.co,
    model: options.Model = None,
    weak_only: options.WeakOnly = False,
    recipe: options.Recipe = None,
    threshold: options.Threshold = None,
    preset: options.Preset = None,
    settings: options.Set = None,
    mesh_year: options.MeshYear = None,
    detach: options.Detach = False,
    as_json: options.Json = False,
) -> None:
    """Label the corpus, and publish the labels.

    By default it takes every subordinate concept, and the newest model with its settings.
    """

    def act(client: "Client") -> object:
        return client.relabel(
            concepts=concepts,
            descriptors=descriptors or (),
            base=base.value,
            model=model,
            weak_only=weak_only,
            recipe=recipe,
            changes=options.changes(settings, threshold=threshold, preset=preset),
            mesh_year=mesh_year,
            detach=detach,
        )

    answer("relabel", as_json, act)


@commands.command(epilog="Example: pnrelabel evaluate --base alo3 --report report.html")
def evaluate(
    labels: Annotated[Path | None, Option(metavar="FILE", help="Test on these leaf descriptors, one a line.")] = None,
    split_year: Annotated[
        int | None, Option(metavar="YEAR", help="With --labels: test from this year on, and train DBM on earlier ones.")
    ] = None,
    promoted: Annotated[
        str | None,
        Option(metavar="YEARS", help="Test on concepts promoted between loaded years: 2020,2022 or 2006-2020."),
    ] = None,
    retrobm: Annotated[Path | None, Option(metavar="DIR", help="Test on the RetroBM generator's files.")] = None,
    run: Annotated[int | None, Option(metavar="ID", min=1, help="Show the measures stored with this run.")] = None,
    bases: Annotated[
        list[options.Base] | None, Option("--base", case_sensitive=False, help="Beside CO. Can be repeated.")
    ] = None,
    model: options.Model = None,
    weak_only: options.WeakOnly = False,
    recipe: options.Recipe = None,
    threshold: options.Threshold = None,
    preset: options.Preset = None,
    settings: options.Set = None,
    mesh_year: options.MeshYear = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Also write the report, with the figures.")] = None,
    full: Annotated[bool, Option("--full", help="Also show the dataset's tables, the sweep and each label.")] = False,
    detach: options.Detach = False,
    as_json: options.Json = False,
) -> None:
    """Measure the weak labels with and without relabelling.

    By default the test is the newest model's held-out descriptors.
    """

    def act(client: "Client") -> dict[str, Any]:
        if run:
            job, result = client.job(run), client.evaluation(run)
        else:
            job = client.evaluate(
                labels=labels,
                split_year=split_year,
                promoted=_years(promoted, client) if promoted else (),
                retrobm=retrobm,
                bases=[base.value for base in bases or ()],
                model=model,
                weak_only=weak_only,
                recipe=recipe,
                changes=options.changes(settings, threshold=threshold, preset=preset),
                mesh_year=mesh_year,
                detach=detach,
            )
            result = job.result()
        if report and not detach:
            client.report(report, run=job.id)
        return result

    answer("evaluate_in_full" if full else "evaluate", as_json, act)


def _years(typed: str, client: "Client") -> list[int]:
    if not re.fullmatch(r"[0-9]{4}(-[0-9]{4}|(\s*,\s*[0-9]{4})+)", typed.strip()):
        raise UsageError(f"--promoted takes years such as 2020,2022 or 2006-2020, not {typed!r}")
    years = [int(year) for year in re.findall(r"[0-9]+", typed)]
    return years + [year for year in client.mesh_years() if "-" in typed and years[0] < year < years[1]]


@models.callback(invoke_without_command=True)
def _models(context: Context, as_json: options.Json = False) -> None:
    """List, import and export trained models."""
    if context.invoked_subcommand is None:
        list_models(as_json)


@models.command("list", epilog="Example: pnrelabel models list")
def list_models(as_json: options.Json = False) -> None:
    """List the models. The first is used by default."""
    answer("models", as_json, lambda client: {"models": client.models()})


@models.command("export", epilog="Example: pnrelabel models export default-1a2b3c4d my-model")
def export_model(name: str, folder: Path, as_json: options.Json = False) -> None:
    """Write a model as a transformers folder."""
    answer("written", as_json, lambda client: client.export_model(name, folder), out=str(folder))


@models.command("import", epilog="Example: pnrelabel models import my-model")
def import_model(
    folder: Annotated[Path, Argument(help="An exported model.")], name: Name = None, as_json: options.Json = False
) -> None:
    """Add an exported model to the store."""
    answer("imported", as_json, lambda client: {"model": client.import_model(folder, name=name)})
