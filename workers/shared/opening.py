"""Give each of a run's labels its pool: an earlier one to go on with, or a new one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

from pnrelabel.db.computed import occurrences, trained
from pnrelabel.db.corpus import files
from pnrelabel.db.labels import pools
from pnrelabel.db.labels.pools import Earlier, Opened
from pnrelabel.db.sql import Connection
from pnrelabel.models.candidates import Scope, Target, outgrown, own_headings
from pnrelabel.models.saved import starter
from pnrelabel.workers.facts import Matching, Mesh, Relabeler
from pnrelabel.workers.request import fingerprint
from pnrelabel.workers.shared.candidates import follows_hits, heading_changes, heading_counts, headings_given_hits
from pnrelabel.workers.shared.relabeler import has_screen, screen_key
from pnrelabel.workers.shared.teaching import MOST_POSITIVES
from pnrelabel.workers.task import Task

# A run with a screen goes on with a pool until these shares have changed. They keep its labels close to a fresh run's.
MOST_TURNOVER = 0.01  # of its host's articles, from which its profile was made
MOST_MISPLACED_HITS = 0.002  # of its hits: those in descendants that should now be candidates, or no longer


def open_pools(task: Task, db: Connection, purpose: pools.Purpose, targets: Sequence[Target]) -> None:
    """The pools are made in the order of their hosts, so that siblings share their items."""
    targets = sorted(targets, key=lambda target: (target.label.hosts, target.label.ui))
    through, relabeler = task.facts[Matching].through, task.facts.get(Relabeler)
    wanted = _as_opened_now(task, db, purpose, targets)
    taken = {} if task.request.fresh else _to_go_on_with(task, db, wanted)
    shares, opened = [], []
    for now in wanted:
        if pool := taken.get(ui := now.target.label.ui):
            counts = pool.weak, pool.relabels, pool.from_text
            shares.append(pools.Share(pool.id, ui, now.sizes[0], pool.through, pool.hits, *counts))
        else:
            opened.append(now)
    ids = pools.create(db, task.facts[Mesh].year, relabeler.model if relabeler else None, opened)
    shares += [pools.Share(n, new.target.label.ui, new.sizes[0]) for n, new in zip(ids, opened, strict=True)]
    pools.add_to_run(db, task.run.id, purpose, through, shares)


def _as_opened_now(task: Task, db: Connection, purpose: pools.Purpose, targets: Sequence[Target]) -> list[Opened]:
    counts, changes = heading_counts(task, db), heading_changes(task, db)

    @cache
    def family_size(hosts: tuple[str, ...]) -> int:
        return sum(counts[ui] for ui in task.vocabulary.family(hosts))

    def opened(method: str, target: Target) -> Opened:
        own = target.headings or own_headings(target.label)
        sizes = [sum(counts[ui] for ui in own), family_size(target.label.hosts)]
        tailoring = ""
        if target.is_tailored:
            label = target.label
            tailoring = fingerprint(label.ui, target.definition, target.decisions, target.scope, label.hosts)
            # A new descriptor has more examples every day, and is taught again when they have doubled.
            examples = min(counts[str(label.gold)], MOST_POSITIVES) if has_screen(task) else 0
            method = fingerprint(method, tailoring, examples.bit_length())
        return Opened(method, target, sizes, sum(changes[ui] for ui in own), tailoring)

    return list(map(opened, _methods(task, db, purpose, targets), targets))


def _to_go_on_with(task: Task, db: Connection, wanted: Sequence[Opened]) -> dict[str, Earlier]:
    """By concept: the earlier pools whose labels are still those that a new pool would get."""
    complete = pools.complete(db, {now.method for now in wanted}, task.facts[Matching].through)
    taken, following = {}, {}
    for now in wanted:
        pool, ui = complete.get((now.method, now.target.label.ui)), now.target.label.ui
        if pool and not any(map(outgrown, pool.sizes, now.sizes)) and not _has_stale_profile(task, pool, now):
            taken[ui] = pool
            if now.sizes[1] and follows_hits(task, now.target):
                following[ui] = now.target
    for ui, hits in _hits_now(task, db, taken, following).items():
        misplaced = headings_given_hits(task, db, following[ui], hits).symmetric_difference(taken[ui].headings or ())
        if misplaced and not (has_screen(task) and _are_few(misplaced, hits)):
            del taken[ui]
        else:
            taken[ui] = taken[ui]._replace(hits=hits or None)
    return taken


def _has_stale_profile(task: Task, pool: Earlier, now: Opened) -> bool:
    return has_screen(task) and abs(now.host_changes - pool.host_changes) > MOST_TURNOVER * pool.sizes[0]


def _are_few(headings: frozenset[str], hits: dict[str, int]) -> bool:
    return sum(hits.get(ui, 0) for ui in headings) <= MOST_MISPLACED_HITS * sum(hits.values())


def _hits_now(
    task: Task, db: Connection, taken: dict[str, Earlier], targets: dict[str, Target]
) -> dict[str, dict[str, int]]:
    """Each target's hits by heading: those that its pool had, with the changes since."""
    hits, by_part = {ui: Counter(taken[ui].hits) for ui in targets}, defaultdict(list)
    for ui in targets:
        if taken[ui].through < task.facts[Matching].through:
            by_part[taken[ui].through].append(ui)
    family = cache(task.vocabulary.family)
    for since, uis in by_part.items():
        for ui, heading, change in occurrences.changed_hits(db, task.select(Scope(), since=since), uis):
            if heading in family(targets[ui].label.hosts):
                hits[ui][heading] += change
    return {ui: dict(+counts) for ui, counts in hits.items()}


def _methods(task: Task, db: Connection, purpose: pools.Purpose, targets: Sequence[Target]) -> list[str]:
    """For each target, a fingerprint of all that decides its labels, apart from the corpus."""
    shared = _shared_method(task, db)
    # Unless it is tailored, a concept's target follows from the vocabulary.
    return [fingerprint(shared, target) if purpose == "test" else shared for target in targets]


def _shared_method(task: Task, db: Connection) -> str:
    bases, decision = task.request.bases, None
    if relabeler := task.facts.get(Relabeler):
        model = trained.model(db, relabeler.model)
        decision = relabeler, model.folder, screen_key(model), relabeler.runs_encoder and task.recipe.screen.cut
    imported = "imported" in bases and files.loaded(db, "predictions")
    dbm = "dbm" in bases and task.run.id  # it is trained on the corpus of the day
    outside = task.request.looks_outside and (not has_screen(task) or starter.key())  # which has the text pass
    return fingerprint(task.facts[Matching].signature, task.recipe.candidates, bases, decision, imported, dbm, outside)
