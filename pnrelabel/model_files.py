"""Move models between folders and the store, and choose, check and delete them there."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from pnrelabel.db.computed import folders, trained, unused
from pnrelabel.db.sql import Connection
from pnrelabel.models.card import CARD_FILE, SIGNALS_VERSION
from pnrelabel.models.errors import InputError, UsageError
from pnrelabel.models.recipe import Recipe, make_recipe
from pnrelabel.models.saved import starter
from pnrelabel.models.saved.checking import check_starter, checked_card, own_files, probe_stored
from pnrelabel.workers.store import Store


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
    with store.begin() as db:
        model = _add(store, db, folder, name, "user")
        trained.make_default(db, model.name)
    return model


def try_model(store: Store, folder: Path) -> trained.Model:
    """Put it in the store, where every worker finds it, until pruning finds that no run names it."""
    with store.begin() as db:
        return _add(store, db, folder, None, "trial")


def _add(store: Store, db: Connection, folder: Path, name: str | None, origin: trained.Origin) -> trained.Model:
    card = checked_card(folder)
    if card.signals not in (None, SIGNALS_VERSION):
        raise InputError(folder / CARD_FILE, "the model was made by another version of pnrelabel; train it again")
    with store.scratch() as own:
        for file, path in own_files(folder, card).items():
            (own / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, own / file)
        key = folders.put(db, own)
    trained.hold_still(db)
    # Two trainings with a time budget can share a fingerprint and still differ in their weights.
    same = trained.with_folder(db, key)
    model = trained.Model(name or (same.name if same else f"{card.recipe.name}-{key[-8:]}"), key, card)
    trained.save_model(db, model, origin)
    return model


def export_model(store: Store, name: str, folder: Path) -> None:
    with store.begin() as db:
        model = trained.named(db, name)
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UsageError(f"{folder} exists and is not an empty folder")
        if model.folder == starter.key():
            check_starter()
            shutil.copytree(starter.FOLDER, folder, dirs_exist_ok=True)
        else:
            folders.get_whole(db, model.folder, folder)


def use_model(store: Store, name: str) -> None:
    with store.begin() as db:
        trained.hold_still(db)
        model = trained.named(db, name)
        if model.folder != starter.key():
            trained.save_model(db, model, "user")
        trained.make_default(db, model.name)


def delete_model(store: Store, name: str) -> None:
    def delete(db: Connection) -> None:
        trained.hold_still(db)
        model = trained.named(db, name)
        _check_deletable(db, model)
        trained.delete_model(db, model.name)
        unused.free_files_of(db, model)

    store.transact(delete)
    store.drop_unused_copies()


def _check_deletable(db: Connection, model: trained.Model) -> None:
    if model.folder == starter.key():
        raise UsageError("the starter comes with pnrelabel, and cannot be deleted")
    if model.name == trained.default_name(db):
        raise UsageError(f"{model.name} is the default; first choose another, or starter, with `pnrelabel models use`")
    if run_ids := trained.unfinished_runs(db, model.name):
        raise UsageError(
            f"run {run_ids[0]} is unfinished and uses {model.name}; "
            f"wait for it, or end it with `pnrelabel runs cancel {run_ids[0]}`"
        )


def check_default(db: Connection) -> trained.Model:
    """The model that is used when none is named. If it is damaged, the error says how, and what to do."""
    model = trained.model(db)
    if model.folder == starter.key() or model.card.borrows_screen:
        check_starter()
    if model.folder != starter.key():
        with TemporaryDirectory(prefix="pnrelabel-") as folder:
            folders.get_whole(db, model.folder, Path(folder))
            probe_stored(Path(folder))
    return model
