"""Score users' own pairs with an encoder, outside any run."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from pnrelabel.ingest.pairs import read_pairs
from pnrelabel.inputs import Where
from pnrelabel.models.card import CARD_FILE, read_card
from pnrelabel.models.decision import probability
from pnrelabel.workers.settings import Settings

CHUNK_PAIRS = 2048
MAX_TOKENS = 512  # for a model that does not say how it was trained


def probabilities(settings: Settings, source: str, pairs: Where | Iterable[tuple[str, str]]) -> Iterator[float]:
    if isinstance(pairs, str | os.PathLike):
        path = Path(pairs)
        if path.is_file():  # a bad row is reported before any output; a pipe can be read only once
            sum(1 for _ in read_pairs(path))
        pairs = read_pairs(path)
    return _stream(settings, source, iter(pairs))


def _stream(settings: Settings, source: str, pairs: Iterator[tuple[str, str]]) -> Iterator[float]:
    from pnrelabel.workers.jobs.neural import open_scorer  # needs torch

    tokens = read_card(Path(source)).recipe.train.max_tokens if Path(source, CARD_FILE).exists() else MAX_TOKENS
    chunks = iter(lambda: list(islice(pairs, CHUNK_PAIRS)), [])
    with closing(open_scorer(settings, source, tokens).stream(chunks)) as stream:
        for logits in stream:
            yield from probability(logits).tolist()
