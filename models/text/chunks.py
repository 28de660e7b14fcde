"""Turn many texts into numbers at once. A chunk is what stands between two spaces."""

from collections.abc import Sequence

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import compute

from pnrelabel.models.text.words import Memo


def numbers_of(texts: Sequence[str], memo: Memo[str, bytes]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The numbers of all the texts' chunks in one row, and where each text's begin. The last bound is their end.

    `memo` gives a chunk's numbers, packed as 64-bit integers. Arrow finds the distinct chunks, so that Python looks
    each up once and not at every use.
    """
    chunks = compute.ascii_split_whitespace(pyarrow.array(texts, pyarrow.large_string()))
    coded = chunks.flatten().dictionary_encode()
    distinct = pyarrow.array(list(map(memo.__getitem__, coded.dictionary.to_pylist())), pyarrow.large_binary())
    _, ends, data = distinct.take(coded.indices).buffers()
    bounds = np.frombuffer(ends, np.int64)[chunks.offsets.to_numpy()] // 8
    return np.frombuffer(data or b"", np.int64, bounds[-1]), bounds
