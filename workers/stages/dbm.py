"""Have DBM trained for a run's labels: one model for each set of earlier articles."""

from collections import defaultdict
from collections.abc import Iterator

from pnrelabel.db.computed import trained
from pnrelabel.db.labels import pools
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import ledger
from pnrelabel.models.errors import UsageError
from pnrelabel.workers.request import Voters, fingerprint
from pnrelabel.workers.task import Task

MOST_LABELS = 1000  # its training articles are held in memory


def train_seeds(task: Task, db: Connection) -> Iterator[ledger.Work]:
    if "dbm" not in task.request.bases:
        return
    recipe, groups = task.recipe, defaultdict(list)
    for pool in pools.of_run(db, task.run.id):
        groups[pool.target.history].append(pool)
    for group in groups.values():
        if len(group) > MOST_LABELS:
            raise UsageError(f"DBM takes at most {MOST_LABELS:,} labels, not {len(group):,}; choose with --concepts")
        labels = [
            (p.target.label.ui, p.target.label.hosts, p.target.history, sorted(p.target.headings or ())) for p in group
        ]
        plan = recipe.dbm.model_dump(exclude={"seeds"})
        shared = task.facts.corpus, task.facts.matching, labels, recipe.candidates, recipe.train.backbone, plan
        seeds = {seed: fingerprint(shared, seed) for seed in recipe.dbm.seeds}
        task.facts.voters.append(Voters(concepts=[pool.target.label.ui for pool in group], seeds=list(seeds.values())))
        for seed, key in seeds.items():
            if not trained.seed(db, key):
                yield ledger.Work("dbm", key, {"seed": seed, "fingerprint": key, "pools": [p.id for p in group]}, "gpu")
