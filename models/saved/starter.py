"""The model that comes with the package: vectors and trees, and no encoder. scripts/build_starter.py makes it."""

from functools import cache
from pathlib import Path

from pnrelabel.models.card import CARD_FILE, Card

NAME = "starter"
FOLDER = Path(__file__).with_name("starter-model")
# `run` trains only on at least this many indexed abstracts. The starter has learnt from about twice as many.
FEWEST_ARTICLES = 20_000


@cache
def card() -> Card:
    return Card.model_validate_json((FOLDER / CARD_FILE).read_bytes())


def key() -> str:
    """In place of the key of a stored folder. It changes with the weights."""
    return f"{NAME}-{card().fingerprint}"
