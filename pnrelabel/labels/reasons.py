"""One article or one concept, with its labels and the reason for each."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict

from pnrelabel.db.corpus import articles, own_concepts, vocabularies
from pnrelabel.db.labels import labels, reviews
from pnrelabel.db.labels.labels import Given
from pnrelabel.db.labels.recovered import Sample
from pnrelabel.db.sql import Connection, Json
from pnrelabel.labels.choosing import current_vocabulary
from pnrelabel.models.article import Article
from pnrelabel.models.errors import NotFoundError
from pnrelabel.models.mesh.own import Definition
from pnrelabel.models.mesh.vocabulary import Concept, Term
from pnrelabel.models.quality import precision
from pnrelabel.models.text import sentences
from pnrelabel.running import inputs

BATCH = 2000


def telling_sentence(cited: Article, reason: str, terms: Iterable[str], host_name: str) -> str:
    """The sentence or the keywords that have the matched words, or else the most telling one."""
    kind, _, words = reason.partition(": ")
    if kind == "keyword" and cited.keywords:
        return f"Keywords: {'; '.join(cited.keywords)}"
    matched = kind in ("term", "substring") and sentences.holding(words, cited.title, cited.abstract)
    return matched or sentences.most_telling(terms, host_name, cited.title, cited.abstract)


def telling_sentences(db: Connection, given: Sequence[Given | Sample]) -> list[str]:
    wordings, found = labels.wordings(db, {(label.run_id, label.concept_ui) for label in given}), []
    for start in range(0, len(given), BATCH):
        batch = given[start : start + BATCH]
        loaded = {a.pmid: a for a in articles.load(db, {label.pmid for label in batch}).articles}
        for label in batch:
            cited = loaded.get(label.pmid) or Article(label.pmid, "")  # its citation may just have been deleted
            found.append(telling_sentence(cited, label.reason, *wordings[label.run_id, label.concept_ui]))
    return found


def explained(db: Connection, given: Sequence[Given]) -> list[Json]:
    pairs = zip(given, telling_sentences(db, given), strict=True)
    return [asdict(label) | {"sentence": sentence} for label, sentence in pairs]


def article(db: Connection, pmid: int) -> Json:
    pmid = inputs.pmid(pmid)
    details = articles.details(db, pmid)
    if details is None:
        raise NotFoundError(f"PMID {pmid} is not in the store")
    given = labels.of_article(db, pmid)
    held = vocabularies.concepts_of(db, current_vocabulary(db), details.headings) if vocabularies.by_year(db) else []
    possible = {c.ui for c in held if c.subordinate} | own_concepts.under(db, [c.ui for c in held]).keys()
    lacking = possible - {label.concept_ui for label in given}
    return details._asdict() | {
        "heading_names": vocabularies.descriptor_names(db, details.headings),
        "labels": explained(db, given),
        "not_given": _why_not(db, pmid, lacking),
    }


def _why_not(db: Connection, pmid: int, concept_uis: Collection[str]) -> list[dict[str, str]]:
    why = dict.fromkeys(concept_uis, "not run")
    why |= dict.fromkeys(labels.origins(db, concept_uis), "not found")
    why |= dict.fromkeys(labels.awaiting(db, pmid, concept_uis), "newer than the run")
    why |= dict.fromkeys(set(reviews.rejected(db, pmid)) - own_concepts.removed_ids(db), "rejected")
    names = vocabularies.concept_names(db, why)
    return [{"concept_ui": ui, "concept": names[ui], "why": why[ui]} for ui in sorted(why, key=names.__getitem__)]


def concept(db: Connection, named: labels.Named, limit: int, pmids: list[int] | None) -> Json:
    ui, holder, vocabulary_id = named
    siblings = {c.ui: c for c in vocabularies.concepts_of(db, vocabulary_id, [holder])}
    defined = own_concepts.get(db, ui) or Definition(ui, "")
    found = siblings.get(ui) or Concept(ui, defined.name, preferred=False, terms=tuple(map(Term, defined.wordings)))
    subordinate = {c.ui: c.name for c in siblings.values() if c.subordinate} | own_concepts.under(db, siblings)
    best, origin = labels.of_concept(db, ui, limit, pmids), labels.origins(db, [ui]).get(ui)
    return {
        "concept_ui": ui,
        "name": found.name,
        "descriptor_ui": holder,
        "descriptor": vocabularies.descriptor_names(db, [holder])[holder],
        "scope_note": found.scope_note,
        "terms": [term.text for term in found.terms],
        "subordinate_concepts": subordinate if found.preferred else {},
        "own": defined.host_concept_ui is not None,
        "own_terms": list(defined.terms),
        "not_terms": list(defined.not_terms),
        "examples": list(defined.examples),
        "origin": origin._asdict() | {"hosts": _names(db, origin.hosts)} if origin else None,
        "counts": best.totals,
        "review": reviewed(db, [ui])[0],
        "articles": explained(db, best.labels),
    }


def _names(db: Connection, descriptor_uis: Sequence[str]) -> dict[str, str]:
    names = vocabularies.descriptor_names(db, descriptor_uis)
    return {ui: names[ui] for ui in descriptor_uis}


def reviewed(db: Connection, concept_uis: Collection[str]) -> list[Json]:
    """Each concept's decisions, and the precision that they give to each source and to all together."""
    names, origins = vocabularies.concept_names(db, concept_uis), labels.origins(db, concept_uis)
    decisions, tallies = reviews.of_concepts(db, concept_uis), reviews.tallies(db, concept_uis)
    return [
        {
            "concept_ui": ui,
            "concept": names[ui],
            "published": ui in origins,
            "accepted": [pmid for pmid, accepted in decisions[ui].items() if accepted],
            "rejected": [pmid for pmid, accepted in decisions[ui].items() if not accepted],
            "sources": {source: _measured([tally]) for source, tally in tallies[ui].items()},
            "all": _measured(tallies[ui].values()),
        }
        for ui in sorted(concept_uis)
    ]


def _measured(tallies: Collection[precision.Tally]) -> dict[str, float | None]:
    counts = {name: sum(getattr(tally, name) for tally in tallies) for name in precision.Tally._fields}
    estimate = precision.estimate(tallies)
    return {**counts, **(estimate._asdict() if estimate else dict.fromkeys(precision.Estimate._fields))}
