"""Simulate review, back-fill, articles without headings and synonyms, on descriptors that the model has never seen.

python -m benchmarks.held_out desc2020.xml.gz corpus/ --work held-out/
"""

import argparse
from pathlib import Path

from benchmarks.held_out import backfill, no_headings, review, synonyms
from benchmarks.held_out.world import World

SIMULATIONS = {"review": review, "backfill": backfill, "no-headings": no_headings, "synonyms": synonyms}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mesh", type=Path)
    parser.add_argument("corpus", type=Path, help="a folder of PubMed XML")
    parser.add_argument("--work", type=Path, required=True, help="keeps the model, which takes minutes to train")
    parser.add_argument("--only", choices=SIMULATIONS, action="append")
    given = parser.parse_args()
    world = World(given.mesh, given.corpus, given.work)
    for name in given.only or SIMULATIONS:
        print(f"\n{name}", flush=True)
        SIMULATIONS[name].simulate(world)
