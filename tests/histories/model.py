"""What users should see, worked out from scratch each time: no parts, no pools and no database."""

from dataclasses import dataclass, field
from typing import NamedTuple

HOSTS = {"zed": "D900001", "wye": "D900005"}
CHILD, UNRELATED = "D900002", "D900004"  # the first is below zed


class Record(NamedTuple):
    words: frozenset[str]
    headings: frozenset[str]
    day: int


class Concept(NamedTuple):
    host: str
    terms: tuple[str, ...]
    promoted: bool = False


@dataclass
class Corpus:
    files: dict[int, list[tuple[int, Record | None]]] = field(default_factory=dict)  # NLM's; None is a deletion
    searched: dict[int, Record] = field(default_factory=dict)
    known: set[int] = field(default_factory=set)
    baseline: int = 0  # the number of its first file

    def load(self, number, events):
        self.files[number] = events
        self.known |= {pmid for pmid, _ in events}

    def search(self, pmid, record):
        self.searched[pmid] = max(record, self.searched.get(pmid, record), key=lambda one: one.day)
        self.known.add(pmid)

    def last_of_nlm(self):
        return {pmid: (number, record) for number in sorted(self.files) for pmid, record in self.files[number]}

    def deleted(self):
        return {pmid for pmid, (_, record) in self.last_of_nlm().items() if record is None}

    def articles(self):
        found = dict(self.searched)
        for pmid, (number, record) in self.last_of_nlm().items():
            if record and pmid in found and found[pmid].day > record.day:
                continue
            found[pmid] = record if number >= self.baseline else None
        return {pmid: record for pmid, record in found.items() if record}


def labelled(concept, articles, rule):
    hits = {pmid for pmid, record in articles.items() if record.words & set(concept.terms)}
    if concept.promoted:  # it is back-filled, and no article here has a date
        return hits
    own, below = ({p for p, record in articles.items() if ui in record.headings} for ui in (concept.host, CHILD))
    is_dense = len(hits & below) >= 3 and len(hits & below) * len(own) >= 0.5 * len(hits & own) * len(below)
    candidates = own | {pmid for pmid, record in articles.items() if not record.headings}
    takes_child = concept.host == HOSTS["zed"] and (rule == "family" or is_dense)
    return hits & (candidates | below if takes_child else candidates)


@dataclass
class Run:
    id: int
    age: tuple[int, int]  # the higher has seen more, or else was asked for later
    scheduled: bool
    whole: bool
    rule: str
    year: int
    labels: dict[str, set[int]]
    years: dict[str, int]  # of the MeSH that each concept was labelled under
    retired: set[int]
    began: int  # the number of the move
    older: dict[str, set[int]]  # the labels of each promoted concept, should it be back-filled
    backfilled: set[str] = field(default_factory=set)


@dataclass
class Shown:
    published: list[Run] = field(default_factory=list)
    reviews: dict[tuple[str, int], bool] = field(default_factory=dict)

    def speakers(self):
        found = {}
        for run in self.published:
            found = ({} if run.whole else found) | dict.fromkeys(run.labels, run)
        return found

    def needed(self):
        """The runs that are visible, and the last whole one, which hides those before it."""
        return [*self.speakers().values(), *[run for run in self.published if run.whole][-1:]]

    def of(self, speakers, deleted):
        pairs = {(ui, pmid) for ui, run in speakers.items() for pmid in run.labels[ui]} - self.reviews.keys()
        pairs |= {pair for pair, accepted in self.reviews.items() if accepted and pair[0] in speakers}
        return {(ui, pmid) for ui, pmid in pairs if pmid not in deleted and pmid not in speakers[ui].retired}
