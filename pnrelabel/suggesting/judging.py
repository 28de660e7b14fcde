"""Give a batch of articles the probabilities that a run would."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from pnrelabel.db.labels import pools, reusable, reviews
from pnrelabel.db.sql import Connection
from pnrelabel.models.candidates import SAMPLE_SIZE, Candidates, Target, dense_descendants, own_headings, set_gold_apart
from pnrelabel.models.label import concepts_read, kin_of
from pnrelabel.models.leads.lead import FAINT, Lead
from pnrelabel.models.screen.chances import from_text, within_host
from pnrelabel.models.screen.named_only import named_only
from pnrelabel.models.screen.profile import Profile
from pnrelabel.models.screen.screen import FamilyScreen, Reading
from pnrelabel.models.screen.taught import Taught
from pnrelabel.suggesting.given import Given
from pnrelabel.suggesting.kit import Kit
from pnrelabel.workers.steps.labelling.label import EXAMPLE

CLOSE = "the text is close to the concept"


class Judged(NamedTuple):
    pmid: int  # as in `Given.article`
    target: Target
    probability: float
    source: str
    reason: str


def is_in_scope(target: Target, given: Given) -> bool:
    """From a descriptor's first year on, NLM decides."""
    return target.scope.indexed_before is None or given.indexed < target.scope.indexed_before


