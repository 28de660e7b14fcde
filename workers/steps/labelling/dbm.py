"""Train DBM, if it is one of the run's bases: one model for each set of articles that it may learn from."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import cast

from pnrelabel.db.computed import trained
from pnrelabel.db.corpus import articles
from pnrelabel.db.labels import pools
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.models.candidates import Candidates
from pnrelabel.models.card import SeedSummary
from pnrelabel.models.errors import UsageError
from pnrelabel.models.label import Label
from pnrelabel.models.weak.bases import Positives
from pnrelabel.workers.facts import Dbm, Matching, Mesh, Voters
from pnrelabel.workers.request import fingerprint
from pnrelabel.workers.shared.candidates import candidate_headings, load_candidates
from pnrelabel.workers.shared.checkpoints import Seed, seed_training
from pnrelabel.workers.step import Stage, Step
from pnrelabel.workers.task import Task

MOST_LABELS = 1000  # its training articles are held in memory


@dataclass(frozen=True)
class DbmSeed(Seed):
    pools: list[int]


def plan(task: Task, db: Connection) -> list[Work]:
    if "dbm" not in task.request.bases:
        return []
    groups = defaultdict(list)
    for pool in pools.of_run(db, task.run.id):
        groups[pool.target.history].append(pool)
    voters, work = [], []
    for group in groups.values():
        if len(group) > MOST_LABELS:
            raise UsageError(f"DBM takes at most {MOST_LABELS:,} labels, not {len(group):,}; choose with --concepts")
        seeds = _seeds(task, group)
        voters.append(Voters(concepts=[p.target.label.ui for p in group], seeds=[seed.fingerprint for seed in seeds]))
        work += [DBM.item(seed.fingerprint, seed) for seed in seeds if not trained.seed(db, seed.fingerprint)]
    if voters:
        task.facts.give(Dbm(voters=voters))
    return work


def _seeds(task: Task, group: list[pools.Pool]) -> list[DbmSeed]:
    matching, recipe, targets = task.facts[Matching], task.recipe, [pool.target for pool in group]
    labels = [(t.label.ui, t.label.hosts, t.history, sorted(t.headings or ())) for t in targets]
    tuning = recipe.dbm.model_dump(exclude={"seeds"})
    shared = matching.corpus, matching.signature, labels, recipe.candidates, recipe.train.backbone, tuning
    return [DbmSeed(n, fingerprint(shared, n), [pool.id for pool in group]) for n in dict.fromkeys(recipe.dbm.seeds)]


def train(task: Task, seed: DbmSeed) -> None:
    from pnrelabel.models.weak import dbm
    from pnrelabel.workers.shared.neural import load_encoder

    tuning = task.recipe.dbm
    with task.store.begin() as db:
        examples = dbm.weakly_labelled(_history(task, db, pool) for pool in pools.get(db, task.run.id, seed.pools))
    encoder = load_encoder(task, task.recipe.train.backbone, tuning, len(seed.pools), seed.seed)
    with seed_training(task, seed) as watcher:
        history = dbm.train_dbm(encoder, *examples, tuning, seed.seed, watcher)
        encoder.save(watcher.weights)
        watcher.finish(cast(SeedSummary, asdict(history)))


def _history(task: Task, db: Connection, pool: pools.Pool) -> tuple[Label, Candidates]:
    """The label, with the candidates that DBM may learn it from."""
    target = pool.target
    headings = candidate_headings(task, db, target)
    pmids = articles.pmids(db, task.select(target.history, headings))
    return target.label, load_candidates(task, db, [target.label], target.history, pmids.tolist())


def predict(task: Task, labels: list[Label], candidates: Candidates) -> list[Positives]:
    """Let the trained seeds vote."""
    from pnrelabel.models.encoder.encoder import Encoder
    from pnrelabel.models.weak import dbm
    from pnrelabel.workers.shared.neural import load_encoder

    voters = next(voters for voters in task.facts[Dbm].voters if labels[0].ui in voters.concepts)

    def load() -> list[Encoder]:
        with task.store.begin() as db:
            seeds = [trained.seed(db, key) for key in voters.seeds]
        return [load_encoder(task, seed.folder, task.recipe.dbm, len(voters.concepts)) for seed in seeds if seed]

    encoders = task.store.keep("dbm", tuple(voters.seeds), load)
    texts = [article.text for article in candidates.articles]
    shares = dbm.vote([encoder.logits(texts, task.store.settings.token_budget) for encoder in encoders])
    return [dbm.verdicts(shares[:, voters.concepts.index(label.ui)], len(encoders)) for label in labels]


DBM = Stage("dbm", "Train DBM", "gpu", DbmSeed, train)
STEP = Step(plan, (DBM,), needs=(Mesh, Matching), gives=(Dbm,))
