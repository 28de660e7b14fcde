"""Play a random history on a real store, and compare what users see with the model after every move."""

import csv
import random
from collections import Counter
from unittest.mock import patch

import pytest

from pnrelabel import Client, UsageError
from pnrelabel.db.work import runs
from pnrelabel.ingest.remote import listing
from pnrelabel.running import schedule
from tests.builders import medline_file
from tests.histories.model import HOSTS, Corpus, Run, Shown, labelled
from tests.histories.source import PMIDS, Source, xml
from tests.labelled import sql
from tests.pausing import advance, paused_relabel

LIMIT = 4  # labels, from which a change is a jump
MOVES = {"update": 5, "poll": 6, "relabel": 5, "resume": 2, "load": 2, "search": 2, "review": 2, "publish": 3}
MOVES |= dict.fromkeys(["baseline", "mend_baseline", "wrong_update", "mesh", "wrong_mesh", "rollback", "prune"], 1)


def play(settings, folder, seed, moves):
    """Returns how often each kind of thing has happened."""
    given = {"source": str(folder / "source"), "hold_jump_labels": LIMIT, "keep_runs": 3}
    with patch.object(listing, "SETTLE_SECONDS", 0), Client(**settings | given) as client:
        player = Player(client, folder, random.Random(seed))
        try:
            player.poll(pause=False)
            for _ in range(moves):
                player.move()
        except Exception as error:
            error.add_note(f"seed {seed}: {', '.join(player.log)}")
            raise
    return player.seen


