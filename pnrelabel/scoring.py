"""Score users' own pairs with an encoder, outside any run."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from pnrelabel.ingest.sheets.pairs import read_pairs
from pnrelabel.inputs import Where
from pnrelabel.models.screen.decision import probability
from pnrelabel.workers.settings import Settings


def probabilities(settings: Settings, source: str, pairs: Where | Iterable[tuple[str, str]]) -> Iterator[float]:
    if isinstance(pairs, str | os.PathLike):
        path = Path(pairs)
        if path.is_file():  # a bad row is reported before any output; a pipe can be read only once
            sum(1 for _ in read_pairs(path))
        pairs = read_pairs(path)
    return _stream(settings, source, iter(pairs))


def _stream(settings: Settings, source: str, pairs: Iterator[tuple[str, str]]) -> Iterator[float]:
    from pnrelabel.workers.jobs.neural import open_scorer  # needs torch

    scorer = open_scorer(settings, source)
    chunks = iter(lambda: list(islice(pairs, scorer.chunk_pairs)), [])
    with closing(scorer.stream(chunks)) as stream:
        for logits in stream:
            yield from probability(logits).tolist()