class Judge:
    def __init__(self, kit: Kit, db: Connection, batch: Sequence[Given]) -> None:
        self._kit, self._db = kit, db
        self._given = {one.article.pmid: one for one in batch}
        self._leads = defaultdict[str, dict[int, Lead]](dict)
        self._hits = defaultdict[str, dict[int, str]](dict)  # CO's, in the articles with headings
        self._indexed = defaultdict[str, set[int]](set)  # by heading
        self._ruled_out = defaultdict[str, set[int]](set)
        self._read()
        examples = (ui for ui, target in kit.wide.items() if not self._given.keys().isdisjoint(target.examples))
        uis = {*self._leads, *filter(kit.has, self._hits), *examples}.union(*map(kit.hosted_by, self._indexed))
        self._targets = {ui: kit.target(ui) for ui in sorted(uis)}
        self._decisions = reviews.of_concepts(db, uis)
        wanted = [ui for ui in uis if self._indexed or self._can_be_taught(ui)]
        found = reusable.pools(db, wanted, kit.model.name, kit.mesh) if wanted else {}
        self._pools = {ui: pool for ui, pool in found.items() if tuple(pool.hosts) == self._targets[ui].label.hosts}
        self.without_profile: set[str] = set()  # the concepts for which the batch itself was the sample

    def _read(self) -> None:
        kit, articles = self._kit, [one.article for one in self._given.values()]
        for lead in kit.leads(articles):
            self._leads[lead.concept_ui][lead.pmid] = lead
        for article in articles:
            for heading in article.headings:
                self._indexed[heading].add(article.pmid)
            for ui, reason in kit.finder.find(article).items() if article.headings else ():
                self._hits[ui][article.pmid] = reason
            for ui in kit.not_terms.find(article):
                self._ruled_out[ui].add(article.pmid)

    def pairs(self) -> Iterator[Judged]:
        """Siblings are judged together. A wide target sees the articles in its own way, and so comes alone."""
        groups = defaultdict(list)
        for ui, target in self._targets.items():
            kin = kin_of(self._kit.vocabulary, target.label)
            groups[kin, self._headings(target), target.is_wide and ui].append(target)
            for pmid in self._given.keys() & target.examples:
                yield Judged(pmid, target, 1.0, "example", EXAMPLE)
        for (_, headings, _), targets in groups.items():
            yield from self._of_group(targets, headings)

    def _headings(self, target: Target) -> frozenset[str]:
        """Those that make an article its candidate: the published pool's, or those that a first run would choose."""
        label, rule = target.label, self._kit.model.card.recipe.candidates
        if (pool := self._pools.get(label.ui)) and pool.headings:
            return frozenset(pool.headings)
        if rule.rule == "family":
            return self._kit.vocabulary.family(label.hosts)
        if label.gold or not self._hits[label.ui]:
            return own_headings(label)
        family = self._kit.vocabulary.family(label.hosts)
        hits = Counter(ui for n in self._hits[label.ui] for ui in self._given[n].article.headings if ui in family)
        sizes = {ui: len(self._indexed.get(ui, ())) for ui in (*label.hosts, *hits)}
        return own_headings(label) | dense_descendants(label.hosts[0], sizes, hits, rule)

    def _of_group(self, targets: list[Target], headings: frozenset[str]) -> Iterator[Judged]:
        kit, first = self._kit, targets[0]
        candidates = self._candidates(targets, headings)
        pmids, has_host = candidates.pmids, candidates.have_host(first.label)
        is_outside = np.array([headings.isdisjoint(article.headings) for article in candidates.articles], bool)
        kin = kin_of(kit.vocabulary, first.label)
        family = cache(lambda: FamilyScreen(kit.screen, Reading(kit.reader, candidates), kin))

        hits = np.array([candidates.co(target.label.ui) for target in targets])
        are_usual = np.array([has_host & (not named_only(target.label, kit.vocabulary)) for target in targets])
        wanted, screened = (hits | are_usual) & ~is_outside, np.zeros(hits.shape, np.float32)
        if wanted.any():
            numbers, rows = (np.flatnonzero(wanted.any(axis=axis)).tolist() for axis in (1, 0))
            some = [targets[number] for number in numbers]
            profiles = self._profiles(family(), some, self._sample(first, candidates) or rows)
            screened[np.ix_(numbers, rows)] = family().probabilities([t.label for t in some], profiles, rows)

        for target, its_screened, hit, is_usual in zip(targets, screened, hits, are_usual, strict=True):
            ui, chances = target.label.ui, within_host(its_screened, hit, is_usual)
            chances[is_outside] = from_text(target, self._leads[ui], pmids, hit)[is_outside]
            if chances.any() and (taught := self._lesson(ui)):
                seen = family().rows(list(range(len(pmids))), taught.sample)
                chances = taught.apply(seen, pmids, chances, hit, is_outside, is_usual)[1]
            closed = self._ruled_out[ui].union(target.examples)
            for row in np.flatnonzero((chances >= FAINT) & ~candidates.gold).tolist():
                if (pmid := pmids[row]) not in closed:
                    source = "text" if is_outside[row] else "co" if hit[row] else "relabel"
                    yield Judged(pmid, target, float(chances[row]), source, candidates.reasons[ui].get(pmid, CLOSE))

    def _candidates(self, targets: list[Target], headings: frozenset[str]) -> Candidates:
        """The articles with one of the headings or a lead. A lead that names its concept is a hit too."""
        label = targets[0].label
        reasons = {ui: self._hits[ui] for ui in concepts_read(self._kit.vocabulary, label)}
        pmids = set[int]().union(*(self._indexed.get(heading, ()) for heading in headings))
        for ui in (target.label.ui for target in targets):
            pmids.update(leads := self._leads[ui])
            named = {pmid: lead.reason for pmid, lead in leads.items() if lead.reason} | reasons[ui]
            reasons[ui] = {pmid: why for pmid, why in named.items() if pmid not in self._ruled_out[ui]}
        visible, gold = set_gold_apart(label, [self._given[pmid].article for pmid in sorted(pmids)])
        return Candidates(visible, [0] * len(visible), [0] * len(visible), gold, reasons)

    def _sample(self, target: Target, candidates: Candidates) -> list[int]:
        """The rows of the host's own articles, or an even share of them."""
        rows = np.flatnonzero(candidates.have_host(target.label)).tolist()
        rows = [row for row in rows if is_in_scope(target, self._given[candidates.pmids[row]])]
        return [rows[n] for n in np.linspace(0, len(rows) - 1, min(len(rows), SAMPLE_SIZE), dtype=int)]

    def _profiles(self, family: FamilyScreen, targets: list[Target], sample: list[int]) -> list[Profile]:
        uis = {self._pools[ui].id: ui for target in targets if (ui := target.label.ui) in self._pools}
        stored = pools.profiles(self._db, uis) if uis else {}
        ready = {uis[n]: Profile.from_bytes(data) for n, data in stored.items() if isinstance(data, bytes)}
        if unmade := [target.label for target in targets if target.label.ui not in ready]:
            ready |= zip((label.ui for label in unmade), family.profiles(unmade, sample), strict=True)
            self.without_profile.update(label.ui for label in unmade)
        return [ready[target.label.ui] for target in targets]

    def _can_be_taught(self, ui: str) -> bool:
        return bool(self._decisions.get(ui)) or self._targets[ui].is_wide

    def _lesson(self, ui: str) -> Taught | None:
        if ui in self._pools and self._can_be_taught(ui):
            return self._kit.lessons.of(self._db, self._pools[ui], self._decisions.get(ui, {}))
        return None
