"""Trained weights: finished models, and the single seeds from which they are chosen."""

from dataclasses import dataclass
from typing import Literal, get_args

from pnrelabel.db.computed import folders
from pnrelabel.db.sql import Connection, Jsonb, column, execute, value
from pnrelabel.models.card import Card, SeedSummary
from pnrelabel.models.errors import NotFoundError, UsageError
from pnrelabel.models.saved import starter
from pnrelabel.models.saved.formats import card_from

# How a model came, from the least wanted to the most: tried with `--model FOLDER`; trained by `run` or the scheduler;
# or trained with `train`, imported or chosen. Pruning never frees the last kind.
Origin = Literal["trial", "run", "user"]

NAME_TAKEN = "another model is named {!r}; choose a different --name"
NAME_RETIRED = "the store has runs of a deleted model named {!r}; choose a different --name"
# Whether the run `r` names the model `m`, or has trained it and has yet to note that.
USED_BY_RUN = """(
    m.name IN (r.request->>'model', r.facts#>>'{trained,model}', r.facts#>>'{relabeler,model}')
    OR r.kind <> 'dataset' AND NOT r.facts ? 'trained'
       AND r.facts#>'{dataset,summary,fingerprint}' = m.card#>'{dataset,fingerprint}')"""


@dataclass(frozen=True, slots=True)
class Model:
    name: str
    folder: str
    card: Card


@dataclass(frozen=True, slots=True)
class Seed:
    folder: str
    summary: SeedSummary


def models(db: Connection) -> list[Model]:
    """The default first, and then the newest. The starter is not among them."""
    return _models(db, "true")


def _models(db: Connection, where: str, **parameters: object) -> list[Model]:
    query = f"""SELECT name, folder, card FROM models WHERE folder IS NOT NULL AND {where}
                ORDER BY name IN (SELECT name FROM default_model) DESC, created_at DESC"""
    return [Model(name, folder, card_from(card)) for name, folder, card in execute(db, query, **parameters)]


def _starter() -> Model:
    return Model(starter.NAME, starter.key(), starter.card())


def model(db: Connection, name: str | None = None, recipe: str | None = None) -> Model:
    """By name, or else the chosen one. If none is chosen, the starter stands in for a model of its own recipe."""
    if name:
        return named(db, name)
    if found := chosen(db, recipe):
        return found
    if recipe in (None, starter.card().recipe.name):
        return _starter()
    raise NotFoundError(f"there is no {recipe} model yet; run `pnrelabel train` first")


def named(db: Connection, name: str) -> Model:
    if found := _models(db, "name = :name", name=name):
        return found[0]
    if name == starter.NAME:
        return _starter()
    was_deleted = value(db, "SELECT EXISTS (SELECT FROM models WHERE name = :name)", name=name)
    problem = f"the model {name!r} was deleted" if was_deleted else f"there is no model {name!r}"
    raise NotFoundError(f"{problem}; `pnrelabel models list` shows them")


def chosen(db: Connection, recipe: str | None = None) -> Model | None:
    """The default. If that is not of the recipe asked for, the newest that is, unless it was only tried."""
    default = named(db, name) if (name := default_name(db)) else None
    if recipe is None or (default and default.card.recipe.name == recipe):
        return default
    return next(iter(_models(db, "origin <> 'trial' AND card#>>'{recipe,name}' = :recipe", recipe=recipe)), None)


def default_name(db: Connection) -> str | None:
    name: str | None = value(db, "SELECT name FROM default_model")
    return name


def card(db: Connection, name: str) -> Card:
    """Also of a deleted model, for as long as a run names it."""
    stored = value(db, "SELECT card FROM models WHERE name = :name", name=name)
    return card_from(stored) if stored else named(db, name).card


def with_fingerprint(db: Connection, fingerprint: str) -> Model | None:
    return next(iter(_models(db, "fingerprint = :fingerprint", fingerprint=fingerprint)), None)


