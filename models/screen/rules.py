"""The rules that stand beside a model: which labels it may add to, and which articles are another label's."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.candidates import Candidates
from pnrelabel.models.label import Label
from pnrelabel.models.mesh.vocabulary import Vocabulary
from pnrelabel.models.screen.named_only import named_only
from pnrelabel.models.screen.twins import twins


class Rules:
    """They come with the screen, so under the paper's recipe the model adds to every label, and none has twins."""

    def __init__(self, *, has_model: bool, vocabulary: Vocabulary | None) -> None:
        """Without a screen there is no rule that reads the vocabulary, and none is given."""
        self._has_model, self._vocabulary = has_model, vocabulary
        self._twins_by_host: dict[str, dict[str, list[str]]] = {}

    def is_relabelled(self, label: Label) -> bool:
        return self._has_model and not (self._vocabulary and named_only(label, self._vocabulary))

    def twins(self, label: Label) -> Sequence[str]:
        if label.gold or not self._vocabulary:
            return ()
        if (host := label.hosts[0]) not in self._twins_by_host:
            self._twins_by_host[host] = twins(self._vocabulary.descriptors[host])
        return self._twins_by_host[host].get(label.ui, ())

    def in_doubt(self, label: Label, candidates: Candidates) -> NDArray[np.bool_]:
        """The model is not asked where CO has given the label, or has said that the article is a twin's."""
        return ~candidates.co(label.ui, *self.twins(label))
