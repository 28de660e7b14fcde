"""Earlier decisions count towards precision as far as they follow the default seed's order."""

from alembic import op

revision = "0010"
down_revision = "0009"

# 'g' comes after every MD5 digest.
SAMPLES = """
INSERT INTO review_samples (concept_ui, seed, source, last_place)
SELECT DISTINCT concept_ui, '0', source, 'g'
FROM reviews, unnest(ARRAY['co', 'alo3', 'dbm', 'imported', 'relabel']) source
ON CONFLICT (concept_ui, seed, source) DO UPDATE SET last_place = excluded.last_place;
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SAMPLES)
