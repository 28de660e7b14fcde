"""Time `suggest`, and measure how best to read a single paragraph. The store must have NLM's MeSH.

python -m benchmarks.suggest CITATIONS...
"""

import sys
import time
from pathlib import Path
from statistics import median, quantiles

from pnrelabel import Client
from pnrelabel.db.corpus.vocabularies import choose
from pnrelabel.ingest.citations.citation import Citation
from pnrelabel.ingest.citations.formats import read_medline
from pnrelabel.ingest.texts import title_and_abstract
from pnrelabel.models.article import Article

TEXTS = 500


def timed(call):
    start, cpu = time.perf_counter(), time.process_time()
    call()
    return time.perf_counter() - start, time.process_time() - cpu


def speed(client, texts):
    client.status()
    print("first answer: {:.1f} s, {:.1f} CPU s".format(*timed(lambda: client.suggest(texts[0]))))
    each = [timed(lambda text=text: client.suggest(text)) for text in texts]
    for name, seconds in zip(("elapsed", "CPU"), zip(*each, strict=True), strict=True):
        print(f"one text, {name}: median {median(seconds) * 1e3:.1f} ms, 95% {quantiles(seconds, n=20)[-1] * 1e3:.1f}")
    print(f"in a batch: {timed(lambda: client.suggest(texts))[1] / len(texts) * 1e3:.1f} CPU ms for each")


def splitting(client, citations):
    """Against the labels that the same citations get with their real titles."""
    from pnrelabel.suggesting.kit import load_kit

    kit = load_kit(client._session, None, client._store.transact(choose))
    threshold = kit.model.card.text_threshold(kit.model.card.recipe.decision)

    def labels(split):
        articles = [Article(number, *split(citation)) for number, citation in enumerate(citations)]
        return {lead[:2] for lead in kit.leads(articles) if lead.score > threshold}

    real = labels(lambda c: (c.title, c.abstract))
    for name, text in (("title and abstract", lambda c: f"{c.title} {c.abstract}"), ("abstract", lambda c: c.abstract)):
        for rule, split in (("no title", lambda whole: ("", whole)), ("first sentence", title_and_abstract)):
            found = labels(lambda c, text=text, split=split: split(text(c)))
            right = len(found & real)
            shares = right / len(found), right / len(real), 2 * right / (len(found) + len(real))
            print(f"{name}, {rule}:", "precision {:.2f}, recall {:.2f}, F1 {:.2f}".format(*shares))


def main():
    records = (record for path in sys.argv[1:] for record in read_medline(Path(path)))
    citations = [c for c in records if isinstance(c, Citation) and c.title and c.abstract][:TEXTS]
    with Client() as client:
        speed(client, [f"{c.title}\n{c.abstract}" for c in citations])
        splitting(client, citations)


if __name__ == "__main__":
    main()
