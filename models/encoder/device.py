"""Where the neural models run, and in what precision."""

import os
from typing import Literal

import torch

from pnrelabel.models.errors import UsageError

Precision = Literal["auto", "int8", "float"]

# torch's CPU library keeps a kernel for each of the last 1,024 shapes, in two caches that it sizes on first use.
# Packed batches rarely repeat a shape, so that is over a gigabyte for nothing.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")


def pick_device(name: str = "auto") -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name.startswith("cuda") and not torch.cuda.is_available():
        raise UsageError(f"PNRELABEL_DEVICE is {name}, but torch sees no CUDA device")
    if name.startswith("cuda:"):
        torch.cuda.set_device(name)  # what its capabilities and its memory are asked of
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


def float_dtype(device: torch.device) -> torch.dtype:
    return half_dtype(device) or torch.float32


def autocast(device: torch.device) -> torch.autocast:
    dtype = half_dtype(device)
    return torch.autocast(device.type, dtype, enabled=dtype is not None)


def keep_freed_memory() -> None:
    """Stop glibc from handing each layer's buffers back to the kernel, which makes the next layer fault them in again.

    It keeps twice the largest block, of up to 32 MB, that it has seen freed (see M_MMAP_THRESHOLD in mallopt(3)).
    """
    torch.empty(31 << 20, dtype=torch.uint8)
