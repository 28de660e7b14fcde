"""Trained weights: finished models, and the single seeds from which they are chosen."""

from dataclasses import dataclass

from pnrelabel.db.computed import folders
from pnrelabel.db.sql import Connection, Jsonb, execute, lock, value
from pnrelabel.models.card import Card, SeedSummary
from pnrelabel.models.errors import NotFoundError, UsageError
from pnrelabel.models.saved import starter
from pnrelabel.models.saved.formats import card_from

MODEL = "SELECT name, folder, card FROM models"
NAME_TAKEN = "another model is named {!r}; choose a different --name"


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
    """The newest first."""
    return _models(db, "true")


def _models(db: Connection, where: str, **parameters: object) -> list[Model]:
    rows = execute(db, f"{MODEL} WHERE {where} ORDER BY created_at DESC", **parameters)
    return [Model(name, folder, card_from(card)) for name, folder, card in rows]


def model(db: Connection, name: str | None = None, recipe: str | None = None) -> Model:
    """By name, or else the newest of a recipe, or else the newest. The starter stands in for a default one."""
    if name:
        found = _models(db, "name = :name", name=name)
        missing = f"there is no model {name!r}; `pnrelabel models list` shows them"
    else:
        found = _models(db, "card->'recipe'->>'name' LIKE :recipe", recipe=recipe or "%")
        missing = f"there is no {recipe} model yet; run `pnrelabel train` first"
    if found:
        return found[0]
    if name == starter.NAME or (not name and recipe in (None, starter.card().recipe.name)):
        return Model(starter.NAME, starter.key(), starter.card())
    raise NotFoundError(missing)


def with_fingerprint(db: Connection, fingerprint: str) -> Model | None:
    return next(iter(_models(db, "fingerprint = :fingerprint", fingerprint=fingerprint)), None)


def with_folder(db: Connection, folder: str) -> Model | None:
    return next(iter(_models(db, "folder = :folder", folder=folder)), None)


def has_name(db: Connection, name: str) -> bool:
    return name == starter.NAME or bool(_models(db, "name = :name", name=name))


def check_name(db: Connection, name: str, fingerprint: str) -> None:
    query = "SELECT EXISTS (SELECT FROM models WHERE name = :name AND fingerprint <> :fingerprint)"
    if name == starter.NAME or value(db, query, name=name, fingerprint=fingerprint):
        raise UsageError(NAME_TAKEN.format(name))


def save_model(db: Connection, saved: Model) -> None:
    """Saving a model again only makes it the newest."""
    lock(db, "models")
    if saved.name == starter.NAME or _models(db, "name = :n AND folder <> :folder", n=saved.name, folder=saved.folder):
        raise UsageError(NAME_TAKEN.format(saved.name))
    execute(
        db,
        """INSERT INTO models (name, fingerprint, folder, card) VALUES (:name, :fingerprint, :folder, :card)
           ON CONFLICT (name) DO UPDATE SET created_at = now()""",
        name=saved.name,
        fingerprint=saved.card.fingerprint,
        folder=saved.folder,
        card=Jsonb(saved.card.model_dump(mode="json")),
    )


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
