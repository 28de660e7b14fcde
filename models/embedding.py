"""Sentence vectors. An article's is made once, and serves every label and every MeSH year."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

from pnrelabel.models.device import Precision, default_token_budget, half_dtype, length_batches
from pnrelabel.models.errors import loading_model

CHARACTERS_PER_TOKEN = 12  # generous: it only spares the tokenizer the rest of a long abstract


class Embedder:
    def __init__(
        self, source: str | Path, device: torch.device, max_tokens: int, *, precision: Precision = "auto"
    ) -> None:
        self._device = device
        self._max_tokens = max_tokens
        with loading_model(source):
            self._tokenizer = AutoTokenizer.from_pretrained(source)
            model = AutoModel.from_pretrained(source, dtype=half_dtype(self._device) or torch.float32)
        self._model = model.to(self._device).eval()
        self.width: int = model.config.hidden_size

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> NDArray[np.float16]:
        """One vector of length 1 for the start of each text: the mean of its tokens' states."""
        vectors = np.empty((len(texts), self.width), np.float16)
        if not texts:
            return vectors
        starts = [text[: self._max_tokens * CHARACTERS_PER_TOKEN] for text in texts]
        tokens = self._tokenizer(starts, truncation=True, max_length=self._max_tokens)["input_ids"]
        for rows in length_batches([len(ids) for ids in tokens], default_token_budget(self._device)):
            lengths = np.array([len(tokens[row]) for row in rows])
            filled = np.arange(lengths.max()) < lengths[:, None]
            ids = np.full(filled.shape, self._tokenizer.pad_token_id or 0, np.int64)
            ids[filled] = np.concatenate([tokens[row] for row in rows])
            mask = torch.from_numpy(filled).to(self._device)
            states = self._model(torch.from_numpy(ids).to(self._device), attention_mask=mask.long()).last_hidden_state
            summed = (states.float() * mask[..., None]).sum(dim=1)
            vectors[rows] = torch.nn.functional.normalize(summed, dim=1).cpu().numpy()
        return vectors
