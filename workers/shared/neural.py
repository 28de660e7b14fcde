"""Load the neural models on this worker's device.

This imports torch, which takes seconds, so a step imports it inside the function that needs it.
"""

from pathlib import Path

from pnrelabel.models.card import CARD_FILE, read_card
from pnrelabel.models.encoder.device import pick_device
from pnrelabel.models.encoder.encoder import Encoder
from pnrelabel.models.encoder.scorer import Scorer
from pnrelabel.models.recipe import Embedding, FineTuning
from pnrelabel.models.screen.embedding import Embedder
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
        tokens = card.recipe.train.max_tokens
        precision = "float" if precision == "auto" and not card.bears_int8 else precision
    return Scorer(source, pick_device(settings.device), tokens, precision=precision, token_budget=settings.token_budget)


def load_embedder(store: Store, embedding: Embedding) -> Embedder:
    reference, tokens = embedding

    def load() -> Embedder:
        device = pick_device(store.settings.device)
        return Embedder(store.model_source(reference), device, tokens, precision=store.settings.precision)

    return store.keep("embedder", embedding, load)
