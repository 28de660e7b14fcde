"""Rebuild the model that comes with the package, from NLM's files, in a store of its own.

python -m scripts.build_starter desc2026.xml baseline/
"""

import argparse
import hashlib
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from pnrelabel import Client
from pnrelabel.db.corpus import articles, history, vocabularies
from pnrelabel.db.sql import mapping
from pnrelabel.models.candidates import Scope
from pnrelabel.models.card import CARD_FILE, Card
from pnrelabel.models.leads import text_pass
from pnrelabel.models.saved import starter
from pnrelabel.models.saved.formats import read_card
from pnrelabel.models.screen.trees import Trees
from scripts.text_pass import fit_text_pass

TEXT_PASS_ARTICLES = 100_000
MOST_BYTES = 12_000_000
CREDITS = (
    "Learnt from MeSH {mesh_year} and {articles:,} MEDLINE citations, courtesy of the U.S. National Library of "
    "Medicine, which does not endorse this product. The headings are the work of NLM's indexers and of its automatic "
    "indexer. The tokenizer and the first values of the word pieces are from {embedder} (Apache License 2.0). "
    "The model holds no text of any citation."
)


def build(mesh: Path, medline: list[Path], out: Path) -> None:
    with TemporaryDirectory() as home, Client(home=home, database_url=None, broker_url=None) as client:
        client.ingest("mesh", mesh)
        client.ingest("medline", medline)
        built = Path(home, "built")
        client.export_model(client.train(changes={"screen.encoder": "never"}).result()["model"], built)
        card = read_card(built)
        _text_pass(client, card).save(built / text_pass.FILE)
        card.credits = CREDITS.format(**card.dataset, embedder=card.recipe.screen.embedder)
        # Runs go on from earlier labels only while this stays the same, so it must follow the weights.
        weights = [path.read_bytes() for path in sorted(built.iterdir()) if path.name != CARD_FILE]
        card.fingerprint = hashlib.sha256(b"".join(weights)).hexdigest()
        card.save(built)
        if (size := sum(path.stat().st_size for path in built.iterdir())) > MOST_BYTES:
            raise SystemExit(f"the model has {size:,} bytes, and the limit is {MOST_BYTES:,}")
        shutil.copytree(built, out, dirs_exist_ok=True)
    print(f"Wrote {out}: {size:,} bytes")


def _text_pass(client: Client, card: Card) -> Trees:
    with client._store.begin() as db:
        vocabulary = vocabularies.load(db, vocabularies.choose(db).id)
        pmids = articles.sample(db, articles.Selected(0, history.last_part(db), Scope(gold=True)), TEXT_PASS_ARTICLES)
        loaded = {article.pmid: article for article in articles.load(db, pmids).articles}
        years = mapping(db, f"SELECT pmid, coalesce({articles.YEAR_INDEXED}, 9999) FROM articles a")
    return fit_text_pass(vocabulary, [loaded[pmid] for pmid in pmids], years, card)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mesh", type=Path, help="MeSH's descriptor file")
    parser.add_argument("medline", type=Path, nargs="+", help="files or folders of citations")
    parser.add_argument("--out", type=Path, default=starter.FOLDER, help="by default, the package's own folder")
    build(**vars(parser.parse_args()))
