"""Rank each article's concepts, and give the best of them with their reasons."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pnrelabel.db.sql import Json
from pnrelabel.labels.reasons import telling_sentence
from pnrelabel.suggesting.given import Given
from pnrelabel.suggesting.judging import Judge, Judged, is_in_scope
from pnrelabel.suggesting.kit import Kit
from pnrelabel.workers.runtime.tuning import one_blas_thread, rare_collections
from pnrelabel.workers.store import Store


class Ranking:
    def __init__(self, store: Store, kit: Kit, limit: int, min_score: float) -> None:
        self._store, self._kit, self._limit, self._min_score = store, kit, limit, min_score
        self._without_profile: set[str] = set()
        self._has_screened = False

    @property
    def notes(self) -> Iterator[str]:
        card = self._kit.model.card
        if self._without_profile:
            yield (
                f"no published labels of this model and MeSH say what is usual for {len(self._without_profile):,} of "
                "the headings' concepts, so the given citations stood in; with few of them, the probabilities are rough"
            )
        if self._has_screened and card.runs_encoder(card.recipe.screen):
            yield "a run would also let this model's encoder read the pairs in doubt, which can change their labels"

    @one_blas_thread()
    @rare_collections()
    def of_batch(self, batch: Sequence[Given]) -> list[Json]:
        found = defaultdict(list)
        with self._store.begin() as db:
            judge = Judge(self._kit, db, batch)
            for pair in judge.pairs():
                if pair.probability >= self._min_score:
                    found[pair.pmid].append(pair)
                    self._has_screened |= pair.source in ("co", "relabel")
        self._without_profile |= judge.without_profile
        return [self._of_article(given, found[given.article.pmid]) for given in batch]

    def _of_article(self, given: Given, pairs: list[Judged]) -> Json:
        best = sorted(pairs, key=lambda pair: (-pair.probability, pair.target.label.ui))[: self._limit]
        suggestions = [self._suggestion(given, pair) for pair in best]
        return {"number": given.number, "pmid": given.pmid, "title": given.article.title, "suggestions": suggestions}

    def _suggestion(self, given: Given, pair: Judged) -> Json:
        card, label, article = self._kit.model.card, pair.target.label, given.article
        decision, descriptor = card.recipe.decision, self._kit.vocabulary.descriptors[label.gold or label.hosts[0]]
        threshold = card.threshold(decision) if article.headings else card.text_threshold(decision)
        is_considered = is_in_scope(pair.target, given) and (pair.source != "text" or decision.without_host)
        terms = [label.name, *(term.text for term in label.concept.terms)]
        return {
            "concept_ui": label.ui,
            "concept": label.name,
            "descriptor_ui": descriptor.ui,
            "descriptor": descriptor.name,
            "probability": pair.probability,
            "threshold": threshold,
            "would_label": pair.source == "example" or (is_considered and pair.probability > threshold),
            "source": pair.source,
            "reason": pair.reason,
            "sentence": telling_sentence(article, pair.reason, terms, label.host_name),
        }
