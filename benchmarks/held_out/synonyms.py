"""Strip concepts to their names in MeSH, and give the synonyms back in a sheet."""

import csv
from dataclasses import replace

from benchmarks.held_out.world import Scores, published
from pnrelabel.models.mesh.vocabulary import Term

METHODS = {"term matching": {"weak_only": True}, "the model": {}}
MOST_TERMS = 200


def synonyms(label):
    terms = (term.text for term in label.concept.terms if not term.permuted and term.text != label.concept.name)
    return [text for text in terms if not set("[]*") & set(text)][:MOST_TERMS]


def simulate(world):
    labels = [label for label in world.labels if synonyms(label)]
    print(f"{len(labels)} labels with {sum(len(synonyms(label)) for label in labels):,} synonyms")

    def measure(client, state):
        for name, method in METHODS.items():
            client.relabel(concepts=[label.ui for label in labels], **method)
            given = published(client)
            print(f"{state}, {name}: {Scores.of(*((given[x.ui] & x.judged, x.gold) for x in labels))}", flush=True)

    with world.store() as client:
        measure(client, "all terms in MeSH")
    stripped = world.demoted_mesh(lambda label: replace(label.concept, terms=(Term(label.concept.name),)))
    with world.store(stripped) as client:
        measure(client, "the name alone")
        with (sheet := client.settings.home / "synonyms.csv").open("w") as file:
            rows = ([label.ui, "", "|".join(synonyms(label))] for label in labels)
            csv.writer(file).writerows([["concept", "descriptor", "terms"], *rows])
        client.ingest("concepts", sheet)
        measure(client, "synonyms from a sheet")
