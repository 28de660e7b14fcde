"""The encoder's logits, kept while the model, the label's text and the article's text are unchanged."""

import hashlib
from collections.abc import Collection, Iterable
from typing import NamedTuple

from pnrelabel.db.sql import Connection, array, binary_rows, copy_aside, execute


class Key(NamedTuple):
    pmid: int
    label_digest: int
    digest: int  # of the article's text


def label_digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def known(db: Connection, scoring_id: int, pmids: Collection[int]) -> dict[Key, float]:
    query = """SELECT pmid, label_digest, digest, logit FROM scores
               WHERE analysis_id = :id AND pmid = ANY(CAST(:pmids AS int[]))"""
    return {Key._make(row[:3]): row[3] for row in binary_rows(db, query, id=scoring_id, pmids=array(pmids))}


def save(db: Connection, scoring_id: int, logits: Iterable[tuple[Key, float]]) -> None:
    types = {"pmid": "int4", "label_digest": "int8", "digest": "int8", "logit": "float4"}
    copy_aside(db, "new_scores", types, ((*key, logit) for key, logit in logits))
    execute(  # sorted, so that two runs that score the same pairs cannot deadlock
        db,
        """INSERT INTO scores (analysis_id, pmid, label_digest, digest, logit)
           SELECT :id, * FROM new_scores ORDER BY pmid, label_digest
           ON CONFLICT (analysis_id, pmid, label_digest)
           DO UPDATE SET digest = excluded.digest, logit = excluded.logit""",
        id=scoring_id,
    )
