"""The articles that a pool has considered."""

from collections.abc import Iterator, Sequence

from pnrelabel.db.corpus import articles
from pnrelabel.db.labels.pools import Pool
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.runs import Run
from pnrelabel.workers.facts import Facts, Matching

BATCH = 2000


def of_pool(db: Connection, run: Run, pool: Pool) -> set[int]:
    """PMIDs, in the corpus as the run saw it."""
    matching = Facts(run.facts)[Matching]
    selected = articles.Selected(matching.id, matching.through, pool.target.scope, pool.headings or ())
    return set(articles.pmids(db, selected).tolist())


def texts(db: Connection, pmids: Sequence[int], through: int | None = None) -> Iterator[tuple[str, str]]:
    """The title and the abstract of each, as they were at that part, or else as they are now."""
    for start in range(0, len(pmids), BATCH):
        batch = pmids[start : start + BATCH]
        loaded = {a.pmid: (a.title, a.abstract) for a in articles.load(db, batch, through).articles}
        yield from (loaded.get(pmid, ("", "")) for pmid in batch)  # a citation may just have been deleted
