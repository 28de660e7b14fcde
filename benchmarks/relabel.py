"""Time the whole `relabel` command against the paper's way, on the same labels and the same weights.

python -m benchmarks.relabel desc2020.xml.gz corpus/ --model FOLDER [--concepts FILE] [--out labels.tsv]

The paper's way reads every PN pair of the paper's candidates in float32, in batches of 8 padded to 512 tokens. It is
timed on a sample, and is charged nothing for CO or for finding its pairs. Ours starts from loaded files alone.
"""

import argparse
import json
from pathlib import Path

from benchmarks.baselines import papers_way, timed
from benchmarks.processes import new_store, print_row, watch
from pnrelabel import Client
from pnrelabel.db.corpus import articles
from pnrelabel.models.encoder.device import pick_device
from tests import servers

ONCE_PER_ARTICLE = ("match",)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mesh", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", type=Path, required=True, metavar="FOLDER", help="an exported model")
    parser.add_argument("--concepts", type=Path, metavar="FILE")
    parser.add_argument("--sample", type=int, default=128, help="pairs to time the paper's way on")
    parser.add_argument("--out", type=Path, metavar="FILE", help="also export our labels, to measure them")
    arguments = parser.parse_args()
    with new_store() as settings, Client(**settings) as client:
        client.ingest("mesh", arguments.mesh)
        client.ingest("medline", arguments.corpus)
        command = [*servers.COMMAND, "relabel", "--model", arguments.model, "--json"]
        printed, seconds, _ = watch(settings, command + ["--concepts", arguments.concepts] * bool(arguments.concepts))
        ours = json.loads(printed)
        stages = {stage["kind"]: stage["seconds"] for stage in client.job(ours["run"]).progress()}
        if arguments.out:
            client.export(arguments.out)
        theirs = client.relabel(concepts=arguments.concepts, weak_only=True, recipe="paper").result()["labels"]
        with client._store.begin() as db:
            sample = articles.load(db, articles.any_pmids(db, arguments.sample)).articles
        way = papers_way(arguments.model, pick_device(client.settings.device))
    rate, _ = timed(way, [("A concept", article.text) for article in sample])  # padding makes every pair cost the same
    pairs = theirs["candidates"] - theirs["weak"]
    print_row({"by": "the paper's way", "pairs": pairs, "pairs_per_second": rate, "seconds": pairs / rate})
    once = sum(stages.get(kind, 0) for kind in ONCE_PER_ARTICLE)
    row = {"by": "pnrelabel", **ours["labels"], "seconds": seconds, "of_which_once_per_article": once}
    print_row(row | {"times_the_papers_way": pairs / rate / seconds, "stages": stages})


if __name__ == "__main__":
    main()
