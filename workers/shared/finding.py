"""Load what CO needs: the term matcher, once for each process, and what SemMedDB says of some articles."""

from collections.abc import Sequence

from pnrelabel.db.corpus import semmeddb
from pnrelabel.db.sql import Connection
from pnrelabel.models.article import Article
from pnrelabel.models.weak.occurrences import Mentions, OccurrenceFinder
from pnrelabel.workers.facts import Matching
from pnrelabel.workers.task import Task


def load_finder(task: Task) -> OccurrenceFinder:
    matching = task.facts[Matching]

    def load() -> OccurrenceFinder:
        return OccurrenceFinder(task.vocabulary, task.store.transact(lambda db: semmeddb.cuis(db, matching.umls_ids)))

    return task.store.keep("finder", matching.id, load)


def load_mentions(task: Task, db: Connection, articles: Sequence[Article]) -> dict[int, list[Mentions]]:
    """By PMID."""
    matching = task.facts[Matching]
    known = task.store.keep("cuis", matching.id, lambda: {n: semmeddb.known_cuis(db, n) for n in matching.entity_ids})
    found = semmeddb.mentions(db, matching.entity_ids, [article.pmid for article in articles])
    return {pmid: [Mentions(cuis, known[n]) for n, cuis in by_file.items()] for pmid, by_file in found.items()}
