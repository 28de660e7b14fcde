"""Where the neural models run, and in what precision."""

import logging
import os
import re
from functools import cache
from pathlib import Path
from typing import Literal

import torch

from pnrelabel.models.errors import UsageError

log = logging.getLogger(__name__)

Precision = Literal["auto", "int8", "float"]
CUDA_ADVICE = (
    "PyPI's torch needs NVIDIA's driver 580 and a card of compute capability 7.5. For older ones, install torch's "
    "CUDA 12.6 build from https://download.pytorch.org/whl/cu126."
)

# torch's CPU library keeps a kernel for each of the last 1,024 shapes, in two caches that it sizes on first use.
# Packed batches rarely repeat a shape, so that is over a gigabyte for nothing.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")


def pick_device(name: str = "auto") -> torch.device:
    if name == "auto":
        return _automatic()
    if name.startswith("cuda") and (problem := cuda_problem(name)):
        raise UsageError(f"PNRELABEL_DEVICE is {name}, but {problem}. {CUDA_ADVICE}")
    if name.startswith("cuda:"):
        torch.cuda.set_device(name)  # what its capabilities are asked of
    return torch.device(name)


@cache
def _automatic() -> torch.device:
    if not has_card():
        return torch.device("cpu")
    if problem := cuda_problem("cuda"):
        log.warning("Models run on the CPU: there is a GPU, but %s. %s", problem, CUDA_ADVICE)
        return torch.device("cpu")
    return torch.device("cuda")


def has_card() -> bool:
    """Usable or not. torch counts cards whose driver is too old for it, but a build without CUDA counts none."""
    return torch.cuda.device_count() > 0 or (torch.version.cuda is None and any(Path("/dev").glob("nvidia[0-9]*")))


def cuda_problem(name: str) -> str | None:
    """Why the card cannot be used. Only work can tell: torch calls a card available that it has no kernels for."""
    try:
        square = torch.ones(8, 8, device=name)
        (square @ square).sum().item()
    except (RuntimeError, AssertionError) as error:  # the second is that of a build without CUDA
        if re.search("out of memory|ALLOC_FAILED|busy", str(error)):
            raise  # this may pass, so it is no reason to give the card up
        cause = str(error).partition("\n")[0]
        return f"torch {torch.__version__} cannot compute on it ({cause})"
    return None


def gpu_memory() -> tuple[int, int] | None:
    """Bytes used and in all. None unless this process uses CUDA already, since asking would claim memory."""
    if not torch.cuda.is_initialized():
        return None
    # Not the current device: each thread has its own, and that of a new one is the first.
    free, total = torch.cuda.mem_get_info(max(range(torch.cuda.device_count()), key=torch.cuda.memory_reserved))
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
