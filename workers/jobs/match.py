"""Passes over the corpus that every label shares: CO, and the size of each heading."""

from pnrelabel.db.computed import analyses, occurrences
from pnrelabel.db.corpus import articles, citations, semmeddb
from pnrelabel.models.weak.occurrences import Mentions, OccurrenceFinder
from pnrelabel.workers.task import Task


def count_headings(task: Task) -> None:
    with task.finish() as db:
        if analyses.mark(db, task.payload["analysis_id"]):
            citations.count_headings(db)


def match(task: Task) -> None:
    facts, part = task.facts, task.payload["part"]
    finder, known = task.store.keep("finder", facts.matching_id, lambda: _load_finder(task))
    with task.store.begin() as db:
        batch = articles.load_part(db, part)
        mentioned = semmeddb.mentions(db, facts.entity_ids, [article.pmid for article in batch.articles])
    found = []
    for article in batch.articles:
        mentions = [Mentions(cuis, known[file_id]) for file_id, cuis in mentioned[article.pmid]]
        found += [(article.pmid, part, *occurrence) for occurrence in finder.find(article, mentions).items()]
    with task.finish() as db:
        if analyses.mark(db, facts.matching_id, part):
            occurrences.save(db, facts.matching_id, found)
            task.result["articles_matched"] = len(batch.articles)


def _load_finder(task: Task) -> tuple[OccurrenceFinder, dict[int, frozenset[int]]]:
    with task.store.begin() as db:
        cuis = semmeddb.cuis(db, task.facts.umls_ids)
        known = {file_id: semmeddb.known_cuis(db, file_id) for file_id in task.facts.entity_ids}
    return OccurrenceFinder(task.vocabulary, cuis), known
