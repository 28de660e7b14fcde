"""Load a model and its tokenizer, and nothing that could run code."""

import os
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoTokenizer

from pnrelabel.models.errors import PnrelabelError


def load_pretrained(kind: Any, source: str | Path, **options: Any) -> tuple[Any, Any, bool]:
    """The tokenizer, the model in float32, and whether some of its weights are new.

    Weights in torch's own format go through its restricted reader, which builds tensors and nothing else.
    """
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")  # or such a file sends a request to the hub
    try:
        tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        model, loading = kind.from_pretrained(
            source,
            dtype=torch.float32,
            trust_remote_code=False,
            weights_only=True,
            attn_implementation=None,  # a config could name a kernel to fetch
            output_loading_info=True,
            **options,
        )
    except (OSError, ValueError, UnpicklingError, SafetensorError) as error:
        raise PnrelabelError(f"cannot load the model {source}: {error}") from None
    # Without a tokenizer's files, transformers makes one to which every word is unknown.
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise PnrelabelError(f"cannot load the model {source}: its tokenizer (tokenizer.json or vocab.txt) is missing")
    return tokenizer, model, bool(loading["missing_keys"] or loading["mismatched_keys"])
