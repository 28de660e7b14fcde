"""A MeSH and a corpus in which some leaf descriptors have become concepts of their parents, and a model of those."""

import csv
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pnrelabel import Client
from pnrelabel.ingest.citations.citation import Citation
from pnrelabel.ingest.citations.formats import read_medline
from pnrelabel.ingest.mesh import read_mesh
from pnrelabel.models.candidates import can_stand_in
from pnrelabel.models.dataset.selection import seed_for
from pnrelabel.models.mesh.vocabulary import Descriptor, Vocabulary
from pnrelabel.models.saved import starter
from pnrelabel.models.screen.named_only import CHECK_TAGS
from tests.builders import mesh_file
from tests.citation_files import pubmed_xml

LEAST_GOLD = 10
DOMINANT_SHARE = 0.15  # most leaves with so many articles dominate their host, and few real concepts do


class HeldOut(NamedTuple):
    descriptor: Descriptor
    host: str
    gold: set[int]  # the indexed articles that have its heading
    judged: set[int]  # those that have it or its host, and are no older than it

    @property
    def ui(self):
        return self.descriptor.preferred.ui

    @property
    def concept(self):
        """With the terms of all the descriptor's concepts, since its heading covers them all."""
        others = (term for concept in self.descriptor.concepts if not concept.preferred for term in concept.terms)
        return replace(self.descriptor.preferred, preferred=False, terms=(*self.descriptor.preferred.terms, *others))

    @property
    def is_large(self):
        return len(self.gold) >= 25 and len(self.judged) >= 150

    @property
    def dominates(self):
        return len(self.gold) > len(self.judged) / 2


class World:
    def __init__(self, mesh, corpus, work):
        self.vocabulary, self.work = Vocabulary(read_mesh(mesh)), work
        records = (c for path in sorted(corpus.iterdir()) for c in read_medline(path) if isinstance(c, Citation))
        usable = (c for c in records if c.abstract and c.headings and not c.automated)
        self.citations = {c.pmid: c._replace(year=c.completed.year if c.completed else c.year) for c in usable}
        self.unindexed = {pmid for pmid in self.citations if seed_for(0, str(pmid)) % 5 == 0}  # these lose all headings
        self.with_heading = defaultdict(set)
        for c in self.citations.values():
            for ui in c.headings:
                self.with_heading[ui].add(c.pmid)
        self.labels = self._choose()

    def _choose(self):
        """One for each host. The method's settings were chosen on none of them."""
        tuned, found = {*starter.card().labels["training"], *starter.card().labels["calibration"]}, []
        for ui, descriptor in self.vocabulary.descriptors.items():
            if can_stand_in(self.vocabulary, ui) and ui not in tuned and ui not in CHECK_TAGS:
                host = self.vocabulary.parents(ui)[0]
                judged = self.since(descriptor, self.with_heading[ui] | self.with_heading[host]) - self.unindexed
                if len(gold := judged & self.with_heading[ui]) >= LEAST_GOLD and host not in CHECK_TAGS:
                    found.append(HeldOut(descriptor, host, gold, judged))
        by_host = {}
        for label in sorted(found, key=lambda label: (label.dominates, seed_for(0, label.ui))):
            by_host.setdefault(label.host, label)
        others = sum(not label.dominates for label in by_host.values())
        return list(by_host.values())[: round(others / (1 - DOMINANT_SHARE))]

    def since(self, descriptor, pmids):
        """NLM does not re-index, so a missing heading says nothing of an older article."""
        return {pmid for pmid in pmids if (self.citations[pmid].year or 9999) >= (descriptor.established or 0)}

    def demoted_mesh(self, concept_of=lambda label: label.concept):
        gone, added = {label.descriptor.ui for label in self.labels}, {x.host: (concept_of(x),) for x in self.labels}
        kept = (d for ui, d in self.vocabulary.descriptors.items() if ui not in gone)
        return [replace(d, concepts=d.concepts + added.get(d.ui, ())) for d in kept]

    def corpus(self, is_hidden=lambda label, citation: True):
        """Where a label's heading is hidden, its host takes its place."""
        labels = {label.descriptor.ui: label for label in self.labels}
        for c in self.citations.values():
            shown = {labels[ui].host if ui in labels and is_hidden(labels[ui], c) else ui for ui in c.headings}
            yield c._replace(headings=() if c.pmid in self.unindexed else tuple(sorted(shown)))

    @contextmanager
    def store(self, descriptors=None, citations=None):
        """A new store with the model as its default. The first one trains it, on the demoted MeSH and corpus."""
        model = self.work / "model"
        if not model.exists():
            with self._loaded(None, None) as client:
                client.export_model(client.train(changes={"screen.encoder": "never"}).result()["model"], model)
        with self._loaded(descriptors, citations) as client:
            client.import_model(model)
            yield client

    @contextmanager
    def _loaded(self, descriptors, citations):
        with TemporaryDirectory() as home, Client(home=home, database_url=None, broker_url=None) as client:
            client.ingest("mesh", mesh_file(Path(home, "desc2030.xml"), *descriptors or self.demoted_mesh()))
            (path := Path(home, "corpus.xml")).write_text(pubmed_xml(citations or self.corpus()))
            client.ingest("medline", path)
            yield client


def published(client):
    """Concept -> its articles."""
    client.export(path := client.settings.home / "labels.tsv")
    found = defaultdict(set)
    with path.open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            found[row["concept_ui"]].add(int(row["pmid"]))
    return found


class Scores(NamedTuple):
    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, *given_and_gold):
        """Micro-averaged over pairs of sets."""
        right, given, gold = map(sum, zip(*((len(a & b), len(a), len(b)) for a, b in given_and_gold), strict=True))
        return cls(right / max(given, 1), right / max(gold, 1), 2 * right / max(given + gold, 1))

    def __str__(self):
        return "P {:.3f}, R {:.3f}, F1 {:.3f}".format(*self)
