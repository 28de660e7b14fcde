"""Tokenised texts in batches on a device: laid end to end, or padded."""

from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from pnrelabel.models.encoder.tokens import Text, Tokeniser, Tokens

Progress = Callable[[float], None]
TOKENISED_AT_ONCE = 4096


@dataclass(frozen=True)
class Spans:
    """Which rows belong to which text. The host has the lengths, so that it never waits for the device."""

    lengths: list[int]
    bounds: torch.Tensor  # int32: where each text starts, and where the last one ends

    @classmethod
    def of(cls, lengths: list[int], device: torch.device) -> "Spans":
        return cls(lengths, _upload(np.cumsum([0, *lengths], dtype=np.int32), device))


def pack(texts: Sequence[Tokens], device: torch.device) -> tuple[dict[str, torch.Tensor], Spans]:
    """The inputs of BERT's embeddings, as one long row."""
    lengths = [text.shape[1] for text in texts]
    positions = np.arange(sum(lengths)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    grid = _upload(np.vstack([np.hstack(texts), positions])[:, None], device)
    return dict(zip(("input_ids", "token_type_ids", "position_ids"), grid, strict=True)), Spans.of(lengths, device)


def pad(texts: Sequence[Tokens], config: Any, device: torch.device) -> dict[str, torch.Tensor]:
    """The inputs of a transformers model, a row for each text."""
    grid = np.zeros((3, len(texts), max(text.shape[1] for text in texts)), np.int64)
    grid[0] = config.pad_token_id or 0
    for row, text in enumerate(texts):
        grid[:2, row, : text.shape[1]] = text
        grid[2, row, : text.shape[1]] = 1
    inputs = dict(zip(("input_ids", "token_type_ids", "attention_mask"), _upload(grid, device), strict=True))
    if getattr(config, "type_vocab_size", 1) < 2:
        del inputs["token_type_ids"]
    return inputs


def _upload(array: NDArray[Any], device: torch.device) -> torch.Tensor:
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


@dataclass
class Batcher:
    """Runs a model on texts, those of similar length together. Out of GPU memory, it halves the budget for good."""

    tokenise: Tokeniser
    forward: Callable[[Sequence[Tokens]], torch.Tensor]
    device: torch.device
    width: int  # of the row that `forward` gives for a text
    token_budget: int | None = None
    tokens: int = 0  # read so far

    def rows(self, texts: Sequence[Text], progress: Progress | None = None) -> NDArray[np.float32]:
        """One for each text, in the order given."""
        chunks = [texts[start : start + TOKENISED_AT_ONCE] for start in range(0, len(texts), TOKENISED_AT_ONCE)]
        parts = self.stream(chunks, (lambda done: progress(done / len(texts))) if progress else None)
        return np.concatenate([np.empty((0, self.width), np.float32), *parts])

    def stream(
        self, chunks: Iterable[Sequence[Text]], count: Progress | None = None
    ) -> Generator[NDArray[np.float32], None, None]:
        """The rows of each chunk. Meanwhile another thread takes the next one from `chunks` and tokenises it."""
        tokenised, before = map(self.tokenise, chunks), 0
        with ThreadPoolExecutor(1, "tokeniser") as thread:
            coming = thread.submit(next, tokenised, None)
            while (texts := coming.result()) is not None:
                coming = thread.submit(next, tokenised, None)
                yield self._run(texts, count, before)
                before += len(texts)

    @torch.inference_mode()
    def _run(self, texts: Sequence[Tokens], count: Progress | None, before: int) -> NDArray[np.float32]:
        """The rows stay on the device until the last batch is under way, so that it is never idle between two."""
        lengths = np.array([text.shape[1] for text in texts], np.int64)
        order = np.argsort(-lengths, kind="stable")
        rows = torch.empty((len(texts), self.width), dtype=torch.float32, device=self.device)
        done = 0
        while done < len(texts):
            longest = int(lengths[order[done]])
            size = max(1, (self.token_budget or default_token_budget(self.device)) // longest)
            batch = [texts[i] for i in order[done : done + size]]
            try:
                rows[done : done + len(batch)] = self.forward(batch)
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                self.token_budget = len(batch) // 2 * longest
                continue
            done += len(batch)
            if count:
                count(before + done)
        self.tokens += int(lengths.sum())
        return rows.cpu().numpy()[np.argsort(order)]


def default_token_budget(device: torch.device) -> int:
    """A CPU is fastest while a batch stays in its cache, a GPU when the batch is large."""
    return 65536 if device.type == "cuda" else 1024
