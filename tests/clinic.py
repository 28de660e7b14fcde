"""Invented articles in real medical English, which the starter can judge, and a user who works on them."""

import csv
import json
import os
from itertools import count
from typing import NamedTuple

from tests.builders import citation, concept, descriptor, medline_file, mesh_file, write
from tests.labelled import invoke, sql
from tests.nlm_server import NlmServer

EARLY, LATE, OWN = "M9000101", "M9000102", "U000001"
FORMS = concept(EARLY, "Early Onset Alzheimer Disease"), concept(LATE, "Late Onset Alzheimer Disease")
ALZHEIMER = descriptor(1, "Alzheimer Disease", "C10", narrower=FORMS)
SMOKING, NICOTINE, ASTHMA = (
    descriptor(2, "Smoking", "F01"),
    descriptor(3, "Nicotine", "D03"),
    descriptor(4, "Asthma", "C08"),
)
MESH = ALZHEIMER, SMOKING, NICOTINE, ASTHMA
VAPING = descriptor(5, "Vaping", "F01.100", established=2021)
WEAK, STARTER = {"weak_only": True}, {"model": "starter"}
EVERY_SCORE = STARTER | {"changes": {"decision.threshold": 0}}

PLACES = "Norway", "Chile", "Kenya", "Japan", "Canada", "Spain", "India", "Peru", "Ghana", "Italy"
# Each topic has an article from each place. The PMIDs of a topic begin at its key.
TOPICS = {
    100: ("Presenilin mutations in families with Alzheimer disease", "Carriers had dementia before the age of fifty."),
    200: ("Caregiver burden in Alzheimer disease", "Spouses kept diaries on stress, sleep and respite care."),
    300: ("Donepezil for Alzheimer disease", "A randomized trial compared the drug with placebo for cognition."),
    400: ("Amyloid imaging in Alzheimer disease", "Positron emission tomography showed plaques in the cortex."),
}
GENES, CARERS, DRUGS, SCANS = (range(first, first + len(PLACES)) for first in TOPICS)


def about(pmid, title, *descriptors, abstract=None, year=2015):
    headings = [one.ui for one in descriptors]
    return citation(pmid, title, *headings, abstract=abstract or title, completed=year and (year, 6, 1))


def topic(first, title, abstract, *descriptors, year=2015):
    return [
        about(first + n, f"{title} in {place}.", *descriptors, abstract=abstract, year=year)
        for n, place in enumerate(PLACES)
    ]


CITATIONS = (
    about(1, "Early onset Alzheimer disease in twins.", ALZHEIMER),
    about(2, "Late onset Alzheimer disease in nuns.", ALZHEIMER),
    about(3, "Inhaled steroids for asthma in children.", ASTHMA),
    *(one for first, text in TOPICS.items() for one in topic(first, *text, ALZHEIMER)),
    *topic(500, "Tobacco taxes and smoking", "Higher prices led smokers to quit.", SMOKING),
)


class Label(NamedTuple):
    source: str
    score: float


class User:
    def __init__(self, client, settings, folder):
        self.client, self._settings, self._folder, self._numbers = client, settings, folder, count()
        self.nlm = NlmServer(folder / "nlm")  # only its folder is used

    def _file(self, suffix):
        return self._folder / f"file-{next(self._numbers)}{suffix}"

    def mesh(self, year, *descriptors):
        self.client.ingest("mesh", mesh_file(self._folder / f"desc{year}.xml", *descriptors))

    def load(self, *citations):
        self.client.ingest("medline", medline_file(self._file(".xml"), *citations))

    def poll(self, **method):
        for path in self.nlm.folder.rglob("*"):
            os.utime(path, (0, 0))  # or the scheduler would wait for it to settle
        return self.client.poll(**method)

    def define(self, *rows):
        lines = ["concept;descriptor;terms;not_terms;examples", *rows]
        self.client.ingest("concepts", write(self._file(".csv"), "\n".join(lines)))

    def decide(self, *concepts, accept=(), reject=()):
        decisions = dict.fromkeys(accept, "accept") | dict.fromkeys(reject, "reject")
        rows = [f"{ui},{pmid},{decision}" for ui in concepts for pmid, decision in decisions.items()]
        return self.client.review_load(write(self._file(".csv"), "\n".join(["concept_ui,pmid,decision", *rows])))

    def sheet(self, concept, **options):
        """PMID -> its row."""
        self.client.review_sheet(concept, path := self._file(".csv"), **options)
        return {int(row["pmid"]): row for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())}

    def labels(self, concept, **options):
        """By PMID."""
        self.client.export(path := self._file(".jsonl"), concepts=[concept], **options)
        rows = map(json.loads, path.read_text().splitlines())
        return {row["pmid"]: Label(row["source"], row["score"]) for row in rows}

    def sources(self, concept):
        return {pmid: label.source for pmid, label in self.labels(concept).items()}

    def scores(self, concept):
        return {pmid: label.score for pmid, label in self.labels(concept).items()}

    def pools(self, job):
        """Concept -> its pool in that run."""
        return dict(sql(self.client, "SELECT concept_ui, pool_id FROM run_pools WHERE run_id = :run", run=job.id))

    def says(self, *arguments):
        """What the command prints, on one line."""
        return " ".join(invoke(self._settings, *arguments).output.split())
