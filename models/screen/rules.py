"""The rules that stand beside a model: which labels it may add to, and which articles are another label's."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.candidates import Candidates
from pnrelabel.models.label import Label
from pnrelabel.models.mesh.vocabulary import Vocabulary
from pnrelabel.models.screen.named_only import named_only
from pnrelabel.models.screen.twins import twins
from pnrelabel.models.text.words import Memo


class Rules:
    """They come with the screen, so under the paper's recipe the model adds to every label, and none has twins."""

    def __init__(self, vocabulary: Vocabulary, *, has_model: bool, has_screen: bool) -> None:
        self._vocabulary, self._has_model, self._has_screen = vocabulary, has_model, has_screen
        self._twins_by_host = Memo[str, dict[str, list[str]]](lambda ui: twins(vocabulary.descriptors[ui]))

    def is_relabelled(self, label: Label) -> bool:
        return self._has_model and not (self._has_screen and named_only(label, self._vocabulary))

    def twins(self, label: Label) -> Sequence[str]:
        if label.gold or not self._has_screen:
            return ()
        return self._twins_by_host[label.hosts[0]].get(label.ui, ())

    def in_doubt(self, label: Label, candidates: Candidates) -> NDArray[np.bool_]:
        """The model is not asked where CO has given the label, or has said that the article is a twin's."""
        return ~candidates.co(label.ui, *self.twins(label))
