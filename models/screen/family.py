"""A host with all its concepts. They are judged together, since an article is seldom about several of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.label import Kin
from pnrelabel.models.screen.bags import Reader
from pnrelabel.models.screen.postings import Floats
from pnrelabel.models.screen.terms import Terms


@dataclass(frozen=True, slots=True, eq=False)
class Family:
    """What the screen knows of them before it sees an article."""

    members: list[str]  # concept UIs
    host_concept: str
    hidden: NDArray[np.uint32]  # the hosts and the gold: with both masked, a stand-in looks like a real concept
    descendants: NDArray[np.uint32]
    terms: list[Terms]
    vectors: Floats  # of the members
    host_vector: Floats

    @classmethod
    def of(cls, kin: Kin, reader: Reader) -> Self:
        host = reader.vocabulary.descriptors[kin.hosts[0]].preferred
        edited = {kin.edited.ui: kin.edited} if kin.edited else {}
        concepts = [edited.get(ui) or reader.vocabulary.concepts[ui] for ui in kin.concepts]
        vectors = reader.vectors.of_concepts([*concepts, host])
        return cls(
            list(kin.concepts),
            host.ui,
            reader.heading_keys({*kin.hosts, *kin.hidden}),
            reader.heading_keys(reader.vocabulary.family(kin.hosts)),
            [Terms(concept, host) for concept in concepts],
            vectors[:-1],
            vectors[-1],
        )
