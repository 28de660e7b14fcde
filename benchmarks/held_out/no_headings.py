"""Label the fifth of the articles that has lost its headings, and that the model has not learnt from."""

from benchmarks.held_out.world import Scores, published


def simulate(world):
    judged = {label.ui: world.since(label.descriptor, world.unindexed) for label in world.labels}
    gold = {label.ui: judged[label.ui] & world.with_heading[label.descriptor.ui] for label in world.labels}
    print(f"{len(judged)} labels, {len(world.unindexed):,} articles, {sum(map(len, gold.values())):,} gold pairs")
    with world.store() as client:
        for name, method in {"term matching": {"weak_only": True}, "the text pass": {}}.items():
            client.relabel(concepts=list(judged), **method)
            given = published(client)
            print(f"{name}: {Scores.of(*((given[ui] & judged[ui], gold[ui]) for ui in judged))}")
