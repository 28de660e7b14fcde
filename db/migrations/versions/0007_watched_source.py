"""What the scheduler needs to notice gaps, changed files and hung items. Secrets in stored URLs are removed."""

import re
from typing import Any

from alembic import op
from psycopg.types.json import Jsonb
from sqlalchemy import Connection, text

revision = "0007"
down_revision = "0006"

SCHEMA = """
ALTER TABLE files
    ADD md5 text,    -- to compare with the .md5 file on a server
    ADD stamp text,  -- its size and time when the scheduler last knew the source to have it
    ADD same_as integer REFERENCES files ON DELETE CASCADE;  -- an earlier file of the same records, which stands for it
-- The id that was reserved for the file when it was last given. Of a year's vocabularies, the highest counts.
ALTER TABLE vocabularies ADD given integer,
    ADD withdrawn boolean NOT NULL DEFAULT false;  -- its run was held back, and the source then took it away
UPDATE vocabularies SET given = id;
ALTER TABLE vocabularies ALTER given SET NOT NULL;

CREATE TABLE skipped_files (  -- those that the scheduler passes over
    number integer PRIMARY KEY,
    skipped_at timestamptz NOT NULL DEFAULT now()
);
ALTER TABLE polls ADD missing_files integer NOT NULL DEFAULT 0;
ALTER TABLE items ADD hung_at timestamptz;  -- when it was last stopped for making no progress
CREATE INDEX items_hung ON items (hung_at) WHERE hung_at IS NOT NULL;
"""


def upgrade() -> None:
    db = op.get_bind()
    db.exec_driver_sql(SCHEMA)
    _remove_passwords(db)


def _remove_passwords(db: Connection) -> None:
    query = text("SELECT id, state = 'running', version IS NOT NULL FROM runs WHERE request->>'sources' ~ '[@?]'")
    for run_id, is_running, is_scheduled in db.execute(query).all():
        sources = db.execute(text("SELECT request->'sources' FROM runs WHERE id = :id"), {"id": run_id}).scalar_one()
        if (cleaned := [_source(source, is_running, is_scheduled) for source in sources]) != sources:
            # The key is a hash of the request, against which a password could be guessed.
            update = """UPDATE runs SET request = jsonb_set(request, '{sources}', :sources), key = 'run ' || id
                        WHERE id = :id"""
            db.execute(text(update), {"id": run_id, "sources": Jsonb(cleaned)})
    query = text("SELECT id, payload FROM items WHERE queue = 'ingest' AND payload->>'url' ~ '[@?]'")
    for item_id, payload in db.execute(query).all():
        values = {"id": item_id, "payload": Jsonb(_bare(payload))}
        db.execute(text("UPDATE items SET payload = :payload WHERE id = :id"), values)
    db.exec_driver_sql(
        """WITH signed AS (DELETE FROM downloads WHERE strpos(url, '?') > 0 RETURNING *)
           INSERT INTO downloads SELECT split_part(url, '?', 1), stamp, file_id FROM signed ON CONFLICT DO NOTHING"""
    )
    db.exec_driver_sql("DELETE FROM polls WHERE source ~ '^[^/:]+:[^/]*@'")  # a URL that lacked its scheme
    db.exec_driver_sql("ANALYZE runs, items, polls, downloads")  # the planner's statistics hold sample values


def _source(source: dict[str, Any], is_running: bool, is_scheduled: bool) -> dict[str, Any]:
    """A one-off URL's query stays while its run is running. A scheduled run's is in PNRELABEL_SOURCE."""
    cleaned = _bare(source)
    if query := (source.get("url") or "").partition("?")[2]:
        cleaned["query_from"] = "source" if is_scheduled else "command"
        if is_running and not is_scheduled:
            cleaned["query"] = query
    return cleaned


def _bare(file: dict[str, Any]) -> dict[str, Any]:
    if not file.get("url"):
        return file
    url = re.sub(r"^(\w+://)[^/?#]*@", r"\1", file["url"])
    return file | {"url": url.partition("?")[0]}
