"""Sentence vectors. An article's is made once, and serves every label and every MeSH year."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel

from pnrelabel.models.encoder import packed
from pnrelabel.models.encoder.batches import Batcher, pad
from pnrelabel.models.encoder.device import Precision, float_dtype
from pnrelabel.models.encoder.pretrained import load_pretrained
from pnrelabel.models.encoder.tokens import Tokeniser, Tokens


class Embedder:
    def __init__(
        self, source: str | Path, device: torch.device, max_tokens: int, *, precision: Precision = "auto"
    ) -> None:
        tokenizer, model, _ = load_pretrained(AutoModel, source)
        tokenise, model = Tokeniser(tokenizer, max_tokens), model.to(device)
        bert = packed.for_inference(model, tokenise, precision)
        sums = bert.sums if bert else partial(_padded_sums, model.to(float_dtype(device)))
        self.width: int = model.config.hidden_size
        self._batcher = Batcher(tokenise, lambda texts: torch.nn.functional.normalize(sums(texts)), device, self.width)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float16]:
        """One vector of length 1 for the start of each text: the mean of its tokens' states."""
        return self._batcher.rows(texts).astype(np.float16)


def _padded_sums(model: Any, texts: Sequence[Tokens]) -> torch.Tensor:
    inputs = pad(texts, model.config, model.device)
    states: torch.Tensor = model(**inputs).last_hidden_state
    return (states.float() * inputs["attention_mask"][..., None]).sum(dim=1)
