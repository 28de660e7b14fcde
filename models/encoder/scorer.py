"""A trained encoder's logits for pairs of a label and an article, as fast as the device gives them."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from pnrelabel.models.encoder import packed
from pnrelabel.models.encoder.batches import Batcher, Progress
from pnrelabel.models.encoder.device import Precision, float_dtype
from pnrelabel.models.encoder.encoder import Encoder
from pnrelabel.models.errors import PnrelabelError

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
        encoder = Encoder(source, device, max_tokens)
        if encoder.has_new_weights:
            raise PnrelabelError(f"{source} has no trained head with one output, so its scores would be random")
        bert = packed.for_inference(encoder.model, encoder.tokenise, precision)
        forward = bert.logits if bert else encoder.forward
        self._batcher = Batcher(encoder.tokenise, forward, device, 1, token_budget)
        # For `stream`. A GPU waits between two chunks, and on a CPU a chunk is how often there is progress to report.
        self.chunk_pairs = 4096 if device.type == "cuda" else 512
        self.precision = str(bert.dtype if bert else float_dtype(device)).removeprefix("torch.")

    @property
    def tokens(self) -> int:
        """How many have been read so far."""
        return self._batcher.tokens

    def logits(self, pairs: Pairs, progress: Progress | None = None) -> NDArray[np.float32]:
        """One for each pair, in the order given."""
        return self._batcher.rows(pairs, progress)[:, 0]

    def stream(self, chunks: Iterable[Pairs]) -> Generator[NDArray[np.float32], None, None]:
        """The logits of each chunk. Another thread iterates over `chunks`, one chunk ahead, until this is closed."""
        with closing(self._batcher.stream(chunks)) as parts:
            yield from (rows[:, 0] for rows in parts)
