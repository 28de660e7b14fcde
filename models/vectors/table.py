"""The learnt table, which gives a vector to any article and to any concept. Using it needs no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.article import Article
from pnrelabel.models.mesh.vocabulary import Concept
from pnrelabel.models.vectors.features import Cutter, Features

Floats = NDArray[np.float32]

FILE = "vectors.npz"
LEVELS = 15  # on each side of zero. More change no label, and make the file larger


@dataclass(frozen=True, eq=False)
class Vectors:
    features: Features
    rows: Floats  # one for each feature
    from_headings: Floats  # takes the sum of an article's headings to a vector that predicts its other headings
    heading_counts: Mapping[str, int]  # the descriptors that it has learnt from
    articles: int  # that it has learnt from

    def of_articles(self, articles: Sequence[Article]) -> Floats:
        return unit(self.features.of_articles(articles) @ self.rows)

    def of_concepts(self, concepts: Sequence[Concept]) -> Floats:
        return unit(self.features.of_concepts(concepts) @ self.rows)

    def save(self, folder: Path) -> None:
        steps = np.maximum(np.abs(self.rows).max(axis=1), 1e-9) / LEVELS
        np.savez_compressed(
            folder / FILE,
            tokenizer=np.frombuffer(self.features.cutter.tokenizer_json.encode(), np.uint8),
            keys=self.features.keys,
            rarities=self.features.rarities,
            levels=np.round(self.rows / steps[:, None]).astype(np.int8),
            steps=steps,
            from_headings=self.from_headings,
            headings=np.array(list(self.heading_counts), str),
            heading_counts=np.array(list(self.heading_counts.values()), np.int32),
            articles=self.articles,
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        with np.load(folder / FILE, allow_pickle=False) as saved:
            features = Features(Cutter(saved["tokenizer"].tobytes().decode()), saved["keys"], saved["rarities"])
            counts = dict(zip(saved["headings"].tolist(), saved["heading_counts"].tolist(), strict=True))
            rows = saved["levels"] * saved["steps"][:, None]
            return cls(features, rows, saved["from_headings"], counts, int(saved["articles"]))


def learnt_headings(folder: Path) -> list[str]:
    """The descriptors that a saved table has learnt from."""
    with np.load(folder / FILE, allow_pickle=False) as saved:
        return sorted(saved["headings"].tolist())


def heading_rarity(counts: NDArray[np.number], articles: int) -> Floats:
    """A heading's weight in the sum of an article's headings."""
    return np.asarray(np.log((articles + 1) / (counts + 1)), np.float32)


def unit(vectors: Floats) -> Floats:
    """Each row at length 1. A row of zeros stays as it is."""
    return np.asarray(vectors / (np.sqrt(np.vecdot(vectors, vectors))[..., None] + 1e-9), np.float32)
