"""Load the neural models on this worker's device, and embed articles and names."""

from pathlib import Path

from pnrelabel.db.computed import analyses, embeddings
from pnrelabel.db.corpus import articles
from pnrelabel.models.card import CARD_FILE, read_card
from pnrelabel.models.encoder.device import pick_device
from pnrelabel.models.encoder.encoder import Encoder
from pnrelabel.models.encoder.scorer import Scorer
from pnrelabel.models.recipe import Schedule
from pnrelabel.models.screen.embedding import Embedder
from pnrelabel.workers.settings import Settings
from pnrelabel.workers.store import Store
from pnrelabel.workers.task import Task

FOREIGN_TOKENS = 512


def load_encoder(task: Task, reference: str, plan: Schedule, outputs: int = 1, seed: int = 0) -> Encoder:
    device = pick_device(task.store.settings.device)
    return Encoder(task.store.model_source(reference), device, plan.max_tokens, outputs, seed)


def load_scorer(store: Store, folder: str) -> Scorer:
    return store.keep("scorer", folder, lambda: open_scorer(store.settings, store.folder(folder)))


def open_scorer(settings: Settings, source: str | Path) -> Scorer:
    """One of our own models reads as many tokens as in training, and is rounded only if it was seen to bear that."""
    tokens, precision = FOREIGN_TOKENS, settings.precision
    if Path(source, CARD_FILE).exists():
        card = read_card(Path(source))
        tokens = card.recipe.train.max_tokens
        precision = "float" if precision == "auto" and not card.bears_int8 else precision
    return Scorer(source, pick_device(settings.device), tokens, precision=precision, token_budget=settings.token_budget)


def load_embedder(store: Store, embedding: tuple[str, int]) -> Embedder:
    reference, tokens = embedding

    def load() -> Embedder:
        device = pick_device(store.settings.device)
        return Embedder(store.model_source(reference), device, tokens, precision=store.settings.precision)

    return store.keep("embedder", embedding, load)


def fetch_models(task: Task) -> None:
    """So that a wrong name fails the run now, and not after hours of preparation."""
    load_encoder(task, task.recipe.train.backbone, task.recipe.train)
    if embedding := task.recipe.screen.embedding:
        load_embedder(task.store, embedding)
    with task.finish():
        pass


def embed(task: Task) -> None:
    embedding_id = task.facts.embedding_id
    assert embedding_id
    assert task.facts.embedder
    with task.store.begin() as db:
        batch = articles.load(
            db, embeddings.missing(db, embedding_id, task.facts.embedded_headings, task.payload["part"])
        )
    vectors = load_embedder(task.store, task.facts.embedder).embed([article.text for article in batch.articles])
    task.result["articles_embedded"] = len(vectors)
    with task.finish() as db:
        embeddings.save(db, embedding_id, batch, vectors)


def embed_names(task: Task) -> None:
    """Once for each MeSH year, so that the screen needs no neural model where it runs."""
    embedding_id, vocabulary = task.facts.embedding_id, task.vocabulary
    assert embedding_id
    assert task.facts.embedder
    with task.store.begin() as db:
        known = embeddings.known_names(db, embedding_id)
    names = sorted(vocabulary.names - known)
    vectors = load_embedder(task.store, task.facts.embedder).embed(names)
    task.result["names_embedded"] = len(names)
    with task.finish() as db:
        embeddings.save_names(db, embedding_id, names, vectors)
        analyses.mark(db, embedding_id, task.facts.vocabulary_id)
