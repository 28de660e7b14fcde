"""The default model is chosen, where it was the newest, and the store knows which models pruning may free."""

from alembic import op

revision = "0006"
down_revision = "0005"

STATEMENTS = (
    # It has no foreign key, since the starter can be chosen and has no row in `models`.
    "CREATE TABLE default_model (name text NOT NULL)",
    "CREATE UNIQUE INDEX default_model_once ON default_model ((true))",
    "INSERT INTO default_model SELECT name FROM models ORDER BY created_at DESC LIMIT 1",
    # Nothing says how an earlier model came, so each counts as one that a user wants.
    "ALTER TABLE models ADD origin text NOT NULL DEFAULT 'user' CHECK (origin IN ('trial', 'run', 'user'))",
    # A deleted model has no folder. Its card stays for the reports of the runs that used it.
    "ALTER TABLE models ALTER origin DROP DEFAULT, ALTER folder DROP NOT NULL",
    # When a command last asked for the folder. Its run, which protects the folder from pruning, comes a little later.
    "ALTER TABLE folders ADD wanted_at timestamptz NOT NULL DEFAULT now()",
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.get_bind().exec_driver_sql(statement)
