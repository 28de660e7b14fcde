"""Enqueue the steps of the method."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pnrelabel import inputs, model_files
from pnrelabel.client.models import Models
from pnrelabel.db.computed import trained
from pnrelabel.inputs import Kind, Names, Paths, Where
from pnrelabel.job import Job
from pnrelabel.models.errors import UsageError
from pnrelabel.models.recipe import Recipe, make_recipe
from pnrelabel.workers import pipeline
from pnrelabel.workers.request import Base, Request

Changes = Mapping[str, object] | None


class Jobs(Models):
    def ingest(self, kind: Kind, paths: Paths, *, detach: bool = False) -> Job:
        """Load files, folders or URLs. For MeSH, a year is short for its URL at the source."""
        return self._submit("ingest", detach, sources=inputs.sources(kind, paths, self.settings.source))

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
        fresh: bool = False,
        detach: bool = False,
    ) -> Job:
        """Label the corpus and publish the labels: by default, of every subordinate concept.

        Where an earlier run had the same MeSH, model and settings, only new and revised articles are labelled,
        unless `fresh` is set.
        """
        method = self._method(model, weak_only, recipe, changes) | chosen(concepts, descriptors)
        return self._submit("relabel", detach, bases=[base], mesh_year=mesh_year, fresh=fresh, **method)

    def estimate(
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
        fresh: bool = False,
    ) -> dict[str, Any]:
        """The pairs, time and disk that `relabel` would take with the same arguments. Nothing is labelled."""
        from pnrelabel.workers.estimate import estimate

        method = self._method(model, weak_only, recipe, changes) | chosen(concepts, descriptors)
        return estimate(self._store, request(bases=[base], mesh_year=mesh_year, fresh=fresh, **method))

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

    def _submit(self, kind: str, detach: bool, **fields: Any) -> Job:
        self._check_detach(detach)
        asked = request(**fields)
        return self._follow(self._store.transact(lambda db: pipeline.enqueue(db, kind, asked)), detach)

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


def request(**fields: Any) -> Request:
    try:
        return Request(**fields)
    except ValidationError as error:
        raise UsageError("; ".join(f"{e['loc'][0]}: {e['msg']}" for e in error.errors())) from None


def chosen(concepts: Names | None, descriptors: Sequence[str]) -> dict[str, Any]:
    named = [descriptors] if isinstance(descriptors, str) else descriptors
    return {
        "concepts": inputs.entries(concepts, "concepts"),
        "descriptors": inputs.entries(named or None, "--descriptor"),
    }
