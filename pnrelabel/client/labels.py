"""Look at labels, and review them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pnrelabel import inputs, reasons, review
from pnrelabel.client.session import Session
from pnrelabel.db.corpus import vocabularies
from pnrelabel.db.labels import labels, published, reviews
from pnrelabel.db.labels.labels import Named
from pnrelabel.db.sql import Connection
from pnrelabel.inputs import Articles, Where
from pnrelabel.models.errors import UsageError
from pnrelabel.workers.request import Entry
from pnrelabel.workers.stages.entries import resolve

SOURCES = ("co", "alo3", "dbm", "imported", "relabel", "review")


class Labels(Session):
    def show_article(self, pmid: int) -> dict[str, Any]:
        """A citation, its published labels with their reasons, and the concepts of its headings that it lacks."""
        with self._store.begin() as db:
            return reasons.article(db, pmid, _vocabulary_id(db) if vocabularies.by_year(db) else None)

    def show_concept(self, concept: str, *, limit: int = 10, articles: Articles = None) -> dict[str, Any]:
        """A concept, by id, name or term, with its precision and up to `limit` of its articles from each source.

        `articles` keeps only those of a file of citations, such as a saved search, or of a list of PMIDs.
        """
        with self._store.begin() as db:
            return reasons.concept(db, self._concept(db, concept), limit, inputs.pmids(articles))

    def review(self, concept: str) -> dict[str, Any]:
        """A concept's decisions, and its precision with a 95% interval, by source and over all."""
        with self._store.begin() as db:
            return reasons.reviewed(db, [self._concept(db, concept).concept_ui])[0]

    def review_sheet(
        self, concept: str, out: Where, *, size: int = 50, sources: Sequence[str] = (), seed: int = 0
    ) -> int:
        """Write a random sample of a concept's unreviewed labels as CSV or TSV. Returns the number of rows."""
        with self._store.begin() as db:
            concept_ui = self._concept(db, concept).concept_ui
            return review.write_sheet(db, Path(out), concept_ui, checked_sources(sources), size, seed)

    def review_load(self, sheet: Where) -> dict[str, Any]:
        """Store all of a sheet's decisions, or none. Returns their counts, and `review` of each concept."""
        with self._store.begin() as db:
            decisions = review.read_sheet(db, Path(sheet), lambda entries: self._concepts(db, entries))
            counts = reviews.save(db, decisions)
            return {"decisions": counts, "concepts": reasons.reviewed(db, {ui for ui, _ in decisions})}

    def review_withdraw(self, concept: str, pmids: Sequence[int]) -> dict[str, Any]:
        """Forget decisions, so that the method decides those articles again. Returns `review` of the concept."""
        with self._store.begin() as db:
            concept_ui = self._concept(db, concept).concept_ui
            review.withdraw(db, concept_ui, pmids)
            return reasons.reviewed(db, [concept_ui])[0]

    def _concept(self, db: Connection, typed: str) -> Named:
        return self._concepts(db, [Entry(text=typed, where="concept")])[0]

    def _concepts(self, db: Connection, entries: Sequence[Entry], mesh_year: int | None = None) -> list[Named]:
        """Loading a vocabulary takes seconds, so that is left for what is not an exact id or name."""
        vocabulary_id = _vocabulary_id(db, mesh_year)
        exact = labels.named(db, vocabulary_id, [entry.text for entry in entries])

        def find(text: str) -> Named:
            if text in exact:
                return exact[text]
            ui = self._store.lookup(vocabulary_id).concept(text).ui
            return Named(ui, self._store.vocabulary(vocabulary_id).holders[ui].ui, vocabulary_id)

        return resolve(entries, find)


def checked_sources(sources: Sequence[str]) -> list[str] | None:
    given = [source.lower() for source in ([sources] if isinstance(sources, str) else sources)]
    if unknown := [source for source in given if source not in SOURCES]:
        raise UsageError(f"there is no source {unknown[0]!r}; choose from {', '.join(SOURCES)}")
    return given or None


def _vocabulary_id(db: Connection, mesh_year: int | None = None) -> int:
    return vocabularies.choose(db, mesh_year or published.mesh_year(db))[1]
