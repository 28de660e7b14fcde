"""Load some articles for some pools, and say how likely each pair is before the encoder has read it."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pnrelabel.db.computed import leads
from pnrelabel.db.corpus.articles import Batch
from pnrelabel.db.labels import pools
from pnrelabel.db.labels.pools import Pool
from pnrelabel.db.sql import Connection
from pnrelabel.models.candidates import Candidates
from pnrelabel.models.leads.lead import Lead
from pnrelabel.models.screen.chances import Flags, from_text, within_host
from pnrelabel.models.screen.decision import Reals, logit
from pnrelabel.models.weak.own_terms import OwnTerms
from pnrelabel.workers.facts import Leads, Relabeler
from pnrelabel.workers.shared import teaching
from pnrelabel.workers.shared.candidates import load_candidates
from pnrelabel.workers.shared.relabeler import has_screen, may_add_to
from pnrelabel.workers.task import Task

if TYPE_CHECKING:  # these import SciPy and LightGBM, which a run on weak labels does not need
    from pnrelabel.models.screen.taught import Taught
    from pnrelabel.workers.shared.screening import Screening


class Odds(NamedTuple):
    """One pool's pairs with some articles."""

    pool: Pool
    candidates: Candidates
    hit: Flags
    is_outside: Flags  # the article has none of the pool's headings
    is_usual: Flags  # the kind of pair that the screen and the encoder have learnt from
    screened: Reals  # the logit that the encoder's is joined to
    chances: Reals  # 0 for a pair that cannot get the label


