"""The options that say how to label, and the recipe and the model that they come to."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, TypedDict

from pnrelabel import model_files
from pnrelabel.db.computed import folders, trained
from pnrelabel.models.errors import UsageError
from pnrelabel.models.recipe import Recipe, make_recipe
from pnrelabel.running.session import Session

Changes = Mapping[str, object] | None


class Method(TypedDict, total=False):
    """`**method` stands for these keywords, all optional:

    - `model`: the name of a trained model, the folder of an exported one, or `starter`. It is for this call
      only, and does not become the default.
    - `weak_only`: if true, no model is used.
    - `recipe`: `default` or `paper`. Without it, a model brings the settings that it was trained with.
    - `changes`: settings to alter in that recipe, as in `{"train.epochs": 2}`.
    """

    model: str | None
    weak_only: bool
    recipe: str | None
    changes: Changes


class Resolved(NamedTuple):
    recipe: Recipe
    model: str | None = None  # with neither this nor `weak_only`, the run trains one
    weak_only: bool = False


def check_keywords(method: Method) -> None:
    """Python itself does not, for keywords that are gathered with **."""
    if unknown := sorted(method.keys() - Method.__optional_keys__):
        raise TypeError(f"got an unexpected keyword argument {unknown[0]!r}")


def resolve(session: Session, method: Method, *, trains: bool = False) -> Resolved:
    """If no model is named, a run that `trains` makes its own. Any other takes the default, or the starter."""
    check_keywords(method)
    model, weak_only = method.get("model"), bool(method.get("weak_only"))
    recipe, changes = method.get("recipe"), method.get("changes")
    if weak_only and model:
        raise UsageError("--weak-only uses no model")
    if weak_only or (trains and not model):
        return Resolved(shared_recipe(session, recipe or "default", changes), weak_only=weak_only)
    make_recipe(recipe or "default", changes)  # a typing error is reported before a missing model
    found = _find(session, model, recipe)
    base = found.card.recipe if recipe in (None, found.card.recipe.name) else str(recipe)
    shared = shared_recipe(session, base, changes)
    found.card.threshold(shared.decision)  # what the model cannot do is wrong usage, and not a failed run
    if found.card.runs_encoder(shared.screen) and found.card.files is None:
        session.store.folder(found.folder)  # which probes it now, and not after hours of matching
    return Resolved(shared, found.name)


def _find(session: Session, model: str | None, recipe: str | None) -> trained.Model:
    with session.store.begin() as db:
        if not model or trained.has_name(db, model) or not Path(model).is_dir():
            found = trained.model(db, model, recipe)
            if found.name != trained.default_name(db):
                folders.want(db, found.folder)
            return found
    return model_files.try_model(session.store, Path(model))


def shared_recipe(session: Session, base: str | Recipe, changes: Changes) -> Recipe:
    """With any local folder that it names put in the store, where every worker finds it."""
    recipe = make_recipe(base, changes)
    return model_files.share_folders(session.store, recipe)
