"""The probability of one label's pairs before the encoder has read them: within its host, and from the text alone."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.candidates import Target
from pnrelabel.models.leads.lead import Lead
from pnrelabel.models.screen.decision import Reals, trusted, with_hits_lifted

Flags = NDArray[np.bool_]


def within_host(screened: Reals, hit: Flags, is_usual: Flags) -> Reals:
    """`is_usual` marks the kind of pair that the screen has learnt from. Any other must be a hit."""
    return np.where(is_usual, with_hits_lifted(screened, hit), hit * trusted(screened))


def from_text(target: Target, leads: Mapping[int, Lead], pmids: Sequence[int], hit: Flags) -> Reals:
    """Whoever has typed a term expects its articles, so those hits are lifted as within the host."""
    scores = np.array([(pmid in leads and leads[pmid].score) or 0 for pmid in pmids], np.float32)
    return with_hits_lifted(scores, hit & (scores > 0)) if target.definition else scores
