"""Texts to token ids. A label or an article is tokenised once, however many pairs it is in."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers.pre_tokenizers import BertPreTokenizer

Text = str | tuple[str, str]
Tokens = NDArray[np.int32]  # of one text: a row of ids, and a row of segment numbers
CHARACTERS_PER_TOKEN = 7  # abstracts have about 5; a text with more is tokenised again in full


class Tokeniser:
    """Gives what the transformers tokenizer gives with truncation, except that "[SEP]" in a text is text."""

    def __init__(self, tokenizer: Any, max_tokens: int) -> None:
        self._backend = backend = tokenizer.backend_tokenizer
        self._max_tokens = max_tokens
        backend.no_padding()
        backend.no_truncation()
        backend.encode_special_tokens = True
        probe = backend.encode("a", "b")
        backend.enable_truncation(max_tokens)
        # The parts of a pair: runs of special tokens, and the side (0 or 1) and the segment of each text.
        self._template = [
            (side, _tokens(probe)[:, list(places)])
            for side, places in groupby(range(len(probe)), probe.sequence_ids.__getitem__)
        ]
        self._room = max_tokens - probe.sequence_ids.count(None)
        self._splits_at_spaces = isinstance(backend.pre_tokenizer, BertPreTokenizer)

    def __call__(self, texts: Sequence[Text]) -> list[Tokens]:
        alone = self._starts((text for text in texts if isinstance(text, str)), special=True)
        sides = self._starts((side for text in texts if not isinstance(text, str) for side in text), special=False)
        ids = {text: np.array(encoding.ids, np.int32) for text, encoding in sides.items()}
        return [
            _tokens(alone[text]) if isinstance(text, str) else self._pair(text, ids[text[0]], ids[text[1]])
            for text in texts
        ]

    def _starts(self, texts: Iterable[str], special: bool) -> dict[str, Any]:
        """The first max_tokens of each distinct text."""
        starts = {text: self._start(text) for text in dict.fromkeys(texts)}
        encode = self._backend.encode_batch_fast
        found = dict(zip(starts, encode(list(starts.values()), add_special_tokens=special), strict=True))
        short = [text for text, start in starts.items() if start != text and len(found[text]) < self._max_tokens]
        return found | dict(zip(short, encode(short, add_special_tokens=special), strict=True))

    def _start(self, text: str) -> str:
        space = text.find(" ", self._max_tokens * CHARACTERS_PER_TOKEN)
        return text[:space] if self._splits_at_spaces and space > 0 else text

    def _pair(self, pair: tuple[str, str], first: NDArray[np.int32], second: NDArray[np.int32]) -> Tokens:
        room, shorter = self._room, min(len(first), len(second))
        if shorter >= room:  # the odd token goes to the longer text, and their starts do not tell which that is
            return _tokens(self._backend.encode(*pair))
        kept = min(shorter, room // 2)
        sides = (first[: room - kept], second[:kept]) if len(first) > shorter else (first[:kept], second[: room - kept])
        tokens = np.empty((2, self._max_tokens - room + len(sides[0]) + len(sides[1])), np.int32)
        end = 0
        for side, part in self._template:
            ids, segments = part if side is None else (sides[side], part[1, 0])
            start, end = end, end + len(ids)
            tokens[0, start:end], tokens[1, start:end] = ids, segments
        return tokens


def _tokens(encoding: Any) -> Tokens:
    return np.array([encoding.ids, encoding.type_ids], np.int32)
