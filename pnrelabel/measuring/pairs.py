"""Write all the pairs of a run's test, with the gold, the verdicts and the scores."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from pnrelabel import export
from pnrelabel.db.labels import evaluations, pools
from pnrelabel.db.labels.evaluations import Outcome
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import runs
from pnrelabel.measuring import candidates
from pnrelabel.models.errors import NotFoundError
from pnrelabel.models.label import Label
from pnrelabel.models.quality.evaluation import Outcomes
from pnrelabel.workers.facts import Facts, Matching


def write(db: Connection, run_id: int, path: Path) -> int:
    """Returns the number of pairs."""
    run, measured = runs.get(db, run_id), evaluations.of_run(db, run_id)
    if not measured:
        raise NotFoundError(f"run {run_id} has no measures, and so no pairs")
    if evaluations.lacks_articles(db, run_id):
        raise NotFoundError(
            f"articles have been revised since run {run_id}, and their earlier records are no longer kept, "
            "so its pairs would be incomplete; evaluate again"
        )
    bases, threshold = list(dict.fromkeys(row["base"] for row in measured["methods"])), measured["threshold"]
    verdicts: dict[str, tuple[str, float | None]] = {base: (base, None) for base in bases}
    if threshold is not None:
        verdicts |= {f"{base}_relabelled": (base, threshold) for base in bases if base != "co"}
    columns = ("concept_ui", "concept", "pmid", "gold", *verdicts, "score", "predicted", "title", "abstract")
    return export.write_rows(export.plan_table(path, columns), _rows(db, run, list(verdicts.values()), threshold))


def _rows(
    db: Connection, run: runs.Run, verdicts: Sequence[tuple[str, float | None]], threshold: float | None
) -> Iterator[Sequence[object]]:
    stored: dict[int, dict[int, Outcome]] = defaultdict(dict)
    for outcome in evaluations.outcomes(db, run.id):
        stored[outcome.pool_id][outcome.pmid] = outcome
    for pool in sorted(pools.of_run(db, run.id, "test"), key=lambda pool: pool.target.label.ui):
        label, pmids = pool.target.label, sorted(candidates.of_pool(db, run, pool).union(stored[pool.id]))
        found = _outcomes(label, pmids, stored[pool.id], [base for base, _ in verdicts])
        flags = np.column_stack([found.gold, *(found.predicted(*verdict) for verdict in verdicts)]).astype(int)
        scores = np.where(found.bases["co"] & (not found.judges_hits), 1.0, found.probabilities)
        predicted = found.predicted("co", threshold).astype(int)
        texts = candidates.texts(db, pmids, Facts(run.facts)[Matching].through)
        cells = zip(pmids, flags.tolist(), scores.tolist(), predicted.tolist(), texts, strict=True)
        for pmid, said, score, last, text in cells:
            yield label.ui, label.name, pmid, *said, None if threshold is None else score, last, *text


def _outcomes(label: Label, pmids: Sequence[int], stored: Mapping[int, Outcome], bases: Sequence[str]) -> Outcomes:
    """A candidate that has no stored outcome is negative for everyone."""
    negative = Outcome(pool_id=0, pmid=0, part=0, gold=False, bases=[])
    rows = [stored.get(pmid, negative) for pmid in pmids]
    return Outcomes(
        [label],
        np.zeros(len(rows), np.intp),
        np.array([row.gold for row in rows], bool),
        {base: np.array([base in row.bases for row in rows], bool) for base in bases},
        np.array([row.probability for row in rows], np.float64),
        # The run's facts do not tell, since the screens of earlier releases left CO's hits alone.
        judges_hits=any(row.probability for row in rows if "co" in row.bases),
    )
