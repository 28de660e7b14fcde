"""Load the neural models on this worker's device.

This imports torch, which takes seconds, so a step imports it inside the function that needs it.
"""

from pathlib import Path

from pnrelabel.models.card import CARD_FILE
from pnrelabel.models.encoder.device import pick_device
from pnrelabel.models.encoder.encoder import Encoder
from pnrelabel.models.encoder.scorer import Scorer
from pnrelabel.models.errors import UsageError
from pnrelabel.models.recipe import FineTuning
from pnrelabel.models.saved.formats import read_card
from pnrelabel.workers.settings import Settings
from pnrelabel.workers.store import Store
from pnrelabel.workers.task import Task

FOREIGN_TOKENS = 512


def load_encoder(task: Task, reference: str, tuning: FineTuning, outputs: int = 1, seed: int = 0) -> Encoder:
    device = pick_device(task.store.settings.device)
    return Encoder(task.store.model_source(reference), device, tuning.max_tokens, outputs, seed)


def load_scorer(store: Store, folder: str) -> Scorer:
    return store.keep("scorer", folder, lambda: open_scorer(store.settings, store.folder(folder)))


def open_scorer(settings: Settings, source: str | Path) -> Scorer:
    """One of our own models reads as many tokens as in training, and is rounded only if it was seen to bear that."""
    tokens, precision = FOREIGN_TOKENS, settings.precision
    if Path(source, CARD_FILE).exists():
        card = read_card(Path(source))
        if not card.seeds:
            raise UsageError("this model has no encoder; name another, or make one with `pnrelabel train`")
        tokens = card.recipe.train.tuning.max_tokens
        precision = "float" if precision == "auto" and not card.bears_int8 else precision
    return Scorer(source, pick_device(settings.device), tokens, precision=precision, token_budget=settings.token_budget)
