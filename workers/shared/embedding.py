"""Give articles and names their vectors. Both learning and labelling have a step for it."""

from collections.abc import Iterable

from pnrelabel.db.computed import analyses, embeddings
from pnrelabel.db.corpus import articles
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.models.recipe import Embedding
from pnrelabel.workers.facts import Mesh, Vectors
from pnrelabel.workers.step import Cost, Nothing, Part, Stage
from pnrelabel.workers.task import Task

MOST_HEADINGS = 2000  # beyond this, nearly every article has one of them


def plan_embedding(task: Task, db: Connection, embedding: Embedding, hosts: Iterable[str]) -> list[Work]:
    """Only articles that can be candidates of these hosts get a vector."""
    family = task.vocabulary.family(hosts)
    vectors = Vectors(
        id=analyses.find(db, f"embedding by {embedding.embedder}, {embedding.tokens} tokens"),
        embedding=embedding,
        headings=sorted(family) if len(family) <= MOST_HEADINGS else None,
    )
    task.facts.give(vectors)
    parts = embeddings.incomplete_parts(db, vectors.id, vectors.headings)
    work = [ARTICLES.item(f"{task.item.key}.{part}", Part(part), size=size) for part, size in parts.items()]
    if not analyses.is_marked(db, vectors.id, task.facts[Mesh].vocabulary_id):
        work.insert(0, NAMES.item(task.item.key, Nothing()))
    return work


def embed_articles(task: Task, payload: Part) -> None:
    from pnrelabel.workers.shared.neural import load_embedder

    wanted = task.facts[Vectors]
    with task.store.begin() as db:
        batch = articles.load(db, embeddings.missing(db, wanted.id, wanted.headings, payload.part))
    vectors = load_embedder(task.store, wanted.embedding).embed([article.text for article in batch.articles])
    task.result["articles_embedded"] = len(vectors)
    with task.finish() as db:
        embeddings.save(db, wanted.id, batch, vectors)


def embed_names(task: Task, _: Nothing) -> None:
    """Once for each MeSH year, so that the screen needs no neural model where it runs."""
    from pnrelabel.workers.shared.neural import load_embedder

    wanted = task.facts[Vectors]
    with task.store.begin() as db:
        known = embeddings.known_names(db, wanted.id)
    names = sorted(task.vocabulary.names - known)
    vectors = load_embedder(task.store, wanted.embedding).embed(names)
    task.result["names_embedded"] = len(names)
    with task.finish() as db:
        embeddings.save_names(db, wanted.id, names, vectors)
        analyses.mark(db, wanted.id, task.facts[Mesh].vocabulary_id)


NAMES = Stage("names", "Embed names", "gpu", Nothing, embed_names)
ARTICLES = Stage("embed", "Embed articles", "gpu", Part, embed_articles, Cost("articles_embedded", bytes=950))
