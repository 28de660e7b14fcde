"""Settings of the interpreter and of NumPy that suit an item, and are put back after it for the caller's sake."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


@contextmanager
def rare_collections() -> Iterator[None]:
    """Items make millions of objects with no cycles, and each full collection walks the whole vocabulary."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000, 20, 100)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The matrices are small, and the other cores have items of their own."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
