"""Measure the method's labels against a user's answers. Nothing is stored."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pnrelabel import export
from pnrelabel.db.labels import given, pools
from pnrelabel.db.sql import Connection, Json
from pnrelabel.db.work import runs
from pnrelabel.measuring import answers, candidates
from pnrelabel.measuring.answers import Answers
from pnrelabel.models.errors import NotFoundError, UsageError
from pnrelabel.models.quality.gold import Judged, is_term_match, measure
from pnrelabel.running import inputs
from pnrelabel.running.inputs import Articles, Where
from pnrelabel.workers.facts import Facts, Mesh
from pnrelabel.workers.store import Store

COLUMNS = ("concept_ui", "concept", "pmid", "gold", "term_match", "source", "score", "predicted", "title", "abstract")


class LeftOut(NamedTuple):
    """An answer that is not counted."""

    line: int | None
    concept_ui: str
    pmid: int
    why: str


@dataclass(frozen=True)
class Case:
    """One concept's side of the comparison."""

    speaker: given.Speaker
    among: set[int] | None  # the articles that are judged, which concepts can share; None for the whole store
    but: set[int]  # those of them that cannot be judged
    gold: set[int]
    labels: dict[int, given.Label]

    @property
    def judged(self) -> Judged:
        matched = {pmid for pmid, label in self.labels.items() if is_term_match(label.reason)}
        return Judged(self.speaker.concept_ui, self.speaker.concept, self.gold, self.labels.keys(), matched)


def evaluate(
    store: Store, db: Connection, gold: Where, run_id: int | None, articles: Articles, pairs: Where | None
) -> Json:
    planned = export.plan_table(Path(pairs), COLUMNS) if pairs else None
    if planned and any(_is_same_file(planned.path, other) for other in (gold, articles)):
        raise UsageError(f"{pairs} is one of the inputs, so it is kept; write the pairs under another name")
    mesh_year = Facts(runs.with_labels(db, run_id).facts)[Mesh].year if run_id else None
    wanted = None if (listed := inputs.pmids(articles)) is None else set(listed)
    answered = answers.read(store, db, gold, mesh_year, has_articles=wanted is not None)
    present = given.in_store(db, answered.pmids.union(wanted or ()))
    cases, left_out = _cases(db, answered, run_id, present, wanted)
    if not cases:
        counts = Counter(row.why for row in left_out)
        reasons = "; ".join(f"{why}: {count:,}" for why, count in counts.most_common())
        raise NotFoundError(f"{answered.name}: none of the answers can be judged ({reasons})")
    sizes = [len(case.among) - len(case.but) for case in cases if case.among is not None]
    result = {
        "answers": answered.name,
        "run": run_id,
        "judged": answered.extent,
        "judged_pairs": sum(sizes) if sizes else None,
        **measure([case.judged for case in cases]),
        "left_out": [row._asdict() for row in sorted(left_out, key=lambda row: row.line or 0)],
        "unanswered": answered.unanswered,
        "articles_not_in_store": len(wanted - present) if wanted else 0,
    }
    if planned:
        return result | {"pairs": {"out": str(pairs), "rows": export.write_rows(planned, _rows(db, cases))}}
    return result


def _is_same_file(path: Path, other: Articles) -> bool:
    return isinstance(other, str | os.PathLike) and path.resolve() == Path(other).resolve()


def _cases(
    db: Connection, answered: Answers, run_id: int | None, present: set[int], wanted: set[int] | None
) -> tuple[list[Case], list[LeftOut]]:
    """`present` has those of the listed and the `wanted` articles that are in the store."""
    speakers = {speaker.concept_ui: speaker for speaker in given.speakers(db, answered.by_concept, run_id)}
    usable = present if wanted is None else present & wanted
    newer = cache(lambda through: given.loaded_after(db, usable, through))
    cases, left_out = [], []
    for ui, own in sorted(answered.by_concept.items()):
        if not (speaker := speakers.get(ui)):
            why = "concept not in the run" if run_id else "concept not published"
            left_out += [LeftOut(answer.line, ui, pmid, why) for pmid, answer in own.items()]
            continue
        among = _among(answered, ui, usable)
        labels = given.labels(db, speaker, among)
        reasons = dict.fromkeys(newer(speaker.through).difference(labels), "article newer than the run")
        reasons |= {pmid: "given as an example" for pmid, label in labels.items() if label.source == "example"}
        but = set(reasons) if among is None else among.intersection(reasons)
        reasons |= dict.fromkeys(own.keys() - usable, "article not among those given")
        reasons |= dict.fromkeys(own.keys() - present, "article not in the store")
        left_out += [LeftOut(answer.line, ui, pmid, reasons[pmid]) for pmid, answer in own.items() if pmid in reasons]
        # Against the whole store, a list of which nothing is left would only make every label wrong.
        if (own.keys() - reasons.keys()) if among is None else len(among) > len(but):
            gold = {pmid for pmid, answer in own.items() if answer.right and pmid not in reasons}
            cases.append(Case(speaker, among, but, gold, {p: label for p, label in labels.items() if p not in but}))
    return cases, left_out


def _among(answered: Answers, concept_ui: str, usable: set[int]) -> set[int] | None:
    match answered.extent:
        case "decided pairs" | "listed pairs":
            return usable.intersection(answered.by_concept[concept_ui])
        case "listed articles" | "given articles":
            return usable
        case "whole store":
            return None


def _rows(db: Connection, cases: Sequence[Case]) -> Iterator[Sequence[object]]:
    for case in cases:
        judged, among = case.judged, _considered(db, case) if case.among is None else case.among
        pmids = sorted(among - case.but)
        for pmid, text in zip(pmids, candidates.texts(db, pmids), strict=True):
            label = case.labels.get(pmid)
            source, score = (label.source, label.score) if label else (None, None)
            gold, matched, predicted = (int(pmid in kind) for kind in (judged.gold, judged.matched, judged.labelled))
            yield judged.concept_ui, judged.name, pmid, gold, matched, source, score, predicted, *text


def _considered(db: Connection, case: Case) -> set[int]:
    """They stand for the whole store, whose other articles are neither gold nor labelled, and so change no measure."""
    run = runs.get(db, case.speaker.run_id)
    (pool,) = pools.get(db, run.id, [case.speaker.pool_id])
    return given.in_store(db, candidates.of_pool(db, run, pool)).union(case.gold, case.labels)
