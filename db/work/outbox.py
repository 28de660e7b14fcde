"""Which items need a message on the broker."""

from collections.abc import Collection
from typing import NamedTuple

from pnrelabel.db.sql import Connection, array, execute
from pnrelabel.db.work.ledger import DUE, READY, evict


class Message(NamedTuple):
    item_id: int
    queue: str


def unsent(db: Connection) -> list[Message]:
    """For the items that have no message yet. The caller is to send them."""
    return _send(db, f"sent_at IS NULL AND {DUE}")


def lost(db: Connection, empty_queues: Collection[str], seconds: float) -> list[Message]:
    """The same for abandoned items, and for those sent over `seconds` ago to a queue that is now empty."""
    evict(db)
    stale = "queue = ANY(:empty) AND sent_at < now() - make_interval(secs => :seconds)"
    return _send(db, f"{READY} AND (sent_at IS NULL OR {stale})", empty=list(empty_queues), seconds=seconds)


def _send(db: Connection, where: str, **parameters: object) -> list[Message]:
    query = f"""UPDATE items SET sent_at = now()
                WHERE id = ANY(ARRAY(SELECT id FROM items WHERE {where} FOR UPDATE SKIP LOCKED)) RETURNING id, queue"""
    return sorted(map(Message._make, execute(db, query, **parameters)))


def not_sent(db: Connection, item_ids: Collection[int]) -> None:
    query = """UPDATE items SET sent_at = NULL WHERE id = ANY(ARRAY(
                   SELECT id FROM items WHERE id = ANY(CAST(:ids AS bigint[])) FOR UPDATE SKIP LOCKED))"""
    execute(db, query, ids=array(item_ids))
