"""Replace a heading by its host in the older half of its articles, and back-fill it."""

from dataclasses import replace

from benchmarks.held_out.world import Scores, published

UNEVEN = 0.25  # how far from a half the older part may be, since many articles share a year


def first_year(world, label):
    """The year that halves its articles best. None if none comes near."""
    years = [world.citations[pmid].year or 0 for pmid in label.gold]
    distances = {year: abs(sum(other < year for other in years) / len(years) - 0.5) for year in sorted(set(years))}
    best = min(distances, key=distances.get)
    return best if distances[best] <= UNEVEN else None


def simulate(world):
    years = {label.ui: year for label in world.labels if (year := first_year(world, label))}
    labels = [label for label in world.labels if label.ui in years]

    def is_older(label, citation):
        return (citation.year or 0) < years.get(label.ui, 9999)

    indexed = world.citations.keys() - world.unindexed
    older = {x.ui: {p for p in world.since(x.descriptor, indexed) if is_older(x, world.citations[p])} for x in labels}
    print(f"{len(labels)} labels, {sum(len(x.gold & older[x.ui]) for x in labels):,} gold pairs in the older half")

    def measure(client, name):
        given = published(client)
        for kind, some in {"all": labels, "not dominant": [x for x in labels if not x.dominates]}.items():
            pairs = [(given[x.ui] & older[x.ui], x.gold & older[x.ui], x.judged) for x in some]
            print(f"{name}, {kind}: with the host {Scores.of(*((a & judged, b) for a, b, judged in pairs))};", end=" ")
            print(f"every indexed article {Scores.of(*((a, b) for a, b, _ in pairs))}", flush=True)

    with world.store() as client:
        client.relabel(concepts=list(years))
        measure(client, "zero-shot")

    def introduced(label):
        previous = (world.vocabulary.descriptors[label.host].name,)
        concepts = (replace(label.concept, preferred=True),)
        return replace(label.descriptor, concepts=concepts, established=years[label.ui], previous_indexing=previous)

    kept = [replace(d, concepts=tuple(c for c in d.concepts if c.ui not in years)) for d in world.demoted_mesh()]
    with world.store([*kept, *map(introduced, labels)], world.corpus(is_older)) as client:
        client.backfill([label.descriptor.ui for label in labels])
        measure(client, "back-fill")
