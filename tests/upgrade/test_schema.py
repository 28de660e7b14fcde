import subprocess

from tests import schema
from tests.upgrade.release import COMMIT, ROOT


def test_schema_sql_is_what_the_migrations_give(new_database):
    assert schema.dump(new_database()) == schema.FILE.read_text(), "run: python -m tests.schema"


def test_no_released_migration_has_been_edited():
    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True)

    released = git("ls-tree", "-r", "--name-only", COMMIT, "db/migrations/versions").split()
    assert released
    for name in released:
        assert (ROOT / name).read_text() == git("show", f"{COMMIT}:{name}")
