"""The trained models."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pnrelabel import model_files, views
from pnrelabel.client.session import Session
from pnrelabel.db.computed import trained
from pnrelabel.inputs import Where


class Models(Session):
    def models(self) -> list[dict[str, Any]]:
        """The trained models. The first is used by default."""
        with self._store.begin() as db:
            return views.models(db)

    def score(self, pairs: Where | Iterable[tuple[str, str]], *, model: str | None = None) -> Iterator[float]:
        """The encoder's probability for each pair of a label and a text, in order.

        `pairs` is a table with the columns `label` and `text`, or the pairs themselves. `model` is a trained model,
        by default the newest, or else a folder or a Hugging Face name of any cross-encoder with one output.
        """
        from pnrelabel.scoring import probabilities

        if model is None or not ("/" in model or Path(model).is_dir()):
            with self._store.begin() as db:
                model = str(self._store.folder(trained.model(db, model).folder))
        return probabilities(self.settings, model, pairs)

    def import_model(self, folder: Where, *, name: str | None = None) -> str:
        """Add an exported model to the store, and return its name."""
        return model_files.import_model(self._store, Path(folder), name).name

    def export_model(self, name: str, folder: Where) -> None:
        """Write a model as a transformers folder with pnrelabel's files beside the weights."""
        with self._store.begin() as db:
            model = trained.model(db, name)
        model_files.export_model(self._store, model, Path(folder))
