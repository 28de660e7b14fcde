"""Stop a run at a known point, and deal faults to the processes that the tests have started."""

import os
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from redis import Redis

from pnrelabel.db.server.embedded import POSTGRES_SPEC
from pnrelabel.db.server.programs import conda_program_dir, default_cache
from pnrelabel.db.sql import execute, value
from pnrelabel.workers.settings import read_settings
from pnrelabel.workers.store import Store
from tests.servers import eventually, free_port, process

# A gate is a row, and not a lock, so that it outlasts a restart of the server.
GATES = """
CREATE TABLE gates (id serial, kind text, moment text);
CREATE FUNCTION wait_at_gate() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE gate int := (SELECT max(gates.id) FROM gates JOIN items USING (kind) WHERE moment = TG_NAME
                     AND state = 'running' AND 'pnrelabel ' || holder = current_setting('application_name'));
BEGIN
    PERFORM pg_advisory_xact_lock_shared(gate);  -- shows the test who is waiting
    WHILE EXISTS (SELECT FROM gates WHERE id = gate) LOOP
        PERFORM pg_sleep(0.02);
    END LOOP;
    RETURN NULL;
END $$;
CREATE TRIGGER claim AFTER UPDATE OF lease ON items EXECUTE FUNCTION wait_at_gate();
CREATE TRIGGER finish BEFORE UPDATE OF result ON items EXECUTE FUNCTION wait_at_gate();
"""


class Gates:
    """Triggers that hold up the items of a kind at one of two moments.

    At `claim`, the holder has not begun. At `finish`, it has written its results and locked the run, but not committed.
    """

    def __init__(self, url):
        self.store = Store(read_settings(), url)
        with self.store.begin() as db:
            db.exec_driver_sql(GATES)

    def ask(self, query, **parameters):
        return self.store.transact(lambda db: value(db, query, **parameters))

    def shut(self, *kinds, moment="finish"):
        with self.store.begin() as db:
            for kind in kinds:
                execute(db, "INSERT INTO gates (kind, moment) VALUES (:kind, :moment)", kind=kind, moment=moment)

    def open(self, kind):
        self.store.transact(lambda db: execute(db, "DELETE FROM gates WHERE kind = :kind", kind=kind))

    @contextmanager
    def at(self, kind):
        """The block runs while an item of this kind is held up, and is given the pid of its server process."""
        query = """SELECT pid FROM pg_locks JOIN gates ON objid = id JOIN pg_database d ON d.oid = database
                   WHERE locktype = 'advisory' AND classid = 0 AND kind = :kind AND datname = current_database()"""
        try:
            yield eventually(lambda: self.ask(query, kind=kind))
        except BaseException:  # a failed test must not leave a thread at a gate for ever
            self.store.transact(lambda db: execute(db, "DELETE FROM gates"))
            raise
        self.open(kind)

    def await_end(self, pid):
        eventually(lambda: not self.ask("SELECT count(*) FROM pg_stat_activity WHERE pid = :pid", pid=pid))


class OwnRedis(ExitStack):
    """A Redis that can be killed, and started again at the same address with nothing in it."""

    def __init__(self, folder):
        super().__init__()
        self._folder, self._port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self._port}/0"

    def start(self):
        program = conda_program_dir("redis-server", default_cache()) / "redis-server"
        options = ["--bind", "127.0.0.1", "--port", self._port, "--dir", self._folder, "--save", ""]
        self.enter_context(process([program, *options], self._port, stdout=subprocess.DEVNULL))

    def do(self, *command):
        with Redis.from_url(self.url) as redis:
            return redis.execute_command(*command)


def copy_database(source, target):
    programs = conda_program_dir(POSTGRES_SPEC, default_cache())
    source, target = (url.replace("+psycopg", "") for url in (source, target))
    dump = subprocess.run([programs / "pg_dump", "--format=custom", source], check=True, stdout=subprocess.PIPE).stdout
    subprocess.run([programs / "pg_restore", "--single-transaction", "--dbname", target], input=dump, check=True)


def signal_postgres(home, ending):
    os.kill(int((home / "postgres/data/postmaster.pid").read_text().split()[0]), ending)


def kill_children(parent):
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == parent.pid:
                os.kill(int(stat.parent.name), signal.SIGKILL)
