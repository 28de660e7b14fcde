import tracemalloc

from pnrelabel.db.sql import stream


def test_a_stream_holds_only_some_of_its_rows(store):
    rows, width = 100_000, 1000
    tracemalloc.start()
    try:
        with store.begin() as db:
            query = f"SELECT repeat('x', {width}) FROM generate_series(1, {rows})"
            read = sum(len(text) for (text,) in stream(db, query))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert read == rows * width
    assert peak < read / 3
