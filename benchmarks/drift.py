"""How far the labels of a year's reruns are from those of one fresh run on the same citations.

python -m benchmarks.drift desc2020.xml.gz corpus/
"""

import argparse
import csv
import random
from pathlib import Path
from tempfile import TemporaryDirectory

from pnrelabel import Client
from pnrelabel.ingest.citations.citation import Citation
from pnrelabel.ingest.citations.formats import read_medline
from tests.citation_files import pubmed_xml

# Of the corpus, in a year. The first is about MEDLINE's growth.
NEW, REVISED = 0.04, 0.02
METHODS = {"--weak-only": {"weak_only": True}, "the starter": {"model": "starter"}}


def year_of_files(corpus, updates, seed):
    """The first file, and then the updates. An article to be revised first comes with half of its headings."""
    records = (record for path in sorted(corpus.iterdir()) for record in read_medline(path))
    citations = list({c.pmid: c for c in records if isinstance(c, Citation) and not c.deleted}.values())
    random.Random(seed).shuffle(citations)
    new, changing = round(NEW * len(citations)), round((NEW + REVISED) * len(citations))
    drafts = [c._replace(headings=c.headings[::2]) for c in citations[new:changing]]
    return [drafts + citations[changing:], *(citations[n:changing:updates] for n in range(updates))]


def labels(client, job, folder):
    client.export(folder / "labels.tsv", run=job.id)
    with (folder / "labels.tsv").open() as file:
        return {(row["concept_ui"], row["pmid"]) for row in csv.DictReader(file, delimiter="\t")}


def main(mesh, corpus, updates, seed):
    with TemporaryDirectory() as home, Client(home=home, database_url=None, broker_url=None) as client:
        folder, last, pairs = Path(home), {}, dict.fromkeys(METHODS, 0)
        client.ingest("mesh", mesh)
        for number, citations in enumerate(year_of_files(corpus, updates, seed)):
            (path := folder / f"pubmed26n{number + 1:04}.xml").write_text(pubmed_xml(citations))
            client.ingest("medline", path)
            for name, method in METHODS.items():
                last[name] = client.relabel(**method)
                pairs[name] += last[name].result()["labels"]["candidates"] if number else 0
        for name, method in METHODS.items():
            job = client.relabel(fresh=True, **method)
            rerun, fresh = labels(client, last[name], folder), labels(client, job, folder)
            differing, work = len(rerun ^ fresh), pairs[name] / job.result()["labels"]["candidates"]
            print(f"{name}: {differing:,} of {len(fresh):,} labels differ ({differing / len(fresh):.2%}).", end=" ")
            print(f"The {updates} reruns looked at {work:.2f} times the pairs of the fresh run.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mesh", type=Path)
    parser.add_argument("corpus", type=Path, help="a folder of PubMed XML")
    parser.add_argument("--updates", type=int, default=12)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
