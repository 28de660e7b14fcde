"""Score users' own pairs with an encoder, outside any run."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from pnrelabel.db.computed import trained
from pnrelabel.ingest.sheets.pairs import read_pairs
from pnrelabel.models.card import CARD_FILE
from pnrelabel.models.saved.checking import checked_card
from pnrelabel.models.screen.decision import probability
from pnrelabel.running.inputs import Where
from pnrelabel.running.session import Session
from pnrelabel.workers.settings import Settings


def probabilities(session: Session, model: str | None, pairs: Where | Iterable[tuple[str, str]]) -> Iterator[float]:
    if model is None or not ("/" in model or Path(model).is_dir()):
        with session.store.begin() as db:
            model = str(session.store.folder(trained.model(db, model).folder))
    elif Path(model, CARD_FILE).exists():
        checked_card(Path(model))
    if isinstance(pairs, str | os.PathLike):
        path = Path(pairs)
        if path.is_file():  # a bad row is reported before any output; a pipe can be read only once
            sum(1 for _ in read_pairs(path))
        pairs = read_pairs(path)
    return _stream(session.settings, model, iter(pairs))


def _stream(settings: Settings, source: str, pairs: Iterator[tuple[str, str]]) -> Iterator[float]:
    from pnrelabel.workers.shared.neural import open_scorer  # needs torch

    scorer = open_scorer(settings, source)
    chunks = iter(lambda: list(islice(pairs, scorer.chunk_pairs)), [])
    with closing(scorer.stream(chunks)) as stream:
        for logits in stream:
            yield from probability(logits).tolist()
