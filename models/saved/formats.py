"""Read a model of any format as one of the present format.

Format 1 had another screen, with a sentence embedder and small networks. Such a model keeps its encoder, and gets the
starter's screen and thresholds. Its files are never rewritten.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from pnrelabel.models.card import CARD_FILE, Card
from pnrelabel.models.errors import InputError
from pnrelabel.models.saved import starter
from pnrelabel.models.screen.decision import Joiner

JOINER_OF_FORMAT_1 = "joiner.npz"


def read_card(folder: Path) -> Card:
    try:
        return card_from(json.loads((folder / CARD_FILE).read_bytes()))
    except OSError:
        raise InputError(folder, f"this is not a trained pnrelabel model: it has no {CARD_FILE}") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(folder / CARD_FILE, f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(folder / CARD_FILE, f"this is not a model's card: {error!r}") from None


def is_of_format_1(folder: Path) -> bool:
    card = folder / CARD_FILE
    return card.is_file() and _says_format_1(json.loads(card.read_bytes()))


def _says_format_1(stored: Any) -> bool:
    return isinstance(stored, dict) and stored.get("format") == 1


def card_from(stored: Any) -> Card:
    return Card.model_validate(_from_format_1(stored) if _says_format_1(stored) else stored)


def _from_format_1(old: dict[str, Any]) -> dict[str, Any]:
    recipe = dict(old["recipe"])
    screen = recipe["screen"]
    recipe["screen"] = {"enabled": screen["enabled"], "embedder": screen["embedder"], "cut": min(screen["cut"], 0.5)}
    recipe["train"] = recipe["train"] | {"article_text": "start"}
    recipe["dataset"] = recipe["dataset"] | {"family_share": 0, "full_weight_articles": None}
    recipe["decision"] = recipe["decision"] | {"without_host": recipe["name"] != "paper"}
    card = old | {"format": 2, "recipe": recipe, "curve": []}
    if old["signals"] is None:
        return card
    lent = starter.card()
    # Its own test labels may have taught the starter, so it is tested on the starter's.
    labels = old["labels"] | {"vectors": sorted(lent.seen)}
    labels["test"] = sorted(set(lent.labels["test"]).difference(labels["training"], labels["calibration"]))
    return (
        card | {"borrows_screen": True, "labels": labels} | lent.model_dump(include={"signals", "thresholds", "curve"})
    )


def read_joiner(folder: Path, card: Card) -> Joiner:
    if not card.signals:
        return Joiner()
    if not card.borrows_screen:
        return Joiner.load(folder)
    # The old joiner was a small network of the two logits. The encoder keeps the slope that it had there.
    with np.load(folder / JOINER_OF_FORMAT_1, allow_pickle=False) as old:
        ends = np.array([[-1, 0], [1, 0]])  # one deviation of the encoder's logit to each side
        low, high = np.maximum(ends @ old["inner"] + old["inner_bias"], 0) @ old["outer"] + ends @ old["linear"]
        slope = float((high - low) / 2 * old["scale"][0])
        return Joiner(encoder=slope, screen=1.0, bias=-slope * float(old["mean"][0]))
