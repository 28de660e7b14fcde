"""A trained encoder's logits for pairs of a label and an article, as fast as the device gives them."""

from collections.abc import Callable, Generator, Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from pnrelabel.models.device import Precision, half_dtype
from pnrelabel.models.encoder import Encoder

Pairs = Sequence[tuple[str, str]]


class Scorer:
    def __init__(
        self,
        source: str | Path,
        device: torch.device,
        max_tokens: int,
        *,
        precision: Precision = "auto",
        token_budget: int | None = None,
    ) -> None:
        self._encoder = Encoder(source, device, max_tokens)
        self._token_budget = token_budget
        self.precision = str(half_dtype(device) or torch.float32).removeprefix("torch.")
        self.tokens = 0

    def logits(self, pairs: Pairs, progress: Callable[[float], None] | None = None) -> NDArray[np.float32]:
        self.tokens += sum(map(len, self._encoder.tokenise(pairs)))
        return self._encoder.logits(pairs, self._token_budget, progress)[:, 0]

    def stream(self, chunks: Iterable[Pairs]) -> Generator[NDArray[np.float32], None, None]:
        for chunk in chunks:
            yield self.logits(chunk)
