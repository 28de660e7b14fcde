"""A folder in which an invented NLM publishes citations and MeSH, now and then wrongly."""

import itertools
from datetime import date, timedelta

from pnrelabel.models.mesh.vocabulary import Descriptor
from tests.builders import citation, concept, deletion, descriptor, medline_file, mesh_file
from tests.histories.model import CHILD, HOSTS, UNRELATED, Concept, Record

WORDS = "fever", "chill", "itch", "ache", "ague", "shakes"
PMIDS = range(1, 25)
FIRST_MESH = {
    "M9000101": Concept(HOSTS["zed"], ("fever",)),
    "M9000102": Concept(HOSTS["zed"], ("chill",)),
    "M9000501": Concept(HOSTS["wye"], ("ache",)),
    "M9000502": Concept(HOSTS["wye"], ("itch",)),
}
LASTING = "M9000101", "M9000501"


def xml(pmid, record):
    if record is None:
        return deletion(pmid)
    title = f"On {'. And '.join(sorted(record.words))}."
    revised = (date(2020, 1, 1) + timedelta(record.day)).timetuple()[:3]
    return citation(pmid, title, *sorted(record.headings), revised=revised)


class Source:
    def __init__(self, folder, draw):
        self.folder, self._draw, self.days = folder, draw, itertools.count(1)
        self.truth = {pmid: self.record() for pmid in PMIDS[:16]}
        self.ever_deleted, self.files, self.editions = set(), {}, {}
        self.year, self.whole_baseline = 25, []
        self.mesh_year = self._write_mesh(FIRST_MESH, fillers=10)
        self.new_baseline(lacking=0)

    def record(self, day=None):
        words = frozenset(word for word in WORDS if self._draw.random() < 0.5)
        headings = frozenset(ui for ui in (*HOSTS.values(), CHILD, UNRELATED) if self._draw.random() < 0.5)
        return Record(words, headings, day or next(self.days))

    def path(self, number):
        kind = "baseline" if number % 10_000 == 1 else "updatefiles"
        return self.folder / kind / f"pubmed{number // 10_000}n{number % 10_000:04}.xml"

    def write(self, number, events):
        self.files[number] = events
        medline_file(self.path(number), *itertools.starmap(xml, events))

    def new_baseline(self, lacking):
        for number in self.files:
            self.path(number).unlink()
        self.year, self.files, self.whole_baseline = self.year + 1, {}, sorted(self.truth.items())
        kept = self._draw.sample(self.whole_baseline, max(0, len(self.truth) - lacking))
        self.truth = dict(kept)
        self.write(self.year * 10_000 + 1, kept)

    def mend_baseline(self):
        since = {pmid for events in self.files.values() for pmid, _ in events}
        self.truth |= {pmid: record for pmid, record in self.whole_baseline if pmid not in since}
        self.write(min(self.files), self.whole_baseline)

    def changes(self, count, wiping=False):
        """New and revised records, and deletions."""
        chosen = self._draw.sample(PMIDS, count)
        events = [(p, None if p in self.truth and self._draw.random() < 0.15 else self.record()) for p in chosen]
        return [(p, record._replace(words=frozenset()) if record and wiping else record) for p, record in events]

    def update(self, events, number=None):
        self.write(number or max(self.files) + 1, events)
        self.truth = {pmid: record for pmid, record in (self.truth | dict(events)).items() if record}
        self.ever_deleted |= {pmid for pmid, record in events if record is None}

    def new_mesh(self):
        concepts = dict(self.editions[self.mesh_year])
        ui = self._draw.choice(sorted(concepts))
        match self._draw.choice(["terms", "new"] if ui in LASTING else ["terms", "removed", "promoted", "promoted"]):
            case "terms":
                concepts[ui] = concepts[ui]._replace(terms=tuple(self._draw.sample(WORDS, 2)))
            case "new":
                concepts[f"M91{max(self.editions)}0"] = concepts[ui]._replace(terms=(self._draw.choice(WORDS),))
            case "removed":
                del concepts[ui]
            case "promoted":
                concepts[ui] = concepts[ui]._replace(promoted=True)
        self.mesh_year = self._write_mesh(concepts, fillers=10)

    def add_excerpt_of_mesh(self):
        self._write_mesh({ui: self.editions[self.mesh_year][ui] for ui in LASTING}, fillers=0)

    def remove_excerpts_of_mesh(self):
        for year in range(self.mesh_year + 1, max(self.editions) + 1):
            (self.folder / f"desc{year}.xml").unlink(missing_ok=True)

    def offered_mesh(self):
        return max(int(path.stem[4:]) for path in self.folder.glob("desc*"))

    def _write_mesh(self, concepts, fillers):
        def under(host):
            return [concept(ui, *c.terms) for ui, c in concepts.items() if c.host == HOSTS[host] and not c.promoted]

        promoted = [(ui, c.terms) for ui, c in concepts.items() if c.promoted]
        year = max(self.editions, default=2025) + 1
        self.editions[year] = concepts
        mesh_file(
            self.folder / f"desc{year}.xml",
            descriptor(1, "Zed", "C99", narrower=under("zed")),
            descriptor(2, "Child", "C99.100"),
            descriptor(4, "Quux", "C98"),
            descriptor(5, "Wye", "C97", narrower=under("wye")),
            *(Descriptor(f"D{ui[1:]}", terms[0], (concept(ui, *terms, preferred=True),)) for ui, terms in promoted),
            *(descriptor(10 + n, f"Filler {n}", f"C{10 + n}") for n in range(fillers)),
        )
        return year
