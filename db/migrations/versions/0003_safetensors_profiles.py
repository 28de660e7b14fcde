"""Store the screen's profiles as safetensors. They are converted, so that the next run still adds to its pools."""

import json

import numpy as np
from alembic import op
from safetensors.numpy import save
from sqlalchemy import text

revision = "0003"
down_revision = "0002"

# A profile's arrays, in the order in which they were stored.
PARTS = {
    "host": ("hidden", "family", "pmids"),
    "spaces": ("keys", "rarities", "centre"),
    "sample": ("keys", "vector"),
    "terms": ("ranges", "cells", "shares", "starts"),
    "hits": ("keys", "vector"),
    "likely": ("keys", "vector"),
    "evidence": ("names", "memberships", "scales", "statistics"),
}
NAMES = [f"{part}.{field}" for part, fields in PARTS.items() for field in fields]
AT_ONCE = 100  # a profile can take a megabyte


def upgrade() -> None:
    db = op.get_bind()
    ids = db.execute(text("SELECT id FROM pools WHERE profile IS NOT NULL ORDER BY id")).scalars().all()
    for start in range(0, len(ids), AT_ONCE):
        rows = db.execute(
            text("SELECT id, profile FROM pools WHERE id = ANY(:ids)"), {"ids": ids[start : start + AT_ONCE]}
        )
        converted = [{"id": pool_id, "profile": _converted(profile)} for pool_id, profile in rows]
        db.execute(text("UPDATE pools SET profile = :profile WHERE id = :id"), converted)


def _converted(data: bytes) -> bytes:
    """`data` is a line of JSON with each array's shape, type and place, and then their contents."""
    start = data.index(b"\n") + 1
    arrays = (np.ndarray(shape, dtype, data, start + place) for shape, dtype, place in json.loads(data[:start]))
    return save(dict(zip(NAMES, arrays, strict=True)))
