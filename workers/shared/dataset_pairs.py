"""Build the pairs of a dataset's labels, with the signals of one pass of the screen or of both."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from pnrelabel.db.computed import datasets
from pnrelabel.db.corpus import articles
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.models.candidates import SAMPLE_SIZE, Candidates, Target, dataset_scope, gold_target
from pnrelabel.models.dataset.pairs import LabelPairs
from pnrelabel.models.label import Label, kin_of
from pnrelabel.models.screen.decision import Reals
from pnrelabel.workers.facts import Dataset
from pnrelabel.workers.runtime.tuning import one_blas_thread
from pnrelabel.workers.shared.candidates import candidate_headings, heading_counts, load_candidates
from pnrelabel.workers.shared.learning import screen_folder, screen_part
from pnrelabel.workers.shared.packing import LABEL_OVERHEAD, pack
from pnrelabel.workers.shared.relabeler import load_reader
from pnrelabel.workers.step import Stage
from pnrelabel.workers.task import Task


@dataclass(frozen=True)
class Labels:
    concepts: list[str]
    passes: int


def plan_pairs(task: Task, db: Connection, stage: Stage[Labels], passes: int) -> list[Work]:
    """The labels of one host share an item, since siblings are screened together."""
    sizes, most = heading_counts(task, db), task.recipe.dataset.max_label_articles or np.inf
    by_host = groupby(datasets.without_pairs(db, task.facts[Dataset].id, passes), lambda label: label.hosts)
    groups = [(list(labels), int(min(sum(sizes[host] for host in hosts), most))) for hosts, labels in by_host]
    packs = pack(
        ((labels, len(labels) * (LABEL_OVERHEAD + size)) for labels, size in groups), task.store.settings.item_pairs
    )
    each = ([label.ui for labels in some for label in labels] for some in packs)
    return [stage.item(uis[0], Labels(uis, passes)) for uis in each]


@one_blas_thread()
def build_pairs(task: Task, payload: Labels) -> None:
    dataset_id, families, built = task.facts[Dataset].id, defaultdict(list), list[LabelPairs]()
    with task.store.begin() as db:
        for label in datasets.labels_by_ui(db, dataset_id, payload.concepts):
            families[label.hosts, label.hidden].append(label)
        for labels in families.values():
            built += _pairs(task, db, labels, payload.passes)
            task.progress(len(built) / len(payload.concepts))
    with task.finish() as db:
        for pairs in built:
            datasets.save_pairs(db, dataset_id, pairs, payload.passes)


def _pairs(task: Task, db: Connection, labels: Sequence[Label], passes: int) -> Iterator[LabelPairs]:
    """The screen sees the host's articles of all years, as it does for a real concept. Only dated ones are pairs."""
    scope, screened = dataset_scope(task.recipe.dataset), task.recipe.screen.enabled
    dated = [gold_target(task.vocabulary, label, scope) for label in labels]
    seen = Target(labels[0], scope) if screened or len(labels) > 1 else dated[0]
    headings = candidate_headings(task, db, seen)
    pmids = articles.sample(db, task.select(seen.scope, headings), task.recipe.dataset.max_label_articles)
    candidates = load_candidates(task, db, labels, scope, pmids, screened=screened, text=screened)
    has_signals = screened and candidates.pmids
    tables = _signals(task, labels, candidates, candidates.rows(pmids[:SAMPLE_SIZE]), passes) if has_signals else None
    for number, target in enumerate(dated):
        label, all_pmids = target.label, np.array(candidates.pmids, np.int32)
        judged = np.isin(all_pmids, articles.among(db, task.select(target.scope), pmids))
        gold = np.isin(all_pmids, articles.among(db, task.select(scope, frozenset([str(label.gold)])), pmids))
        pairs = LabelPairs(label, all_pmids, gold, candidates.co(label.ui), tables[number] if tables else {})
        yield pairs.take(judged & candidates.have_host(label) if screened else judged)


def _signals(
    task: Task, labels: Sequence[Label], candidates: Candidates, sample: list[int], passes: int
) -> list[dict[str, Reals]]:
    from pnrelabel.models.screen.family import Family
    from pnrelabel.models.screen.fitting import fold_of
    from pnrelabel.models.screen.screen import FOLD_FILE, Reading
    from pnrelabel.models.screen.trees import Trees
    from pnrelabel.models.vectors.table import Vectors

    key = task.store.keep("dataset's vectors", task.facts[Dataset].id, lambda: screen_part(task, "vectors"))
    reader = load_reader(task, key, lambda: Vectors.load(task.store.folder(key)))
    family, reading = Family.of(kin_of(task.vocabulary, labels[0]), reader), Reading(reader, candidates)
    rows, members = list(range(len(candidates.pmids))), [family.members.index(label.ui) for label in labels]
    of_sample = reading.passes(family, sample or rows)
    of_all = of_sample if sample == rows else reading.passes(family, rows, of_sample.sample)
    if passes == 1:
        return list(map(of_all.first_signals, members))
    name = FOLD_FILE.format(fold_of(labels[0]))
    trees = task.store.keep(name, task.facts[Dataset].id, lambda: Trees.load(screen_folder(task, "first_pass") / name))
    sample_chances = of_sample.first_chances(trees)
    chances = sample_chances if of_all is of_sample else of_all.first_chances(trees)
    return [of_all.second_signals(n, chances, of_sample.profile(n, sample_chances).likely) for n in members]
