"""Find damage in a model of format 1, whose card has no hashes, by reading all that it should have."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

from pnrelabel.models.card import CARD_FILE, Card
from pnrelabel.models.errors import InputError
from pnrelabel.models.saved.formats import JOINER_OF_FORMAT_1

MISSING = "this file of the model is missing"
WEIGHTS, TOKENIZER = "model.safetensors", "tokenizer.json"
# Of the encoder's word vectors. A few can be spare, as in PubMedBERT, so the two numbers need not be equal.
LEAST_SHARE_OF_TOKENS = 0.5


def probe(folder: Path, card: Card) -> None:
    if card.signals and not card.borrows_screen:
        raise InputError(folder / CARD_FILE, "the card lacks the hashes of the model's files")
    readers: dict[str, Callable[[Path], None]] = {
        "config.json": _read_json,
        WEIGHTS: _read_weights,
        TOKENIZER: _read_json,
        "tokenizer_config.json": _read_json,
    }
    if card.borrows_screen:
        readers |= {"screen.npz": _read_arrays, JOINER_OF_FORMAT_1: _read_arrays}
    for name, read in readers.items():
        if not (folder / name).is_file():
            raise InputError(folder / name, MISSING)
        try:
            read(folder / name)
        except Exception as error:  # each library has errors of its own
            raise InputError(folder / name, f"the file cannot be read, so it is cut or changed: {error}") from None
    _load_encoder(folder)


def _read_json(path: Path) -> None:
    json.loads(path.read_bytes())


def _read_arrays(path: Path) -> None:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        dict(arrays)  # each has a checksum


def _read_weights(path: Path) -> None:
    from safetensors import safe_open

    safe_open(path, "numpy")  # it compares the file's length with its header


def _load_encoder(folder: Path) -> None:
    from transformers import AutoModelForSequenceClassification

    from pnrelabel.models.encoder.pretrained import load_pretrained  # needs torch

    try:
        tokenizer, model, has_new_weights = load_pretrained(AutoModelForSequenceClassification, folder)
    except Exception as error:  # files that can each be read need not fit together
        raise InputError(folder, str(error).removeprefix(f"cannot load the model {folder}: ")) from None
    if has_new_weights:
        raise InputError(folder / WEIGHTS, "the file lacks some of the encoder's weights")
    for name, weights in model.named_parameters():
        # A copy that is stopped can have its whole length, and end in zeros. Only an embedding has spare rows.
        is_blank = weights.ndim == 2 and "embeddings" not in name and not weights[-1].any()
        if is_blank or not weights.isfinite().all():
            raise InputError(folder / WEIGHTS, f"the weights {name} are partly blank, or not numbers")
    tokens, vectors = len(tokenizer), model.config.vocab_size
    if not LEAST_SHARE_OF_TOKENS * vectors <= tokens <= vectors:
        cause = f"this is not the encoder's tokenizer: it has {tokens:,} tokens, and the encoder has {vectors:,}"
        raise InputError(folder / TOKENIZER, cause)
