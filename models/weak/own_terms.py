"""Find the terms that users have typed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

from pnrelabel.models.article import Article
from pnrelabel.models.mesh.vocabulary import Concept, Term
from pnrelabel.models.weak.concept_occurrence import Matcher
from pnrelabel.models.weak.matching.forms import forms
from pnrelabel.models.weak.matching.tokens import FUNCTION_WORDS, token_words, word_key
from pnrelabel.models.weak.occurrences import by_terms


class OwnTerms:
    """In MeSH, a longer term hides the shorter ones inside it. Here no concept's terms may affect another's."""

    def __init__(self, terms: Mapping[str, Sequence[str]]) -> None:
        """`terms` is by concept."""
        concepts = {ui: Concept(ui, some[0], False, tuple(map(Term, some))) for ui, some in terms.items() if some}
        self._all = Matcher(concepts.values()) if concepts else None
        self._alone = cache(lambda ui: Matcher([concepts[ui]]))
        words = {ui: _words(concept) for ui, concept in concepts.items()}
        users = defaultdict(set)
        for ui, its_words in words.items():
            for word in its_words:
                users[word].add(ui)
        self._sharing_words = cache(lambda ui: {ui}.union(*(users[word] for word in words[ui])))

    def find(self, article: Article) -> dict[str, str]:
        """Concept -> reason. One search for all tells which are worth a search of their own."""
        suspects = set[str]().union(*map(self._sharing_words, by_terms(self._all, article))) if self._all else ()
        return {ui: reason for suspect in suspects for ui, reason in by_terms(self._alone(suspect), article).items()}


def _words(concept: Concept) -> set[str]:
    """As the matcher sees them, which finds "non-smoker" in "nonsmoker" too."""
    chunks = (chunk for text, _, _ in forms(concept) for chunk in text.split())
    return {word_key(word) for chunk in chunks for word in token_words(chunk)}.difference(FUNCTION_WORDS)
