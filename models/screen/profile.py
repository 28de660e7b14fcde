"""What a sample of its host's articles says about a label. It holds for the vocabulary and the screen that made it."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from safetensors import numpy as safetensors

from pnrelabel.models.screen.likeness import Spaces, Total
from pnrelabel.models.screen.postings import Floats, Integers
from pnrelabel.models.screen.signals import Columns

HOST = "host "


class Sample(NamedTuple):
    """This part is the same for all the members of a family."""

    pmids: Integers  # sorted
    spaces: Spaces
    total: Total
    statistics: Columns

    def is_same(self, other: "Sample") -> bool:
        """Pools that were opened on different days have different samples."""
        return np.array_equal(self.pmids, other.pmids) and np.array_equal(self.total.keys, other.total.keys)


class Likely(NamedTuple):
    """The sample, with each article weighted by the probability that the first pass gives it."""

    chances: Floats  # for each of its articles, and then 0 for any other
    total: Total
    pulls: Floats  # [2, 3]: the mean and the spread of the sample's pulls, in each space
    cohesion: Floats  # one number: the pull that the likely articles have on each other


class Profile(NamedTuple):
    sample: Sample
    likely: Likely
    by_host: Mapping[str, "Profile"] = {}  # of a label with several hosts: within each that the sample has

    def to_bytes(self) -> bytes:
        """These are stored. A change to them needs a new SIGNALS_VERSION, which opens new pools."""
        (pmids, spaces, total, statistics), (chances, likely_total, pulls, cohesion), by_host = self
        table = np.array([statistics[name] for name in sorted(statistics)])
        arrays = pmids, *spaces, *total, table, chances, *likely_total, pulls, cohesion
        named = {f"{number:02}": np.ascontiguousarray(x) for number, x in enumerate(arrays)}  # it ignores strides
        named |= {HOST + ui: np.frombuffer(profile.to_bytes(), np.uint8) for ui, profile in by_host.items()}
        return safetensors.save(named | {"names": np.frombuffer(" ".join(sorted(statistics)).encode(), np.uint8)})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        named = safetensors.load(data)
        inner = {name.removeprefix(HOST): named.pop(name) for name in sorted(named) if name.startswith(HOST)}
        arrays = (x for _, x in sorted(named.items()))
        pmids, keys, rarities, centre, *total, table, chances, by_key, vector, pulls, cohesion, names = arrays
        statistics = dict(zip(names.tobytes().decode().split(), table, strict=True))
        sample = Sample(pmids, Spaces(keys, rarities, centre), Total(*total), statistics)
        by_host = {ui: cls.from_bytes(x.tobytes()) for ui, x in inner.items()}
        return cls(sample, Likely(chances, Total(by_key, vector), pulls, cohesion), by_host)
