"""Where the neural models run, in what precision, and in which batches."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
import torch

from pnrelabel.models.errors import UsageError

Precision = Literal["auto", "int8", "float"]


def pick_device(name: str = "auto") -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name.startswith("cuda") and not torch.cuda.is_available():
        raise UsageError(f"PNRELABEL_DEVICE is {name}, but torch sees no CUDA device")
    return torch.device(name)


def gpu_memory() -> tuple[int, int] | None:
    """Bytes used and in all. None unless this process uses CUDA already, since asking would claim memory."""
    if not torch.cuda.is_initialized():
        return None
    free, total = torch.cuda.mem_get_info()
    return total - free, total


def half_dtype(device: torch.device) -> torch.dtype | None:
    """The 16-bit type that the device computes natively, if there is one."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return None


def autocast(device: torch.device) -> torch.autocast:
    dtype = half_dtype(device)
    return torch.autocast(device.type, dtype, enabled=dtype is not None)


def default_token_budget(device: torch.device) -> int:
    """A CPU is fastest while a batch stays in its cache, a GPU when the batch is large."""
    return 32768 if device.type == "cuda" else 2048


def length_batches(lengths: Sequence[int], token_budget: int) -> Iterator[list[int]]:
    """Indexes in batches of similar length, longest first, whose padded size fits the budget."""
    order: list[int] = np.argsort(-np.asarray(lengths, dtype=np.int64), kind="stable").tolist()
    start = 0
    while start < len(order):
        size = max(1, token_budget // max(1, lengths[order[start]]))
        yield order[start : start + size]
        start += size
