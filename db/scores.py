"""The encoder's logits, kept while the model, the label's text and the article's text are unchanged."""

import hashlib
from collections.abc import Iterable, Sequence

from pnrelabel.db.sql import Connection, execute, stage

Key = tuple[int, int, int]  # label digest, PMID, article digest


def label_digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def known(db: Connection, scoring_id: int, keys: Sequence[Key]) -> dict[Key, float]:
    rows = execute(
        db,
        """SELECT label_digest, pmid, digest, logit::float8
           FROM unnest(CAST(:labels AS bigint[]), CAST(:pmids AS int[]), CAST(:digests AS bigint[]))
                AS wanted (label_digest, pmid, digest)
           JOIN scores USING (label_digest, pmid, digest) WHERE analysis_id = :id""",
        id=scoring_id,
        labels=[key[0] for key in keys],
        pmids=[key[1] for key in keys],
        digests=[key[2] for key in keys],
    )
    return {(label, pmid, digest): logit for label, pmid, digest, logit in rows}


def save(db: Connection, scoring_id: int, logits: Iterable[tuple[Key, float]]) -> None:
    types = {"label_digest": "int8", "pmid": "int4", "digest": "int8", "logit": "float4"}
    stage(db, "new_scores", types, ((*key, logit) for key, logit in logits))
    execute(  # sorted, so that two runs that score the same pairs cannot deadlock
        db,
        """INSERT INTO scores (analysis_id, label_digest, pmid, digest, logit)
           SELECT DISTINCT ON (label_digest, pmid) :id, label_digest, pmid, digest, logit
           FROM new_scores ORDER BY label_digest, pmid
           ON CONFLICT (analysis_id, label_digest, pmid)
           DO UPDATE SET digest = excluded.digest, logit = excluded.logit""",
        id=scoring_id,
    )