def with_folder(db: Connection, folder: str) -> Model | None:
    return next(iter(_models(db, "folder = :folder", folder=folder)), None)


def has_name(db: Connection, name: str) -> bool:
    return name == starter.NAME or bool(_models(db, "name = :name", name=name))


def check_name(db: Connection, name: str, fingerprint: str) -> None:
    """Labels and measures record their model by name, so not even a deleted one's goes to another model."""
    query = "SELECT folder IS NULL FROM models WHERE name = :name AND fingerprint <> :fingerprint"
    is_deleted = value(db, query, name=name, fingerprint=fingerprint)
    if name == starter.NAME or is_deleted is not None:
        raise UsageError((NAME_RETIRED if is_deleted else NAME_TAKEN).format(name))


def hold_still(db: Connection) -> None:
    """Until the commit, nobody else saves, chooses, deletes or prunes a model."""
    execute(db, "LOCK models IN SHARE ROW EXCLUSIVE MODE")


def save_model(db: Connection, saved: Model, origin: Origin = "run") -> None:
    """Saving a model again can make it more wanted, and never less."""
    hold_still(db)
    check_name(db, saved.name, saved.card.fingerprint)
    if _models(db, "name = :name AND folder <> :folder", name=saved.name, folder=saved.folder):
        raise UsageError(NAME_TAKEN.format(saved.name))
    earlier = value(db, "SELECT origin FROM models WHERE name = :name AND folder IS NOT NULL", name=saved.name)
    execute(
        db,
        """INSERT INTO models (name, fingerprint, folder, card, origin)
           VALUES (:name, :fingerprint, :folder, :card, :origin)
           ON CONFLICT (name) DO UPDATE SET folder = excluded.folder, origin = excluded.origin,
               card = CASE WHEN models.folder IS NULL THEN excluded.card ELSE models.card END,
               created_at = CASE WHEN :is_wish THEN now() ELSE models.created_at END""",
        name=saved.name,
        fingerprint=saved.card.fingerprint,
        folder=saved.folder,
        card=Jsonb(saved.card.model_dump(mode="json")),
        origin=max(origin, earlier or origin, key=get_args(Origin).index),
        is_wish=origin == "user",
    )


def make_default(db: Connection, name: str) -> None:
    hold_still(db)
    execute(db, "DELETE FROM default_model")
    execute(db, "INSERT INTO default_model VALUES (:name)", name=name)


def unfinished_runs(db: Connection, name: str) -> list[int]:
    """Those that use the model."""
    query = f"SELECT r.id FROM runs r, models m WHERE state = 'running' AND m.name = :name AND {USED_BY_RUN} ORDER BY 1"
    return column(db, query, name=name)


def delete_model(db: Connection, name: str) -> None:
    """Its card stays while a run names it."""
    execute(db, "UPDATE models SET folder = NULL WHERE name = :name", name=name)
    query = f"DELETE FROM models m WHERE name = :name AND NOT EXISTS (SELECT FROM runs r WHERE {USED_BY_RUN})"
    execute(db, query, name=name)


def seed(db: Connection, fingerprint: str) -> Seed | None:
    row = execute(db, "SELECT folder, summary FROM trained WHERE fingerprint = :f", f=fingerprint).first()
    return Seed(*row) if row else None


def save_seed(db: Connection, fingerprint: str, saved: Seed) -> None:
    query = "INSERT INTO trained VALUES (:fingerprint, :folder, :summary) ON CONFLICT DO NOTHING"
    execute(db, query, fingerprint=fingerprint, folder=saved.folder, summary=Jsonb(saved.summary))


def delete_seed(db: Connection, fingerprint: str) -> None:
    folder = value(db, "DELETE FROM trained WHERE fingerprint = :f RETURNING folder", f=fingerprint)
    if folder and not value(db, "SELECT EXISTS (SELECT FROM trained WHERE folder = :folder)", folder=folder):
        folders.delete(db, folder)
