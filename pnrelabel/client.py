"""The Python API. Every command is a thin front on one of these methods."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

from pydantic import ValidationError

from pnrelabel import inputs, model_files, sample, views
from pnrelabel.db import evaluations, runs, trained, vocabularies
from pnrelabel.db.connection import migrate
from pnrelabel.db.embedded import private_server
from pnrelabel.export import write_tsv
from pnrelabel.inputs import Kind, Names, Paths, Where
from pnrelabel.job import Job, Progress
from pnrelabel.models.errors import NotFoundError, UsageError
from pnrelabel.models.recipe import Recipe, make_recipe
from pnrelabel.workers import pipeline
from pnrelabel.workers.local import QUEUES
from pnrelabel.workers.request import Base, Request
from pnrelabel.workers.settings import read_settings
from pnrelabel.workers.store import Store

if TYPE_CHECKING:
    from pnrelabel.workers.broker import Broker

Changes = Mapping[str, object] | None


class Client:
    """Use it in a `with` block. Keywords replace the environment's settings: `Client(home="...")`.

    A method that enqueues a run waits for it, raises JobError if it fails, and returns its Job.
    With `detach=True` it returns at once, and the workers do the rest.
    `changes` alters the recipe, as in `{"train.epochs": 2}`.
    """

    def __init__(self, on_progress: Callable[[Progress], None] | None = None, **settings: Any) -> None:
        self.settings = read_settings(**settings)
        self._on_progress = on_progress
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the database. A private one stops with its last user."""
        self._stack.close()
        for name in ("_store", "_broker"):
            vars(self).pop(name, None)

    def ingest(self, kind: Kind, paths: Paths, *, detach: bool = False) -> Job:
        """Load files, or the files of that kind under folders."""
        return self._submit("ingest", detach, sources=inputs.sources(kind, paths))

    def dataset(
        self,
        *,
        recipe: str = "default",
        changes: Changes = None,
        exclude: Names | None = None,
        mesh_year: int | None = None,
        detach: bool = False,
    ) -> Job:
        """Choose training labels and build their pairs. If none is left, the result's `problem` says why."""
        return self._submit("dataset", detach, mesh_year=mesh_year, **self._training(recipe, changes, exclude))

    def train(
        self,
        *,
        recipe: str = "default",
        changes: Changes = None,
        exclude: Names | None = None,
        name: str | None = None,
        mesh_year: int | None = None,
        detach: bool = False,
    ) -> Job:
        """Build the dataset, fine-tune and calibrate. The model becomes the one used by default."""
        return self._submit("train", detach, name=name, mesh_year=mesh_year, **self._training(recipe, changes, exclude))

    def relabel(
        self,
        *,
        concepts: Names | None = None,
        descriptors: Sequence[str] = (),
        base: Base = "co",
        model: str | None = None,
        weak_only: bool = False,
        recipe: str | None = None,
        changes: Changes = None,
        mesh_year: int | None = None,
        detach: bool = False,
    ) -> Job:
        """Label the corpus and publish the labels: by default, of every subordinate concept."""
        method = self._method(model, weak_only, recipe, changes)
        chosen = _chosen(concepts, descriptors)
        return self._submit("relabel", detach, bases=[base], mesh_year=mesh_year, **chosen, **method)

    def evaluate(
        self,
        *,
        labels: Names | None = None,
        split_year: int | None = None,
        promoted: Iterable[int] = (),
        retrobm: Where | None = None,
        bases: Sequence[Base] = (),
        model: str | None = None,
        weak_only: bool = False,
        recipe: str | None = None,
        changes: Changes = None,
        mesh_year: int | None = None,
        detach: bool = False,
    ) -> Job:
        """Measure CO and `bases`, with and without relabelling.

        The test is the model's held-out descriptors, or one of: the leaf descriptors in `labels`;
        the concepts promoted between the MeSH years in `promoted`; the generator's files in the folder `retrobm`.
        """
        years = sorted(set(promoted))
        given = sum(map(bool, (labels is not None, years, retrobm)))
        if given > 1 or len(years) == 1 or (weak_only and not given) or (split_year and labels is None):
            raise UsageError(
                "choose one test: --labels (with or without --split-year), --promoted with two or more years, "
                "or --retrobm; only a model has a test of its own"
            )
        sources, use_cases = inputs.retrobm(retrobm) if retrobm else ([], [])
        return self._submit(
            "evaluate",
            detach,
            test_labels=inputs.entries(labels, "labels"),
            split_year=split_year,
            promoted=years,
            sources=sources,
            use_cases=use_cases,
            bases=list(dict.fromkeys(["co", *bases])),
            mesh_year=years[-1] if years else mesh_year,
            **self._method(model, weak_only, recipe, changes),
        )

    def run(
        self,
        mesh: Where,
        medline: Paths,
        out: Where,
        *,
        umls: Paths = (),
        semmeddb: Paths = (),
        concepts: Names | None = None,
        descriptors: Sequence[str] = (),
        model: str | None = None,
        weak_only: bool = False,
        recipe: str | None = None,
        changes: Changes = None,
        detach: bool = False,
    ) -> Job:
        """Ingest, train unless a model is given, relabel and evaluate. Writes labels.tsv and report.html in `out`."""
        if len(sources := inputs.sources("mesh", mesh)) > 1:
            raise UsageError(f"{mesh} holds several MeSH files; name one")
        sources += inputs.sources("medline", medline) + inputs.sources("umls", umls)
        sources += inputs.sources("semmeddb", semmeddb)
        if model or weak_only:
            method = self._method(model, weak_only, recipe, changes)
        else:
            method = self._training(recipe or "default", changes, None)
        try:
            Path(out).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"cannot make the folder {out}: {error.strerror}") from None
        job = self._submit("run", detach, sources=sources, **_chosen(concepts, descriptors), **method)
        if not detach:
            self.export(Path(out, "labels.tsv"), run=job.id)
            self.report(Path(out, "report.html"), run=job.id)
        return job

    def demo(self, out: Where) -> dict[str, Any]:
        """`run` on the invented sample, in a temporary store. Returns the run's result."""
        own = self.settings.model_dump() | {"database_url": None, "broker_url": None, "processes": 1}
        with TemporaryDirectory(prefix="pnrelabel-") as home, Client(self._on_progress, **own | {"home": home}) as demo:
            result = demo.run(sample.MESH, sample.CITATIONS, out, changes=sample.CHANGES).result()
            demo.report(Path(out, "report.html"), notice=sample.NOTICE)
        return result | {"notice": sample.NOTICE}

    def job(self, run: int) -> Job:
        """The handle of an earlier run."""
        with self._store.begin() as db:
            return Job(self._store, runs.get(db, run).id, self._broker)

    def evaluation(self, run: int) -> dict[str, Any]:
        """The measures that are stored with a run."""
        with self._store.begin() as db:
            if result := evaluations.of_run(db, run):
                return result
        raise NotFoundError(f"run {run} has no measures")

    def mesh_years(self) -> list[int]:
        """The loaded years of MeSH."""
        with self._store.begin() as db:
            return list(vocabularies.by_year(db))

    def export(self, out: Where, *, run: int | None = None) -> int:
        """Write the published labels, or one run's, as TSV. Returns the number of rows."""
        if run is not None and (result := self.job(run).result()).get("labels") in (None, {}):
            raise UsageError(f"run {run} ({result['kind']}, {result['state']}) has published no labels")
        with self._store.begin() as db:
            return write_tsv(db, Path(out), run)

    def report(self, out: Where, *, run: int | None = None, notice: str = "") -> None:
        """Write a run's report as one HTML file: by default, the last published run's. `notice` stands at its top."""
        from pnrelabel.report import write_report

        with self._store.begin() as db:
            write_report(db, Path(out), run, notice)

    def show_article(self, pmid: int) -> dict[str, Any]:
        """A citation, with its published labels and their reasons."""
        with self._store.begin() as db:
            return views.article(db, pmid)

    def show_concept(self, concept: str, *, limit: int = 10) -> dict[str, Any]:
        """A concept, by id, name or term, with up to `limit` of its articles from each source."""
        return views.concept(self._store, concept, limit)

    def status(self) -> dict[str, Any]:
        """What the store holds, and how far the unfinished runs are."""
        with self._store.begin() as db:
            return views.status(db)

    def models(self) -> list[dict[str, Any]]:
        """The trained models. The first is used by default."""
        with self._store.begin() as db:
            return views.models(db)

    def import_model(self, folder: Where, *, name: str | None = None) -> str:
        """Add an exported model to the store, and return its name."""
        return model_files.import_model(self._store, Path(folder), name).name

    def export_model(self, name: str, folder: Where) -> None:
        """Write a model as a transformers folder with pnrelabel's files beside the weights."""
        with self._store.begin() as db:
            model = trained.model(db, name)
        model_files.export_model(self._store, model, Path(folder))

    def worker(self, *, queues: Sequence[str] = QUEUES, concurrency: int | None = None) -> None:
        """Run items until the process is told to stop. A worker on the `gpu` queue takes one at a time."""
        from pnrelabel.workers.worker import serve

        if not queues or not set(queues) <= set(QUEUES):
            raise UsageError(f"the queues are {', '.join(QUEUES)}, not {', '.join(queues)}")
        if self.settings.broker_url is None:
            raise UsageError("a worker needs PNRELABEL_BROKER_URL; without it, each command does its own work")
        processes = concurrency or (1 if "gpu" in queues else self.settings.processes)
        serve(self._store, self.settings.broker_url.get_secret_value(), queues, processes)

    @cached_property
    def _store(self) -> Store:
        settings = self.settings
        if settings.database_url:
            url = settings.database_url.get_secret_value()
        else:
            url = self._stack.enter_context(private_server(settings.home, settings.postgres_bin))
        store = Store(settings, url)
        self._stack.callback(store.engine.dispose)
        migrate(store.engine)
        return store

    @cached_property
    def _broker(self) -> "Broker | None":
        if self.settings.broker_url is None:
            return None
        from pnrelabel.workers.broker import Broker

        broker = Broker(self.settings.broker_url.get_secret_value())
        self._stack.callback(broker.close)
        return broker

    def _submit(self, kind: str, detach: bool, **fields: Any) -> Job:
        if detach and self._broker is None:
            raise UsageError("--detach needs workers, and so PNRELABEL_BROKER_URL")
        try:
            request = Request(**fields)
        except ValidationError as error:
            raise UsageError("; ".join(f"{e['loc'][0]}: {e['msg']}" for e in error.errors())) from None
        with self._store.begin() as db:
            job = Job(self._store, pipeline.enqueue(db, kind, request), self._broker)
        if self._broker:
            self._broker.dispatch(self._store)
        if not detach:
            job.wait(self._on_progress)
        return job

    def _recipe(self, base: str | Recipe, changes: Changes) -> Recipe:
        recipe = make_recipe(base, changes)
        return model_files.share_folders(self._store, recipe)

    def _training(self, recipe: str, changes: Changes, exclude: Names | None) -> dict[str, Any]:
        return {"excluded": inputs.entries(exclude, "exclude"), "recipe": self._recipe(recipe, changes)}

    def _method(self, model: str | None, weak_only: bool, recipe: str | None, changes: Changes) -> dict[str, Any]:
        """A model brings the settings that it was trained with, unless another recipe is named."""
        if weak_only and model:
            raise UsageError("--weak-only uses no model")
        if weak_only:
            return {"weak_only": True, "recipe": self._recipe(recipe or "default", changes)}
        make_recipe(recipe or "default", changes)  # a typing error is reported before a missing model
        with self._store.begin() as db:
            if model and Path(model).is_dir() and not trained.models(db, "name = :name", name=model):
                model = self.import_model(model)
            found = trained.model(db, model, recipe)
        base = found.card.recipe if recipe in (None, found.card.recipe.name) else str(recipe)
        return {"model": found.name, "recipe": self._recipe(base, changes)}


def _chosen(concepts: Names | None, descriptors: Sequence[str]) -> dict[str, Any]:
    named = [descriptors] if isinstance(descriptors, str) else descriptors
    return {
        "concepts": inputs.entries(concepts, "concepts"),
        "descriptors": inputs.entries(named or None, "--descriptor"),
    }
