"""What answers on some of one label's articles say about the others.

A lesson is a Bayesian logistic regression on what the screen got wrong. It adds to the screen's logit, so with few
answers it changes little.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack

from pnrelabel.models.screen.decision import Reals, logit, probability
from pnrelabel.models.screen.likeness import Rows
from pnrelabel.models.screen.profile import Sample

Flags = NDArray[np.bool_]
SUREST = 0.002  # the screen is never further than this from doubt, or no answer could correct it
# Prior deviations of the weights. Words and headings each make a row of length 1, and so does the vector.
OF_KEYS, OF_VECTOR = 1.8, 3.3
OF_BIAS, OF_HIT, OF_LOGIT, OF_OUTSIDE, OF_NEWER = 1.6, 0.9, 0.35, 1.0, 0.7


class Described(NamedTuple):
    """Articles, as a lesson sees them."""

    content: csr_array
    usual: Reals  # the mean content of the host's sample, from which theirs is measured
    traits: Reals
    logits: Reals

    @classmethod
    def of(cls, rows: Rows, sample: Sample, chances: Reals, hit: Flags, outside: Flags, newer: Flags) -> Self:
        """`outside` marks articles without the host, and `newer` those that NLM could give the heading itself."""
        keys, vectors = rows.tables()
        usual = np.concatenate([sample.total.keys[:-1] * OF_KEYS, sample.total.vector * OF_VECTOR]) / len(sample.pmids)
        content = hstack([keys * OF_KEYS, csr_array(vectors * OF_VECTOR)], format="csr")
        logits = logit(np.clip(chances, SUREST, 1 - SUREST))
        traits = np.ones(len(hit)) * OF_BIAS, hit * OF_HIT, logits * OF_LOGIT, outside * OF_OUTSIDE, newer * OF_NEWER
        return cls(content, usual, np.column_stack(traits), logits)


class Lesson(NamedTuple):
    of_content: Reals
    of_traits: Reals
    left_out: Reals  # for each article that taught it, the shift that the others would have given it

    @classmethod
    def learn(cls, taught: Described, answers: Flags, is_example: Flags, surplus: Reals) -> Self:
        """An example was picked for being right, so it shows what to look for, and not how often the screen is wrong.

        `surplus` is the log of how much likelier an article was to be included if it is right than if it is wrong.
        """
        traits, to_usual = taught.traits * ~is_example[:, None], taught.content @ taught.usual
        kernel = (taught.content @ taught.content.T).toarray() + traits @ traits.T
        kernel += taught.usual @ taught.usual - to_usual - to_usual[:, None]
        shifts = _likeliest_shifts(kernel, taught.logits + surplus, answers)
        chances = probability(taught.logits + surplus + shifts)
        errors, noise = answers - chances, 1 / np.maximum(chances * (1 - chances), 1e-6)
        doubts = 1 / np.linalg.inv(kernel + np.diag(noise)).diagonal() - noise
        return cls(errors @ taught.content - errors.sum() * taught.usual, errors @ traits, shifts - doubts * errors)

    def shifts(self, articles: Described) -> Reals:
        """What to add to their logits."""
        by_content = articles.content @ self.of_content - articles.usual @ self.of_content
        return np.asarray(by_content + articles.traits @ self.of_traits)


def _likeliest_shifts(kernel: Reals, logits: Reals, answers: Flags) -> Reals:
    values, vectors = np.linalg.eigh(kernel)
    root = vectors * np.sqrt(np.maximum(values, 0))

    def loss(weights: Reals) -> tuple[float, Reals]:
        shifted = logits + root @ weights
        wrong = np.logaddexp(0, np.where(answers, -shifted, shifted)).sum()
        return wrong + weights @ weights / 2, (probability(shifted) - answers) @ root + weights

    best = minimize(loss, np.zeros(len(logits)), jac=True, method="L-BFGS-B", options={"ftol": 1e-14, "gtol": 1e-7})
    return np.asarray(root @ best.x)
