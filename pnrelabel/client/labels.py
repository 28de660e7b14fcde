"""Look at labels."""

from typing import Any

from pnrelabel import reasons
from pnrelabel.client.session import Session


class Labels(Session):
    def show_article(self, pmid: int) -> dict[str, Any]:
        """A citation, with its published labels and their reasons."""
        with self._store.begin() as db:
            return reasons.article(db, pmid)

    def show_concept(self, concept: str, *, limit: int = 10) -> dict[str, Any]:
        """A concept, by id, name or term, with up to `limit` of its articles from each source."""
        return reasons.concept(self._store, concept, limit)
