"""Train the relabeler on a dataset's pairs, and calibrate it on labels that training never saw."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits

from pnrelabel.models.card import SeedSummary
from pnrelabel.models.dataset.pairs import Indexes, LabelPairs, split, undersample
from pnrelabel.models.encoder.encoder import Encoder
from pnrelabel.models.encoder.scorer import Scorer
from pnrelabel.models.encoder.training import Examples, Watcher, fine_tune
from pnrelabel.models.errors import PnrelabelError
from pnrelabel.models.quality import measures
from pnrelabel.models.recipe import Recipe
from pnrelabel.models.screen.classifier import Classifier
from pnrelabel.models.screen.decision import THRESHOLDS, Decider

Texts = Callable[[Collection[int]], Mapping[int, str]]  # PMIDs -> the text of each
Chosen = Sequence[tuple[LabelPairs, Indexes]]
ROUNDING_PAIRS = 256
BETAS = {"precise": 0.5, "balanced": 1.0, "recall": 2.0}


@dataclass(frozen=True)
class Learner:
    encoder: Encoder
    recipe: Recipe
    texts: Texts

    def train(self, dataset: Sequence[LabelPairs], seed: int, watcher: Watcher) -> tuple[Decider, SeedSummary]:
        tuning, rng = self.recipe.train, np.random.default_rng(seed)
        if not any(pairs.missed.any() for pairs in dataset):
            raise PnrelabelError("CO misses nothing on the training labels, so there is nothing to learn; load more")
        decider = Decider(_fit_screen(dataset, seed) if self.recipe.screen.enabled else None)
        training, validation = (
            self._examples(
                [(p, undersample(rows, p.missed, tuning, rng)) for p, rows in self._part(dataset, decider, n)]
            )
            for n in range(2)
        )
        kept = np.sort(rng.permutation(len(validation.texts))[: tuning.max_validation])
        validation = Examples([validation.texts[i] for i in kept], validation.targets[kept])
        positives = int(training.targets.sum())
        if not (0 < positives < len(training.texts) and validation.texts):
            raise PnrelabelError(
                f"too few pairs to train on ({positives} false negatives among {len(training.texts)}, and "
                f"{len(validation.texts)} to validate); load more articles, or use a trained model or --weak-only"
            )
        weight = (len(training.texts) - positives) / positives

        def loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
            return binary_cross_entropy_with_logits(logits, targets, pos_weight=logits.new_tensor(weight))

        history = fine_tune(self.encoder, training, validation, loss, tuning, seed, watcher)
        sizes = {"seed": seed, "pairs": len(training.texts), "false_negatives": positives}
        return decider, cast(SeedSummary, {**sizes, **asdict(history), "validation": self._measure(validation)})

    def test(self, dataset: Sequence[LabelPairs], decider: Decider) -> dict[str, float]:
        """On pairs of the training labels that no step saw. This is not a zero-shot figure."""
        return self._measure(self._examples(self._part(dataset, decider, 2)))

    def calibrate(
        self, dataset: Sequence[LabelPairs], decider: Decider, progress: Callable[[float], None]
    ) -> tuple[Decider, dict[str, dict[str, float]]]:
        chosen = [(pairs, np.flatnonzero(self._passes(pairs, decider))) for pairs in dataset]
        examples = self._examples(chosen)
        missed = examples.targets.numpy()[:, 0]
        if not missed.any():
            raise PnrelabelError(
                "the calibration labels have no false negative to choose a threshold with; "
                "load more articles or raise dataset.calibration_share"
            )
        logits = self.encoder.logits(examples.texts, progress=progress)[:, 0]
        screened = decider.screened(_signals(chosen))
        if decider.screen:
            decider = Decider(decider.screen, Classifier.fit(np.column_stack([logits, screened]), missed))
        labels = np.repeat(np.arange(len(chosen)), [len(rows) for _, rows in chosen])
        co = np.array([(pairs.co_hits, pairs.co_wrong, pairs.missed.sum()) for pairs in dataset])
        probabilities = decider.probabilities(logits, screened)
        return decider, choose_thresholds(co, labels, missed, probabilities, self.recipe.train.threshold_tolerance)

    def rounding_error(self, dataset: Sequence[LabelPairs], decider: Decider, rounded: Scorer) -> float:
        """The mean change in probability when `rounded` reads a sample of the pairs in the encoder's place."""
        read = [(pairs, row) for pairs in dataset for row in np.flatnonzero(self._passes(pairs, decider))]
        chosen = [(pairs, np.array([row])) for pairs, row in read[:: -(-len(read) // ROUNDING_PAIRS)]]
        texts, screened = self._pairs(chosen), decider.screened(_signals(chosen))
        both = self.encoder.logits(texts)[:, 0], rounded.logits(texts)
        exact, near = (decider.probabilities(logits, screened) for logits in both)
        return float(np.abs(exact - near).mean())

    def _passes(self, pairs: LabelPairs, decider: Decider) -> NDArray[np.bool_]:
        return decider.passes(decider.screened(pairs.signals), self.recipe.screen.cut)

    def _part(self, dataset: Iterable[LabelPairs], decider: Decider, number: int) -> Chosen:
        parts = ((pairs, split(pairs, self.recipe.train, self.recipe.dataset.seed)[number]) for pairs in dataset)
        return [(pairs, rows[self._passes(pairs, decider)[rows]]) for pairs, rows in parts]

    def _examples(self, chosen: Chosen) -> Examples:
        missed = np.concatenate([pairs.missed[rows] for pairs, rows in chosen])
        return Examples(self._pairs(chosen), torch.from_numpy(missed)[:, None])

    def _pairs(self, chosen: Chosen) -> list[tuple[str, str]]:
        texts = self.texts({pmid for pairs, rows in chosen for pmid in pairs.pmids[rows].tolist()})
        inputs: list[tuple[str, str]] = []
        for pairs, rows in chosen:
            label = pairs.label.text(self.recipe.train.label_text)
            inputs += [(label, texts.get(pmid, "")) for pmid in pairs.pmids[rows].tolist()]
        return inputs

    def _measure(self, examples: Examples) -> dict[str, float]:
        """The encoder alone at 0.5, with the false negatives as the positive class."""
        predicted = self.encoder.logits(examples.texts)[:, 0] >= 0
        gold = examples.targets.numpy()[:, 0]
        scores = measures.micro(measures.count(np.zeros(len(gold), dtype=np.intp), gold, predicted, 1))
        return dict(zip(("precision", "recall", "f1"), scores.tolist(), strict=True))


def choose_thresholds(
    co: measures.Counts, labels: Indexes, missed: NDArray[np.bool_], probabilities: NDArray[np.float64], slack: float
) -> dict[str, dict[str, float]]:
    """For each average and preset, the highest threshold whose F is within `slack` of the best."""
    added = (measures.count(labels, missed, probabilities > threshold, len(co)).T for threshold in THRESHOLDS)
    sweep = [co + np.column_stack([right, wrong, -right]) for right, wrong, _ in added]

    def choose(scores: list[float]) -> float:
        return max(t for t, score in zip(THRESHOLDS, scores, strict=True) if score >= max(scores) - slack)

    return {
        name: {preset: choose([average(counts, beta)[2] for counts in sweep]) for preset, beta in BETAS.items()}
        for name, average in (("micro", measures.micro), ("macro", measures.macro))
    }


def _signals(chosen: Chosen) -> NDArray[np.float32]:
    return np.concatenate([pairs.signals[rows] for pairs, rows in chosen])


def _fit_screen(dataset: Sequence[LabelPairs], seed: int) -> Classifier:
    signals = np.concatenate([pairs.signals for pairs in dataset])
    return Classifier.fit(signals, np.concatenate([pairs.missed for pairs in dataset]), seed)
