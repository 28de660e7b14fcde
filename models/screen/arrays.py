"""A list of arrays as bytes. Reading them back copies nothing, which an npz file cannot offer."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

ALIGNMENT = 8


def pack(arrays: Sequence[NDArray[Any]]) -> bytes:
    """A line of JSON with each array's shape, type and place, and then their contents."""
    layout, body = [], bytearray()
    for array in arrays:
        layout.append((array.shape, array.dtype.str, len(body)))
        body += array.tobytes()
        body += bytes(-len(body) % ALIGNMENT)
    line = json.dumps(layout, separators=(",", ":")).encode()
    return line + b" " * (-(len(line) + 1) % ALIGNMENT) + b"\n" + body


def unpack(data: bytes) -> list[NDArray[Any]]:
    start = data.index(b"\n") + 1
    return [np.ndarray(shape, dtype, data, start + place) for shape, dtype, place in json.loads(data[:start])]
