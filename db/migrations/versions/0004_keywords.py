"""Store the keywords that authors give. The digest stays that of the text, so vectors and scores are kept."""

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    db = op.get_bind()
    db.exec_driver_sql("ALTER TABLE citations ADD keywords text[] NOT NULL DEFAULT '{}'")  # rewrites no row
    db.exec_driver_sql(
        """CREATE OR REPLACE VIEW articles AS
           SELECT pmid, version, part, digest, title, abstract, headings, journal, year, completed, automated, keywords
           FROM citations WHERE live"""
    )
