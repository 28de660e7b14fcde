"""Find the terms that users have typed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

from pnrelabel.models.article import Article
from pnrelabel.models.mesh.vocabulary import Concept, Term
from pnrelabel.models.text.keys import name_keys
from pnrelabel.models.weak.concept_occurrence import Matcher
from pnrelabel.models.weak.occurrences import by_terms


class OwnTerms:
    """In MeSH, a longer term hides the shorter ones inside it. Here no concept's terms may affect another's."""

    def __init__(self, terms: Mapping[str, Sequence[str]]) -> None:
        """`terms` is by concept."""
        concepts = {ui: Concept(ui, some[0], False, tuple(map(Term, some))) for ui, some in terms.items() if some}
        self._all = Matcher(concepts.values()) if concepts else None
        self._alone = cache(lambda ui: Matcher([concepts[ui]]))
        roots = {ui: {root for text in terms[ui] for _, _, root in name_keys(text)} for ui in concepts}
        users = defaultdict(set)
        for ui, its_roots in roots.items():
            for root in its_roots:
                users[root].add(ui)
        self._sharing_words = cache(lambda ui: {ui}.union(*(users[root] for root in roots[ui])))

    def find(self, article: Article) -> dict[str, str]:
        """Concept -> reason. One search for all tells which are worth a search of their own."""
        suspects = set[str]().union(*map(self._sharing_words, by_terms(self._all, article))) if self._all else ()
        return {ui: reason for suspect in suspects for ui, reason in by_terms(self._alone(suspect), article).items()}
