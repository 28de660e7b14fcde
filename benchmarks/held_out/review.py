"""A reviewer who always agrees with NLM answers `review --unsure` in rounds."""

import csv
from statistics import mean

from benchmarks.held_out.world import Scores, published
from pnrelabel import NotFoundError

ROUNDS, SIZE = 5, 10
METHOD = {"changes": {"decision.without_host": False}}


def simulate(world):
    """On the large labels whose candidates are all new enough to have an answer."""
    with_host = {x.ui: world.with_heading[x.host] - world.unindexed for x in world.labels}
    labels = [x for x in world.labels if x.is_large and with_host[x.ui] <= x.judged]
    uis, decided = [label.ui for label in labels], {label.ui: set() for label in labels}
    with world.store() as client:
        client.relabel(concepts=uis, **METHOD)
        before = published(client)
        for _ in range(ROUNDS):
            decide(client, labels, decided)
        unlearnt = published(client)
        client.relabel(concepts=uis, **METHOD)
        after = published(client)
        estimates = {ui: found["recall"] for ui in uis if (found := client.review(ui)["completeness"])}

    def mean_f1(some, given, left_out=lambda label: set()):
        return mean(Scores.of((given[x.ui] & x.judged - left_out(x), x.gold - left_out(x))).f1 for x in some)

    for kind, some in {"all": labels, "not dominant": [x for x in labels if not x.dominates]}.items():
        print(f"{kind}, {len(some)} labels: mean F1 {mean_f1(some, before):.3f} at first,", end=" ")
        print(f"{mean_f1(some, unlearnt):.3f} with {ROUNDS * SIZE} decisions, {mean_f1(some, after):.3f} with learning")
        unseen = [mean_f1(some, given, lambda label: decided[label.ui]) for given in (before, after)]
        print("  on the pairs that nobody saw: {:.3f} without learning, {:.3f} with it".format(*unseen))
        errors = [estimates[x.ui] - Scores.of((after[x.ui], x.gold)).recall for x in some if x.ui in estimates]
        close = sum(abs(error) <= 0.1 for error in errors)
        print(f"  recall is estimated for {len(errors)}, and within 0.1 for {close}; mean error {mean(errors):+.3f}")


def decide(client, labels, decided):
    """One round. An article that has only a descendant of the host has no answer, and is rejected."""
    sheet, rows = client.settings.home / "sheet.csv", [("concept_ui", "pmid", "decision")]
    for label in labels:
        sheet.unlink(missing_ok=True)
        try:
            client.review_sheet(label.ui, sheet, size=SIZE, unsure=True)
        except NotFoundError:  # a concept that gets CO only has run out of hits
            continue
        with sheet.open(encoding="utf-8-sig") as file:
            pmids = [int(row["pmid"]) for row in csv.DictReader(file)]
        decided[label.ui].update(pmids)
        rows += [(label.ui, pmid, "accept" if pmid in label.gold else "reject") for pmid in pmids]
    with sheet.open("w") as file:
        csv.writer(file).writerows(rows)
    client.review_load(sheet)