class Player:
    def __init__(self, client, folder, draw):
        self.client, self.folder, self.draw = client, folder, draw
        self.source, self.corpus, self.shown = Source(folder / "source", draw), Corpus(), Shown()
        self.paused, self.ended = {}, {}  # by id
        self.holds = {}  # id -> the move at which it began
        self.rolled_back, self.log, self.seen = set(), [], Counter()

    def move(self):
        (name,) = self.draw.choices(list(MOVES), list(MOVES.values()))
        self.log.append(name)
        self.seen[name] += 1
        getattr(self, name)()
        self.check()

    def check(self):
        speakers, stored = self.shown.speakers(), {run["id"] for run in self.client.runs(limit=10_000)}
        assert self.exported() == self.shown.of(speakers, self.corpus.deleted())
        assert stored >= {*self.holds, *self.paused, *(run.id for run in speakers.values())}
        self.ended = {number: run for number, run in self.ended.items() if number in stored}

    def exported(self, run=None):
        self.client.export(path := self.folder / "labels.tsv", run=run, extras=["title"])
        with path.open() as file:
            return {(row["concept_ui"], int(row["pmid"])) for row in csv.DictReader(file, delimiter="\t")}

    # NLM's moves

    def update(self):
        self.source.update(self.source.changes(self.draw.choice([1, 2, 4, 16]), wiping=self.draw.random() < 0.2))

    def baseline(self):
        self.source.new_baseline(lacking=self.draw.choice([0, 1, 12]))
        if self.draw.random() < 0.7:
            self.update()

    def mend_baseline(self):
        self.source.mend_baseline()

    def wrong_update(self):
        self.poll(pause=False)  # it may only finish a paused run
        self.poll(pause=False)
        number = max(self.source.files) + 1
        self.source.write(number, self.source.changes(self.draw.choice([2, 16]), wiping=True))
        self.poll(pause=False)
        self.check()
        self.source.update(self.source.changes(3), number)
        self.poll(pause=False)

    def mesh(self):
        self.source.new_mesh()

    def wrong_mesh(self):
        self.source.add_excerpt_of_mesh()
        self.poll(pause=False)
        self.source.remove_excerpts_of_mesh()

    # Users' moves

    def load(self):
        number = self.draw.choice(sorted(self.source.files))
        self.client.ingest("medline", self.source.path(number))
        self.corpus.load(number, self.source.files[number])

    def search(self):
        """PubMed has no new record of what it has deleted."""
        found = {}
        for pmid in self.draw.sample(PMIDS, 3):
            is_stale = pmid in self.source.ever_deleted or self.draw.random() < 0.5
            found[pmid] = self.source.record(-next(self.source.days) if is_stale else None)
            self.corpus.search(pmid, found[pmid])
        self.client.ingest("medline", medline_file(self.folder / "search.xml", *map(xml, found, found.values())))

    def review(self):
        if not (concepts := sorted(self.shown.speakers())):
            return
        pair = self.draw.choice(concepts), self.draw.choice(sorted(self.corpus.known - self.corpus.deleted()))
        self.shown.reviews[pair] = accepted = self.draw.random() < 0.5
        row = *pair, "accept" if accepted else "reject"
        (sheet := self.folder / "sheet.csv").write_text("concept_ui,pmid,decision\n{},{},{}\n".format(*row))
        self.client.review_load(sheet)

    def relabel(self):
        hosts, rule = (
            self.draw.choice([[], [], [HOSTS["zed"]], [HOSTS["wye"]]]),
            self.draw.choice(["host"] * 4 + ["family"]),
        )
        changes = {"candidates.rule": rule, "dataset.seed": len(self.log)}  # so that it joins no paused run
        until = self.draw.choice(["matching", "concepts"])
        job = paused_relabel(self.client, until, hosts, weak_only=True, changes=changes)
        self.began(job, hosts, rule, scheduled=False)
        if self.draw.random() < 0.5 or job.state() != "running":
            self.finish(job.id)

    def poll(self, pause=None):
        latest = self.shown.published[-1].year if self.shown.published else 0
        run_id = schedule._look(self.client._session, {"weak_only": True}, schedule.LONGEST_INTERVAL).run_id
        if run_id is None or run_id in self.ended:
            assert self.source.files.items() <= self.corpus.files.items(), "the poll has overlooked a file"
            return
        if run_id not in self.paused:
            job = advance(self.client, run_id, "matching")
            for number, events in self.source.files.items():
                self.corpus.load(number, events)
            self.corpus.baseline = min(self.source.files) if len(self.source.files) > 1 else self.corpus.baseline
            assert self.began(job, [], "host", scheduled=True).year == max(self.source.offered_mesh(), latest)
            if job.state() == "running" and (self.draw.random() < 0.3 if pause is None else pause):
                return
        self.finish(run_id)

    def resume(self):
        if self.paused:
            self.finish(self.draw.choice(sorted(self.paused)))

    def publish(self):
        run = self.ended[self.draw.choice(sorted(self.ended)[-3:])]
        self.client.publish(run.id)
        self.shown.published = [*(other for other in self.shown.published if other is not run), run]
        self.end_holds(run, since=len(self.log))

    def rollback(self):
        if not self.shown.published:
            return
        before = Shown(self.shown.published[:-1])
        if any(run.id not in self.ended for run in before.needed()):
            with pytest.raises(UsageError, match="pruned"):
                self.client.rollback()
            self.seen["refused"] += 1
            return
        run = self.shown.published.pop()
        assert self.client.rollback() == run.id
        self.holds[run.id] = len(self.log)
        self.rolled_back.add(run.id)

    def prune(self):
        self.client.prune(keep=self.draw.choice([0, 2, 5]))

    # Runs

    def began(self, job, hosts, rule, scheduled):
        facts = self.client._store.transact(lambda db: runs.get(db, job.id)).facts
        year, articles = facts["mesh"]["year"], self.corpus.articles()
        concepts = {ui: c for ui, c in self.source.editions[year].items() if c.host in (hosts or HOSTS.values())}
        labels = {ui: labelled(c, articles, rule) for ui, c in concepts.items() if not c.promoted}
        retired = self.corpus.known - articles.keys() - self.corpus.deleted()
        age, years = (facts["matching"]["through"], job.id), dict.fromkeys(labels, year)
        older = {ui: labelled(c, articles, rule) for ui, c in concepts.items() if c.promoted}
        run = Run(job.id, age, scheduled, not hosts, rule, year, labels, years, retired, len(self.log), older)
        self.paused[job.id] = run
        return run

    def finish(self, run_id):
        run, job = self.paused.pop(run_id), self.client.job(run_id)
        self.ended[run_id], speakers = run, self.shown.speakers()
        result = (self.client.poll(weak_only=True) if run.scheduled and job.state() == "running" else job).wait()
        self.add_promoted(run, speakers)
        assert self.exported(run_id) == self.shown.of(dict.fromkeys(run.labels, run), self.corpus.deleted())
        self.judge(run, result, {ui: old for ui, old in speakers.items() if run.whole or ui in run.labels})

    def add_promoted(self, run, speakers):
        """The store says which of them the run has back-filled. Any other keeps the labels that it had."""
        query = """SELECT p.concept_ui FROM run_pools JOIN pools p ON p.id = pool_id
                   WHERE (run_id, through, mesh_year) = (:run, :through, :year) AND gold IS NOT NULL"""
        done = {ui for (ui,) in sql(self.client, query, run=run.id, through=run.age[0], year=run.year)}
        for ui in run.older if run.whole else ():
            if ui in done:
                run.labels[ui], run.years[ui] = run.older[ui], run.year
                run.backfilled.add(ui)
                self.seen["back-filled"] += 1
            elif (old := speakers.get(ui)) and (ui in old.backfilled or old.years[ui] <= run.year):
                run.labels[ui], run.years[ui] = old.labels[ui], old.years[ui]
                run.backfilled |= old.backfilled & {ui}
                self.seen["promoted"] += 1

    def judge(self, run, result, old):
        """The gate must hold a run for some causes, may for others, and must not without any."""
        newer = {ui: other for ui, other in old.items() if other.age > run.age}
        overtaken = bool(newer) and (newer.keys() >= run.labels.keys() or any(other.whole for other in newer.values()))
        old = {ui: other for ui, other in old.items() if ui not in newer}
        counts = {ui: (len(other.labels[ui]), len(run.labels.get(ui, ()))) for ui, other in old.items()}
        lost_much = [ui for ui, (was, now) in counts.items() if was > 3 * now and was - now >= LIMIT]
        vanished = [ui for ui, (was, _) in counts.items() if was and ui not in run.labels]
        undoing = [n for n in self.holds if n in self.rolled_back and self.ended[n].rule == run.rule]
        as_before = [ui for ui in lost_much if (ui in old[ui].backfilled) == (ui in run.backfilled)]
        must = overtaken or any(old[ui].rule == run.rule for ui in as_before) or (run.scheduled and undoing)
        visible = self.shown.of(old, self.corpus.deleted())
        may = (
            vanished
            or sum(max(0, was - now) for was, now in counts.values()) >= LIMIT
            or len({pmid for _, pmid in visible} & run.retired) >= LIMIT
            or ((run.scheduled or self.holds) and any(now - was >= LIMIT for was, now in counts.values()))
            or (run.scheduled and self.holds)
        )
        if result["state"] == "held":
            assert must or may, result["error"]
            waits = "still held" in result["error"]
            self.seen["overtaken" if overtaken else "waiting" if waits else "held"] += 1
            if run.scheduled and not overtaken and not waits:
                self.holds[run.id] = len(self.log)
        else:
            assert not must
            self.seen["yielded" if newer else "published"] += 1
            order = self.shown.published
            order.insert(min(map(order.index, newer.values()), default=len(order)), run)
            self.end_holds(run, since=run.began)

    def end_holds(self, run, since):
        for number, began in list(self.holds.items()):
            held = self.ended[number]
            covers = run.whole or (not held.whole and held.labels.keys() <= run.labels.keys())
            if number <= run.id and began <= since and covers:
                del self.holds[number]
                self.rolled_back.discard(number)
