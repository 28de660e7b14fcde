"""Fix which articles the run sees, and make the passes over them that all labels share: CO, and heading counts."""

from collections.abc import Iterator

from pnrelabel.db.computed import analyses, occurrences
from pnrelabel.db.corpus import articles, files, heading_counts, history
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import runs
from pnrelabel.db.work.ledger import Work
from pnrelabel.models.weak import concept_occurrence
from pnrelabel.workers.facts import Matching, Mesh
from pnrelabel.workers.shared.finding import load_finder, load_mentions
from pnrelabel.workers.step import Cost, Nothing, Part, Stage, Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> Iterator[Work]:
    vocabulary_id = task.facts[Mesh].vocabulary_id
    through, corpus = _state(db)
    entity_ids = files.loaded(db, "entities")
    umls_ids = files.loaded(db, "umls") if entity_ids else []
    inputs = files.fingerprint(db, [vocabulary_id, *umls_ids, *entity_ids])
    signature = f"CO by matcher {concept_occurrence.VERSION} from {inputs}"
    matching = Matching(
        id=analyses.find(db, signature),
        signature=signature,
        corpus=corpus,
        through=through,
        umls_ids=umls_ids,
        entity_ids=entity_ids,
    )
    task.facts.give(matching)
    cited = files.loaded(db, "medline", "retrobm", "baseline", *["predictions"] * ("imported" in task.request.bases))
    runs.note_files(db, task.run.id, [vocabulary_id, *cited, *umls_ids, *entity_ids])
    if not heading_counts.has(db, through):
        yield COUNT.item("headings", Nothing())
    for part in analyses.unmarked_parts(db, matching.id, through):
        yield MATCH.item(str(part), Part(part))


def _state(db: Connection) -> tuple[int, str]:
    """The last part, and the fingerprint of the files up to it, though another may finish loading at any moment."""
    while True:
        through, corpus = history.last_part(db), files.corpus(db)
        if history.last_part(db) == through:
            return through, corpus


def count_headings(task: Task, _: Nothing) -> None:
    with task.finish() as db:
        heading_counts.count(db, task.facts[Matching].through)


def match(task: Task, payload: Part) -> None:
    matching, part = task.facts[Matching], payload.part
    with task.store.begin() as db:
        batch = articles.load_part(db, part)
        mentioned = load_mentions(task, db, batch.articles)
    found = []
    for article in batch.articles:
        reasons = load_finder(task).find(article, mentioned.get(article.pmid, ()))
        found += [occurrences.Occurrence(article.pmid, part, ui, reason) for ui, reason in reasons.items()]
    with task.finish() as db:
        if analyses.mark(db, matching.id, part):
            occurrences.save(db, matching.id, found)
            task.result["articles_matched"] = len(batch.articles)


COUNT = Stage("count", "Count headings", "cpu", Nothing, count_headings)
MATCH = Stage("match", "Match terms", "cpu", Part, match, Cost("articles_matched", bytes=700, core_seconds=3.2e-4))
STEP = Step(plan, (COUNT, MATCH), needs=(Mesh,), gives=(Matching,))
