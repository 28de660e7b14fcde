from pathlib import Path

from pnrelabel.db.sql import execute
from tests.upgrade.surface import surface


def test_every_released_command_flag_setting_metric_key_and_python_name_is_still_there(tiny_changes):
    """To break one on purpose, delete its line, and give the upgrade step in the changelog."""
    released = Path(__file__).with_name("released.txt").read_text().splitlines()
    assert sorted(set(released) - set(surface(tiny_changes))) == []


def test_the_view_of_labels_has_its_documented_columns_in_their_order(store):
    query = """SELECT column_name || ' ' || data_type FROM information_schema.columns
               WHERE table_name = 'labels' ORDER BY ordinal_position LIMIT 10"""
    assert store.transact(lambda db: execute(db, query).scalars().all()) == [
        *("concept_ui text", "pmid integer", "source text", "score real", "concept text", "descriptor_ui text"),
        *("reason text", "run_id integer", "mesh_year smallint", "model text"),
    ]
