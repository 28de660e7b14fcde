"""What each part of the default recipe adds, on the calibration labels of the store's default model.

python -m benchmarks.ablation
"""

import re

import numpy as np

from pnrelabel.client import Client
from pnrelabel.db.computed import datasets, trained
from pnrelabel.models.quality import measures
from pnrelabel.models.quality.calibration import HeldOut
from pnrelabel.models.screen.fitting import Table
from pnrelabel.models.screen.screen import Screen

SECOND_PASS = "chance|likely_|pull_|usual_"
# A signal is in a group if the pattern finds its name.
GROUPS = {
    "the learnt vectors": "cosine|over_host|over_rivals|apart|to_host|wins_by|views_agree|follows_host|nearest",
    "the terms' words": "^(mean_)?(term|own|name)_(words|stems|roots|in_|repeats)|^nam(ed|ing)_",
    "the article's other headings": "heading|views_agree",
    "the host's other concepts": "rival|wins_by|share_of_hits",
    "the statistics of the host's sample": None,
}
KINDS = "minor", "sibling", "dominant"


def kind_of(pairs):
    return "dominant" if pairs.gold.mean() > 0.5 else "sibling" if pairs.label.siblings else "minor"


def main():
    with Client() as client, client._store.begin() as db:
        model = trained.model(db)
        dataset_id, recipe = datasets.find(db, model.card.dataset["fingerprint"]).id, model.card.recipe
        training = Table.of(datasets.pairs(db, dataset_id, "training"), recipe.dataset)
        held_out = [pairs for pairs in datasets.pairs(db, dataset_id, "calibration") if len(pairs.pmids)]
        screen = Screen.load(client._store.folder(model.folder))
    signals = {name: np.concatenate([pairs.signals[name] for pairs in held_out]) for name in training.signals}
    answers, threshold = HeldOut.of(held_out, recipe.dataset), model.card.threshold(recipe.decision)
    kinds = np.array(list(map(kind_of, held_out)))

    def show(name, chances):
        counts = answers.counts(chances, threshold)
        scores = [measures.micro(counts[kinds == kind])[2] for kind in KINDS]
        print(f"| {name} |", " | ".join(f"{x:.3f}" for x in scores), "|", flush=True)

    def is_statistic(name):
        return all(np.ptp(pairs.signals[name]) == 0 for pairs in held_out)

    print(f"{len(held_out)} labels, {len(answers.gold):,} pairs, threshold {threshold}")
    print(f"| micro-F1 | {' | '.join(KINDS)} |\n|---|---|---|---|")
    show("CO", signals["hit"])
    show("the first pass", screen.first.probabilities(signals))
    first = [name for name in signals if not re.search(SECOND_PASS, name)]
    for group, pattern in GROUPS.items():
        kept = [name for name in first if not (re.search(pattern, name) if pattern else is_statistic(name))]
        without = training._replace(signals={name: training.signals[name] for name in kept})
        show(f"... without {group}", without.first_pass(recipe.dataset.seed).probabilities(signals))
    show("both passes", both := screen.second.probabilities(signals))
    show("... with one set of trees for every share", training.first_pass(recipe.dataset.seed).probabilities(signals))
    show("... keeping every hit of CO", np.maximum(both, signals["hit"]))
    print(model.card.encoder_note)


if __name__ == "__main__":
    main()