class Appraisal:
    def __init__(self, task: Task, db: Connection, own: Sequence[Pool], pmids: Collection[int]) -> None:
        """A pool that is tailored or has gold must come alone, since it sees the articles in its own way."""
        self._task, self._first, screened = task, own[0], has_screen(task)
        target = self._first.target
        self._stored = pools.profiles(db, [pool.id for pool in own]) if screened else {}
        self.new_profiles: dict[int, bytes] = {}
        self._material = teaching.material(task, db, target) if screened and target.is_tailored else None

        samples = [sample for sample in self._stored.values() if isinstance(sample, list)]
        wanted = set(pmids).union(*samples, self._material.pmids if self._material else ())
        not_terms = target.definition.not_terms if target.definition else ()
        text = screened or bool(not_terms) or not {"co", "imported"}.issuperset(task.request.bases)
        labels = [pool.target.label for pool in own]
        self.loaded = load_candidates(task, db, labels, target.scope, wanted, screened=screened, text=text)
        self.leads = self._load_leads(db, [pool.target.label.ui for pool in own if pool.purpose == "publish"])
        self._ruled_out = self._rule_out(not_terms)

    def _load_leads(self, db: Connection, uis: list[str]) -> dict[str, dict[int, Lead]]:
        """Those that name their concept are hits too."""
        searches, loaded = self._task.facts.get(Leads), self.loaded
        found: dict[str, dict[int, Lead]] = {ui: {} for ui in uis}
        if uis and searches and (search_id := searches.search_of(uis[0])):
            found |= leads.load(db, search_id, uis, Batch(loaded.articles, loaded.parts, loaded.digests))
        for ui, own in found.items():
            loaded.reasons[ui] = {pmid: lead.reason for pmid, lead in own.items() if lead.reason} | loaded.reasons[ui]
        return found

    def _rule_out(self, not_terms: Sequence[str]) -> set[int]:
        if not not_terms:
            return set()
        ui = self._first.target.label.ui
        terms = OwnTerms({ui: not_terms})
        found = {article.pmid for article in self.loaded.articles if terms.find(article)}
        self.loaded.reasons[ui] = {pmid: why for pmid, why in self.loaded.reasons[ui].items() if pmid not in found}
        return found

    def open_rows(self, pmids: Collection[int]) -> list[int]:
        """Without the examples, the articles that are ruled out, and those that have a back-filled heading."""
        target = self._first.target
        if not target.is_wide:
            return self.loaded.rows(pmids)
        rows = self.loaded.rows(set(pmids).difference(target.examples, self._ruled_out))
        return [row for row in rows if not self.loaded.gold[row]]

    def are_outside(self, pool: Pool, rows: list[int]) -> Flags:
        headings, articles = frozenset(pool.headings or ()), self.loaded.articles
        if pool.purpose == "test":
            return np.zeros(len(rows), bool)
        return np.array([headings.isdisjoint(articles[row].headings) for row in rows], bool)

    def thresholds(self, odds: Odds) -> Reals:
        relabeler, is_indexed = self._task.facts[Relabeler], [bool(a.headings) for a in odds.candidates.articles]
        return np.where(~odds.is_outside | is_indexed, relabeler.threshold, relabeler.text_threshold)

    def odds(self, own: Sequence[Pool], rows: list[int]) -> Iterator[Odds]:
        """For pools with the same headings, in a run with a screen."""
        for untaught in self._untaught(own, rows):
            yield self._shifted(untaught, rows, self.taught) if self.taught else untaught

    @cached_property
    def _screening(self) -> "Screening":
        from pnrelabel.workers.shared.screening import Screening

        return Screening(self._task, self.loaded, self._stored, self.new_profiles)

    def _untaught(self, own: Sequence[Pool], rows: list[int], sample: list[int] | None = None) -> Iterator[Odds]:
        candidates, is_outside = self.loaded.take(rows), self.are_outside(own[0], rows)
        has_host, inside = candidates.have_host(own[0].target.label), np.array(rows)[~is_outside].tolist()
        of_inside = {p.id: each for p, each in self._screening.probabilities(own, inside, sample)} if inside else {}
        for pool in own:
            label, screened = pool.target.label, np.zeros(len(rows), np.float32)
            screened[~is_outside] = of_inside.get(pool.id, 0)
            hit, is_usual = candidates.co(label.ui), has_host & ~is_outside & may_add_to(self._task, label)
            chances = within_host(screened, hit, is_usual)
            if is_outside.any():
                led = self.leads[label.ui] if self._task.request.looks_outside else {}
                chances[is_outside] = from_text(pool.target, led, candidates.pmids, hit)[is_outside]
            yield Odds(pool, candidates, hit, is_outside, is_usual, logit(screened), chances)

    def _shifted(self, odds: Odds, rows: list[int], taught: "Taught") -> Odds:
        seen, pmids = self._screening.rows(odds.pool, rows)[0], odds.candidates.pmids
        shifts, chances = taught.apply(seen, pmids, odds.chances, odds.hit, odds.is_outside, odds.is_usual)
        return odds._replace(screened=odds.screened + shifts, chances=chances)

    @cached_property
    def taught(self) -> "Taught | None":
        """What a tailored pool learns: first from NLM's newer articles, and then from decisions and examples."""
        from pnrelabel.models.screen.lesson import Described, Lesson
        from pnrelabel.models.screen.taught import Taught

        if not (material := self._material):
            return None
        from_newer = self._from_newer(material.newer)
        if not (rows := self.loaded.rows({*material.decisions, *material.examples} - self._ruled_out)):
            return from_newer
        (odds,) = self._untaught([self._first], rows)
        odds = self._shifted(odds, rows, from_newer) if from_newer else odds
        pmids, (seen, sample) = odds.candidates.pmids, self._screening.rows(odds.pool, rows)
        described = Described.of(seen, sample, odds.chances, odds.hit, odds.is_outside, np.zeros(len(rows), bool))
        answers = np.array([material.decisions.get(pmid, True) for pmid in pmids])
        lesson = Lesson.learn(described, answers, np.isin(pmids, list(material.examples)), np.zeros(len(rows)))
        return Taught(lesson, sample, dict(zip(pmids, lesson.left_out.tolist(), strict=True)), builds_on=from_newer)

    def _from_newer(self, newer: teaching.Newer) -> "Taught | None":
        """The concept may be commoner in their time, which a profile of their own allows for."""
        from pnrelabel.models.screen.lesson import Described, Lesson
        from pnrelabel.models.screen.taught import Taught

        if not (rows := self.loaded.rows({*newer.sample, *newer.positives} - self._ruled_out)):
            return None
        (odds,) = self._untaught([self._first], rows, self.loaded.rows(newer.sample))
        seen, sample = self._screening.rows(odds.pool, rows)
        each = np.ones(len(rows), bool)
        described = Described.of(seen, sample, odds.chances, odds.hit, odds.is_outside, each)
        lesson = Lesson.learn(described, odds.candidates.gold, ~each, each * newer.surplus)
        return Taught(lesson, sample, {}, is_from_newer=True)
