"""What each part of the default recipe adds, on the calibration labels of the store's newest model.

python -m benchmarks.ablation
"""

import numpy as np
import torch
from sklearn.metrics import average_precision_score

from pnrelabel.client import Client
from pnrelabel.db.computed import datasets, trained
from pnrelabel.db.corpus import articles
from pnrelabel.models.encoder.encoder import Encoder
from pnrelabel.models.quality import measures
from pnrelabel.models.screen import signals
from pnrelabel.models.screen.classifier import Classifier
from pnrelabel.models.screen.decision import Decider, probability

THRESHOLD = 0.35
SEEDS = range(3)
# A signal is in a group if its name has one of these.
GROUPS = {
    "the term's and the host's words in the text": "term_words term_stems term_roots in_title own_stem_count host_in",
    "likeness to CO's hits and to likely articles": "_like_ typical cohesion",
    "the article's other headings": "heading has_host",
    "the embedding": "name_ nearest_heading vector_",
    "the label's statistics": "hit_rate hits_ likely_rate mean_",
}
ALSO = {"own_stems": "the term's and the host's words in the text", "hits": "the label's statistics"}


def stacked(dataset):
    return np.concatenate([p.signals for p in dataset]), np.concatenate([p.missed for p in dataset])


def main():
    with Client() as client, client._store.begin() as db:
        model = trained.model(db)
        dataset_id = datasets.find(db, model.card.dataset["fingerprint"]).id
        training, held_out = (
            [p for p in datasets.pairs(db, dataset_id, role) if p.candidates] for role in ("training", "calibration")
        )
        pmids = np.concatenate([p.pmids for p in held_out])
        texts = {article.pmid: article.text for article in articles.load(db, set(pmids.tolist())).articles}
        folder = client._store.folder(model.folder)
    table, missed = stacked(held_out)
    owners = np.repeat(np.arange(len(held_out)), [len(p.pmids) for p in held_out])
    co = np.array([(p.co_hits, p.co_wrong, p.missed.sum()) for p in held_out])

    def show(name, *runs):
        def figures(probabilities):
            right, wrong, _ = measures.count(owners, missed, probabilities > THRESHOLD, len(co)).T
            result = measures.measure(co + np.column_stack([right, wrong, -right]))
            return average_precision_score(missed, probabilities), result["micro_f1"], result["macro_f1"]

        print(f"| {name} |", " | ".join(f"{x:.3f}" for x in np.mean(list(map(figures, runs)), axis=0)), "|", flush=True)

    def screens(dataset, columns=slice(None)):
        rows, targets = stacked(dataset)
        return [
            probability(Classifier.fit(rows[:, columns], targets, seed).logits(table[:, columns])) for seed in SEEDS
        ]

    print(f"{len(held_out)} labels, {len(missed):,} PN pairs, {missed.sum():,} misses")
    print("| | average precision | miF1 | maF1 |\n|---|---|---|---|")
    show("CO", np.zeros(len(missed)))
    show("CO and the screen", *screens(training))
    for group, marks in GROUPS.items():
        kept = [not (ALSO.get(name) == group or any(m in name for m in marks.split())) for name in signals.NAMES]
        show(f"... without {group}", *screens(training, kept))
    show("... trained only on labels with 10 misses or more", *screens([p for p in training if p.missed.sum() >= 10]))

    recipe, decider = model.card.recipe, Decider.load(folder)
    read = np.flatnonzero(decider.passes(screened := decider.screened(table), recipe.screen.cut))
    pairs = [(held_out[owners[row]].label.text(recipe.train.label_text), texts[pmids[row]]) for row in read]
    logits = Encoder(folder, torch.device("cpu"), recipe.train.max_tokens).logits(pairs)[:, 0]
    joined, probabilities = np.column_stack([logits, screened[read]]), probability(screened)
    show("CO and the model's own screen", probabilities)
    for fold in range(5):  # the model's own joiner has seen these labels
        inside = owners[read] % 5 == fold
        joiner = Classifier.fit(joined[~inside], missed[read[~inside]])
        probabilities[read[inside]] = probability(joiner.logits(joined[inside]))
    show(f"... joined with the encoder, which reads {len(read) / len(missed):.0%} of the pairs", probabilities)


if __name__ == "__main__":
    main()
