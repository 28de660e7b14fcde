"""Play random histories for a while, each in a new store.

python -m tests.histories --minutes 30
"""

import argparse
import itertools
import logging
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.histories.player import play

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--minutes", type=float, default=30)
parser.add_argument("--first-seed", type=int, default=2)
parser.add_argument("--moves", type=int, default=80)
arguments = parser.parse_args()

logging.disable(logging.WARNING)
end, seen = time.monotonic() + 60 * arguments.minutes, Counter()
for seed in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count(arguments.first_seed)):
    with TemporaryDirectory() as folder:
        settings = {"home": Path(folder, "home"), "database_url": None, "broker_url": None, "processes": 1}
        seen += play(settings, Path(folder), seed, arguments.moves) + Counter(histories=1)
print(", ".join(f"{count:,} {name}" for name, count in seen.most_common()))
