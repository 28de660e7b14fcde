"""Count, find and load a label's candidates, with CO's verdicts and with the gold kept apart."""

from collections.abc import Collection, Container, Mapping, Sequence

from pnrelabel.db.computed import occurrences
from pnrelabel.db.corpus import articles, predictions
from pnrelabel.db.corpus import heading_counts as stored_counts
from pnrelabel.db.labels.pools import Pool
from pnrelabel.db.sql import Connection, Numbers
from pnrelabel.models.candidates import Candidates, Scope, Target, dense_descendants, own_headings, set_gold_apart
from pnrelabel.models.label import Label, concepts_read
from pnrelabel.workers.facts import Matching
from pnrelabel.workers.task import Task

FEW_PARTS = 64  # whose headings are worth holding in memory


def heading_counts(task: Task, db: Connection) -> dict[str, int]:
    return _counted(task, db).articles


def heading_changes(task: Task, db: Connection) -> dict[str, int]:
    return _counted(task, db).changes


def _counted(task: Task, db: Connection) -> stored_counts.Counts:
    through = task.facts[Matching].through
    return task.store.keep("headings", (task.run.id, through), lambda: stored_counts.load(db, through))


def arrivals(task: Task, db: Connection, since: int) -> dict[str, Numbers] | None:
    """Heading -> the articles after that part, if they are few. One pass then replaces a search for each label."""
    if not since or task.facts[Matching].through - since > FEW_PARTS:
        return None
    selected = task.select(Scope(), since=since)
    return task.store.keep("arrivals", (since, selected.through), lambda: articles.pmids_by_heading(db, selected))


def count_candidates(task: Task, db: Connection, headings: frozenset[str]) -> int:
    if len(headings) == 1:
        return heading_counts(task, db)[min(headings)]
    return articles.count(db, task.select(Scope(), headings))


def candidates_expected(task: Task, db: Connection, siblings: Sequence[Pool]) -> int | None:
    """Roughly how many articles the run has to look at for these pools. None if there is certain to be none."""
    first, sizes = siblings[0], heading_counts(task, db)
    if first.since:
        headings = {ui for pool in siblings for ui in pool.headings or ()}
        if (new := arrivals(task, db, first.since)) is not None:
            return sum(len(new[ui]) for ui in headings if ui in new) or None
        share_that_is_new = 1 - first.since / task.facts[Matching].through
        return round(sum(sizes[ui] for ui in headings) * share_that_is_new) if headings else None
    family = sum(sizes[ui] for ui in (first.gold and first.target.headings) or task.vocabulary.family(first.hosts))
    return (family if task.recipe.candidates.rule == "family" else sizes[first.hosts[0]]) if family else None


def follows_hits(task: Task, target: Target) -> bool:
    """Whether CO's hits decide which of its host's descendants give it candidates.

    A stand-in's gold says nothing of the articles of the host's other descendants, so it gets none.
    """
    label = target.label
    is_free = task.recipe.candidates.rule != "family" and not target.headings and not label.gold
    return is_free and not all(map(task.vocabulary.is_leaf, label.hosts))


def hits_by_heading(
    task: Task, db: Connection, targets: Sequence[Target], occurring: Container[str] | None = None
) -> dict[str, dict[str, int]]:
    """For targets of the same hosts and gold, where they follow their hits.

    `occurring` has the concepts that CO finds at all, and only saves a query.
    """
    uis = [target.label.ui for target in targets if occurring is None or target.label.ui in occurring]
    if not (uis and follows_hits(task, targets[0])):
        return {}
    return occurrences.hits_by_heading(db, task.select(Scope()), uis, task.vocabulary.family(targets[0].label.hosts))


def headings_given_hits(task: Task, db: Connection, target: Target, hits: Mapping[str, int]) -> frozenset[str]:
    """The headings that make an article its candidate."""
    rule, label = task.recipe.candidates, target.label
    if target.headings or rule.rule == "family":
        return target.headings or task.vocabulary.family(label.hosts)
    return own_headings(label) | dense_descendants(label.hosts[0], heading_counts(task, db), hits, rule)


def candidate_headings(task: Task, db: Connection, target: Target) -> frozenset[str]:
    return headings_given_hits(task, db, target, hits_by_heading(task, db, [target]).get(target.label.ui, {}))


def load_candidates(
    task: Task,
    db: Connection,
    labels: Sequence[Label],
    scope: Scope,
    pmids: Collection[int],
    *,
    screened: bool = False,
    text: bool = True,
) -> Candidates:
    """The labels are any concepts, or stand-ins that hide the same headings. The gold is the first one's.

    If they are to be `screened`, CO's verdicts are also loaded for their hosts' other concepts.
    """
    label, matching, concepts = labels[0], task.facts[Matching], {label.ui for label in labels}
    if screened:
        concepts.update(*(concepts_read(task.vocabulary, label) for label in labels))
    batch = articles.load(db, pmids, matching.through, text)
    reasons = occurrences.reasons(db, matching.id, concepts, batch)
    if scope.documents:  # the generator's own CO, where its file has it
        for pmid, weak in predictions.weak_labels(db, scope.documents, pmids).items():
            if label.gold in weak:
                reasons[label.ui][pmid] = "RetroBM: weakLabel"
            else:
                reasons[label.ui].pop(pmid, None)
    visible, gold = set_gold_apart(label, batch.articles)
    return Candidates(visible, batch.parts, batch.digests, gold, reasons)
