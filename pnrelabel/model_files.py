"""Move models between folders and the store."""

import shutil
from pathlib import Path

from pnrelabel.db.computed import folders, trained
from pnrelabel.models.errors import InputError, UsageError
from pnrelabel.models.recipe import Recipe, make_recipe
from pnrelabel.models.saved import starter
from pnrelabel.models.saved.formats import read_card
from pnrelabel.workers.store import Store

EMBEDDER_OF_FORMAT_1 = "embedder"  # a subfolder that nothing reads any more


def share_folders(store: Store, recipe: Recipe) -> Recipe:
    """Put a backbone or an embedder that is a local folder in the store, where every worker finds it."""
    changes = {}
    for setting, source in (("train.backbone", recipe.train.backbone), ("screen.embedder", recipe.screen.embedder)):
        if (folder := Path(source).expanduser()).is_dir():
            if not (folder / "config.json").exists():
                raise InputError(folder, "this is not a transformers model: it has no config.json")
            with store.begin() as db:
                changes[setting] = folders.put(db, folder)
    return make_recipe(recipe, changes)


def import_model(store: Store, folder: Path, name: str | None) -> trained.Model:
    card = read_card(folder)
    if card.seeds and not any(folder.glob("*.safetensors")):
        raise InputError(folder, "the model's weights (model.safetensors) are missing")
    if card.signals and not card.borrows_screen:
        _check_screen(folder)
    with store.begin() as db, store.scratch() as own:
        shutil.copytree(folder, own, dirs_exist_ok=True, ignore=shutil.ignore_patterns(EMBEDDER_OF_FORMAT_1))
        key = folders.put(db, own)
        # Two trainings with a time budget can share a fingerprint and still differ in their weights.
        same = trained.with_folder(db, key)
        model = trained.Model(name or (same.name if same else f"{card.recipe.name}-{key[-8:]}"), key, card)
        trained.save_model(db, model)
    return model


def _check_screen(folder: Path) -> None:
    from pnrelabel.models.screen.screen import FILES

    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise InputError(folder, f"the model's screen is incomplete: it lacks {', '.join(missing)}")


def export_model(store: Store, name: str, folder: Path) -> None:
    with store.begin() as db:
        model = trained.model(db, name)
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UsageError(f"{folder} exists and is not an empty folder")
        if model.folder == starter.key():
            shutil.copytree(starter.FOLDER, folder, dirs_exist_ok=True)
        else:
            folders.get(db, model.folder, folder)
