"""Train the encoder on the pairs that it is to read, and have it read those of held-out labels."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits

from pnrelabel.models.article import Article
from pnrelabel.models.card import SeedSummary
from pnrelabel.models.dataset.pairs import LabelPairs, split, undersample
from pnrelabel.models.encoder.encoder import Encoder
from pnrelabel.models.encoder.inputs import input_pair
from pnrelabel.models.encoder.training import Examples, Watcher, fine_tune
from pnrelabel.models.errors import PnrelabelError
from pnrelabel.models.quality import measures
from pnrelabel.models.recipe import Recipe

TRAINING, VALIDATION, TEST = range(3)


@dataclass(frozen=True)
class Learner:
    """Each `dataset` has only the pairs to read: those in doubt or, without a screen, the PN pairs."""

    encoder: Encoder
    recipe: Recipe  # with its budget settled
    articles: Callable[[Collection[int]], Mapping[int, Article]]

    def train(self, dataset: Sequence[LabelPairs], seed: int, watcher: Watcher) -> SeedSummary:
        tuning, rng = self.recipe.train.tuning, np.random.default_rng(seed)
        training, validation = (
            self.examples([undersample(pairs, self.recipe, rng) for pairs in self._part(dataset, part)])
            for part in (TRAINING, VALIDATION)
        )
        kept = np.sort(rng.permutation(len(validation.texts))[: tuning.max_validation])
        validation = Examples([validation.texts[i] for i in kept], validation.targets[kept])
        positives = int(training.targets.sum())
        if not (0 < positives < len(training.texts) and validation.texts):
            raise PnrelabelError(
                f"too few pairs to train on ({positives} positives among {len(training.texts)}, and "
                f"{len(validation.texts)} to validate); load more articles, or use a trained model or --weak-only"
            )
        weight = (len(training.texts) - positives) / positives

        def loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
            return binary_cross_entropy_with_logits(logits, targets, pos_weight=logits.new_tensor(weight))

        history = fine_tune(self.encoder, training, validation, loss, tuning, seed, watcher)
        sizes = {"seed": seed, "pairs": len(training.texts), "false_negatives": positives}
        budget = {"minutes": tuning.minutes, "max_tokens": tuning.max_tokens}
        return cast(SeedSummary, {**sizes, **budget, **asdict(history), "validation": self._measure(validation)})

    def test(self, dataset: Sequence[LabelPairs]) -> dict[str, float]:
        """On pairs of the training labels that no step saw. This is not a zero-shot figure."""
        return self._measure(self.examples(self._part(dataset, TEST)))

    def examples(self, dataset: Sequence[LabelPairs]) -> Examples:
        articles = self.articles({pmid for pairs in dataset for pmid in pairs.pmids.tolist()})
        texts = [
            input_pair(pairs.label, articles.get(pmid) or Article(pmid, ""), self.recipe.train)
            for pairs in dataset
            for pmid in pairs.pmids.tolist()
        ]
        gold: NDArray[np.bool_] = np.concatenate([np.empty(0, bool), *(pairs.gold for pairs in dataset)])
        return Examples(texts, torch.from_numpy(gold)[:, None])

    def _part(self, dataset: Sequence[LabelPairs], part: int) -> list[LabelPairs]:
        return [pairs.take(split(pairs, self.recipe.train, self.recipe.dataset.seed)[part]) for pairs in dataset]

    def _measure(self, examples: Examples) -> dict[str, float]:
        """The encoder alone at 0.5."""
        predicted = self.encoder.logits(examples.texts)[:, 0] >= 0
        gold = examples.targets.numpy()[:, 0]
        scores = measures.micro(measures.count(np.zeros(len(gold), dtype=np.intp), gold, predicted, 1))
        return dict(zip(("precision", "recall", "f1"), scores.tolist(), strict=True))
