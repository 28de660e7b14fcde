"""Learn the table: each heading, and each concept that is mentioned, must rank its own articles above the others."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize, softplus

BATCH = 512
LEARNING_RATE = 8e-3
SCALE = 36.0  # of a cosine. A high one makes the loss attend to the articles that are hardest to tell apart
DROPPED = 0.2  # of a text's features, at each step
HEADINGS_SHOWN = 0.6  # of an article's headings, from which the others are predicted
MENTIONS_WEIGHT = 0.5
NEVER = -1e4


class Ragged(NamedTuple):
    """A sparse table whose rows can be drawn on any device."""

    starts: Tensor  # of each row, and then their end
    columns: Tensor
    values: Tensor

    def to(self, device: torch.device) -> "Ragged":
        return Ragged(*(part.to(device) for part in self))

    def take(self, rows: Tensor) -> "Cells":
        starts, sizes = self.starts[rows], self.starts[rows + 1] - self.starts[rows]
        owners = torch.repeat_interleave(sizes)
        places = torch.arange(len(owners), device=rows.device) + (starts - sizes.cumsum(0) + sizes)[owners]
        return Cells(owners, self.columns[places].long(), self.values[places], len(rows))


class Cells(NamedTuple):
    """Some rows of a sparse table, in their order."""

    rows: Tensor
    columns: Tensor
    values: Tensor
    size: int

    def only(self, kept: Tensor) -> "Cells":
        return Cells(self.rows[kept], self.columns[kept], self.values[kept], self.size)

    def then(self, other: "Cells") -> "Cells":
        joined = zip(self[:3], (other.rows + self.size, other.columns, other.values), strict=True)
        rows, columns, values = map(torch.cat, joined)
        return Cells(rows, columns, values, self.size + other.size)

    def times(self, table: Tensor) -> Tensor:
        starts = torch.searchsorted(self.rows, torch.arange(self.size, device=table.device))
        return embedding_bag(self.columns, table, starts, mode="sum", per_sample_weights=self.values)


class Examples(NamedTuple):
    articles: Ragged  # their features
    concepts: Ragged  # their features
    headings: Ragged  # for each article, the concepts of its headings. A value is how much that concept counts
    mentions: Ragged  # likewise
    rarities: Tensor  # of each concept as a heading


def starting_rows(pieces: Tensor, rows: int, width: int) -> Tensor:
    """A transformer's vectors of word pieces, along their main axes. Words and pairs start from zero."""
    centred = pieces.float() - pieces.float().mean(dim=0)
    reduced = centred @ torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -width:]
    start = torch.zeros(rows, reduced.shape[1])
    start[: len(pieces)] = reduced / reduced.norm(dim=1).mean()
    return start


def learn(
    start: Tensor, examples: Examples, epochs: int, seed: int, device: torch.device, progress: Callable[[float], None]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The table's rows, and the map from an article's headings."""
    torch.manual_seed(seed)
    examples = Examples._make(part.to(device) for part in examples)
    table = start.to(device, copy=True).requires_grad_()
    from_headings = torch.eye(table.shape[1], device=device, requires_grad=True)
    count = len(examples.articles.starts) - 1
    batches = [rows for _ in range(epochs) for rows in torch.randperm(count).tensor_split(-(-count // BATCH))]
    optimizer = torch.optim.Adam([table, from_headings], fused=True)
    for step, rows in enumerate(batches):
        progress(share := (step + 0.5) / len(batches))
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(share / 0.15, (1 - share) / 0.85)
        optimizer.zero_grad()
        _loss(table, from_headings, examples, rows.to(device)).backward()
        optimizer.step()
    return table.detach().cpu().numpy(), from_headings.detach().cpu().numpy()


def _loss(table: Tensor, from_headings: Tensor, examples: Examples, rows: Tensor) -> Tensor:
    headings, heading_concepts = _renumbered(examples.headings.take(rows))
    mentions, mentioned = _renumbered(examples.mentions.take(rows))
    features = examples.articles.take(rows).then(examples.concepts.take(torch.cat([heading_concepts, mentioned])))
    vectors = normalize(features.only(torch.rand_like(features.values) > DROPPED).times(table))
    articles, of_headings, of_mentions = vectors.split([len(rows), len(heading_concepts), len(mentioned)])

    is_shown = torch.rand_like(headings.values) < HEADINGS_SHOWN
    shown = headings._replace(values=examples.rarities[heading_concepts][headings.columns]).only(is_shown)
    by_headings = normalize(normalize(shown.times(of_headings)) @ from_headings)
    return (
        _ranking_loss(articles @ of_headings.T, headings, headings)
        + _ranking_loss(by_headings @ of_headings.T, headings.only(~is_shown), headings)
        + _ranking_loss(articles @ of_mentions.T, mentions, mentions) * MENTIONS_WEIGHT
    )


def _renumbered(cells: Cells) -> tuple[Cells, Tensor]:
    """With only the columns that are in use, and which those were."""
    used, columns = cells.columns.unique(return_inverse=True)
    return cells._replace(columns=columns), used


def _ranking_loss(cosines: Tensor, wanted: Cells, not_wrong: Cells) -> Tensor:
    """How far each wanted article falls short of the best wrong ones for its concept."""
    scores = SCALE * cosines
    wrong = scores.index_put((not_wrong.rows, not_wrong.columns), scores.new_tensor(NEVER)).logsumexp(dim=0)
    losses = softplus(wrong[wanted.columns] - scores[wanted.rows, wanted.columns])
    return losses @ wanted.values / (wanted.values.sum() + 1e-9)
