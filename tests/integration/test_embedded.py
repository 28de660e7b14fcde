"""The private server, on real PostgreSQL and with real processes as its users."""

import asyncio
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs
import pytest
import sqlalchemy as sa

from pnrelabel.db.server import embedded
from pnrelabel.db.server.embedded import POSTGRES_SPEC, private_server, revive
from pnrelabel.db.server.programs import conda_program_dir, default_cache
from pnrelabel.models.errors import PnrelabelError

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
SYSTEM_PYTHON = "/usr/bin/python3"
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change user or capabilities")
needs_setpriv = pytest.mark.skipif(not shutil.which("setpriv"), reason="needs setpriv to drop capabilities")

# Prints the URL, then uses the server until its input ends.
USER = """
import os, signal, sys
from pathlib import Path
from pnrelabel.db.server.embedded import private_server

signal.signal(signal.SIGINT, signal.default_int_handler)
with private_server(*map(Path, sys.argv[1:])) as url:
    print(url, flush=True)
    sys.stdin.read()
"""


def query(url, sql):
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        result = connection.execute(sa.text(sql))
        return result.scalar() if result.returns_rows else None


def pid_file(home):
    return home / "postgres" / "data" / "postmaster.pid"


def server_pid(home):
    return int(pid_file(home).read_text().split()[0])


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def url_of(user):
    url = user.stdout.readline().strip()
    assert url, user.stderr.read()
    return url


def leave(user):
    """Returns only once nothing holds the user's output pipes open."""
    _, errors = user.communicate(timeout=60)
    assert user.returncode == 0, errors


@pytest.fixture
def start_user():
    def start(*arguments, python=(sys.executable,), script=USER, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [*python, "-c", script, *arguments]
        user = stack.enter_context(subprocess.Popen(command, text=True, start_new_session=True, **pipes, **options))
        stack.callback(user.kill)
        return user

    with ExitStack() as stack:
        yield start


@pytest.fixture(scope="module")
def home():
    """One data folder for most tests, because initdb is the slow part. Its path is short, unlike tmp_path."""
    with TemporaryDirectory(dir="/tmp") as folder:
        with private_server(Path(folder)):
            pass
        yield Path(folder)


@pytest.fixture
def open_folder():
    with TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture
def unreachable_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


def test_data_outlives_the_server_which_has_stopped_when_the_block_ends(home):
    with private_server(home) as url:
        query(url, "create table kept as select 'Sjögren' as name")
    assert not pid_file(home).exists()
    with private_server(home) as url:
        assert query(url, "select name from kept") == "Sjögren"


def test_the_server_is_durable_utf8_in_byte_order_and_off_the_network(home):
    expected = {"fsync": "on", "server_encoding": "UTF8", "listen_addresses": "", "jit": "off"}
    with private_server(home) as url:
        assert {name: query(url, f"show {name}") for name in expected} == expected
        assert query(url, "select 'Z' < 'a'")


def test_an_error_in_the_block_passes_through_and_stops_the_server(home):
    with pytest.raises(FileNotFoundError), private_server(home):
        raise FileNotFoundError
    assert not pid_file(home).exists()


def test_the_server_outlives_the_user_that_started_it_and_holds_none_of_its_pipes(home, start_user):
    first = start_user(home)
    url_of(first)
    pid = server_pid(home)
    with private_server(home) as url:
        leave(first)
        assert query(url, "select 1") == 1
        assert server_pid(home) == pid
    assert not pid_file(home).exists()


def test_racing_first_starts_share_one_server(tmp_path, start_user):
    users = [start_user(tmp_path) for _ in range(3)]
    assert len({query(url_of(user), "select pg_postmaster_start_time()") for user in users}) == 1
    with ThreadPoolExecutor() as pool:
        list(pool.map(leave, users))
    assert not pid_file(tmp_path).exists()


def test_starts_that_race_with_shutdowns_get_a_working_server(home):
    def come_and_go(pause):
        for _ in range(6):
            with private_server(home) as url:
                assert query(url, "select 1") == 1
            time.sleep(pause)

    with ThreadPoolExecutor() as pool:
        list(pool.map(come_and_go, [0, 0.03, 0.11]))
    assert not pid_file(home).exists()


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_signal_to_a_users_process_group_stops_the_server_only_if_it_was_the_last(home, start_user, ending):
    first = start_user(home)
    url_of(first)
    last = start_user(home)
    url = url_of(last)
    os.killpg(first.pid, ending)
    first.wait()
    assert query(url, "select 1") == 1
    os.killpg(last.pid, ending)
    wait_until(lambda: not pid_file(home).exists())


def test_a_forked_child_does_not_keep_the_server_of_a_killed_user(home, start_user):
    user = start_user(home, script=USER.replace("print(url", "os.fork() and print(url"))
    url_of(user)
    user.kill()
    wait_until(lambda: not pid_file(home).exists())


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's parent-death signal")
def test_the_server_stops_when_its_supervisor_is_killed(home):
    with private_server(home):
        supervisor = Path(f"/proc/{server_pid(home)}/stat").read_text().split()[3]
        os.kill(int(supervisor), signal.SIGKILL)
        wait_until(lambda: not pid_file(home).exists())


def test_a_killed_server_recovers_its_data_even_if_its_pid_was_reused(home):
    with private_server(home) as url:
        query(url, "create table committed as select 7 as n")
        pid = server_pid(home)
        os.kill(pid, signal.SIGKILL)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=pid_file(home).stat().st_uid) as unrelated:
        for stale in (pid_file(home), home / "postgres" / ".s.PGSQL.5432.lock"):
            stale.write_text(stale.read_text().replace(str(pid), str(unrelated.pid), 1))
        with private_server(home) as url:
            assert query(url, "select n from committed") == 7


def test_a_server_that_dies_under_a_user_is_revived_at_the_same_url_and_its_log_is_kept(home):
    with private_server(home) as url:
        os.kill(server_pid(home), signal.SIGQUIT)
        wait_until(lambda: not pid_file(home).exists())
        revive(home)
        assert query(url, "select 1") == 1
    assert "immediate shutdown" in (home / "postgres" / "previous.log").read_text()
    assert not pid_file(home).exists()


def test_an_interrupted_initdb_is_done_again(tmp_path, start_user):
    user = start_user(tmp_path)
    wait_until((tmp_path / "postgres" / "data.new" / "PG_VERSION").exists)
    user.kill()
    with private_server(tmp_path) as url:
        assert query(url, "select count(*) from pg_database") == 3


def test_a_long_quoted_path_in_a_closed_folder_works_also_for_child_processes(tmp_path):
    closed = tmp_path / "closed"
    closed.mkdir(mode=0o700)
    child = "import sqlalchemy, sys; sqlalchemy.create_engine(sys.argv[1]).connect().close()"
    with private_server(closed / """Zoë's "data", 100% $HOME""" / ("long" * 40)) as url:
        subprocess.run([sys.executable, "-c", child, url], check=True)
    assert closed.stat().st_mode & 0o777 == 0o700


def test_pg_variables_for_other_databases_are_ignored(tmp_path, monkeypatch, unreachable_port):
    variables = {
        "PGHOST": str(tmp_path),
        "PGHOSTADDR": "127.0.0.1",
        "PGPORT": str(unreachable_port),
        "PGDATA": str(tmp_path / "other"),
        "PGUSER": "other",
        "PGDATABASE": "other",
        "PGOPTIONS": "-c search_path=other",
        "PGCLIENTENCODING": "LATIN1",
        "PGSSLMODE": "verify-full",
        "PGGSSENCMODE": "require",
        "PGCHANNELBINDING": "require",
        "PGREQUIREAUTH": "scram-sha-256",
        "PGTARGETSESSIONATTRS": "standby",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with private_server(tmp_path) as url:
        assert query(url, "select current_schema || 'β'") == "publicβ"


@needs_root
def test_another_user_can_neither_connect_nor_read(open_folder):
    (open_folder / "postgres").mkdir(mode=0o755)
    with private_server(open_folder):
        for path in (open_folder / "postgres" / ".s.PGSQL.5432", pid_file(open_folder)):
            assert path.exists()
            assert subprocess.run(["test", "-e", path], **NOBODY).returncode == 1


@needs_root
def test_another_users_home_is_refused(tmp_path):
    (tmp_path / "postgres").mkdir()
    os.chown(tmp_path / "postgres", NOBODY["user"], NOBODY["group"])
    with pytest.raises(PnrelabelError, match="belongs to another user"), private_server(tmp_path):
        pass


@needs_root
def test_an_ordinary_user_can_run_the_server(open_folder, start_user):
    recent = [SYSTEM_PYTHON, "-c", "import sys; sys.exit(sys.version_info < (3, 11))"]
    if not shutil.which(SYSTEM_PYTHON) or subprocess.run(recent).returncode:
        pytest.skip("needs a system Python of 3.11 or later, which any user can run")
    # Root's own checkout and cache may be closed to other users.
    package = Path(embedded.__file__).parents[2]
    shutil.copytree(package / "db", open_folder / "pnrelabel" / "db")
    shutil.copytree(package / "models", open_folder / "pnrelabel" / "models")
    shutil.copytree(Path(platformdirs.__file__).parent, open_folder / "platformdirs")
    programs = conda_program_dir(POSTGRES_SPEC, open_folder)
    home = open_folder / "home"
    home.mkdir(mode=0o700)
    os.chown(home, NOBODY["user"], NOBODY["group"])

    user = start_user(home, programs, python=[SYSTEM_PYTHON], cwd=open_folder, **NOBODY)
    assert query(url_of(user), "select 1") == 1
    assert pid_file(home).stat().st_uid == NOBODY["user"]
    leave(user)
    assert not pid_file(home).exists()


@needs_root
@needs_setpriv
def test_root_needs_no_more_capabilities_than_a_default_container_has(tmp_path, start_user):
    kept = "--bounding-set=-all,+chown,+dac_override,+kill,+setgid,+setuid,+setpcap"
    user = start_user(tmp_path, python=["setpriv", kept, sys.executable])
    assert query(url_of(user), "select 1") == 1
    leave(user)


@needs_root
@needs_setpriv
def test_root_without_those_capabilities_is_told_what_to_do(tmp_path, start_user):
    user = start_user(tmp_path, python=["setpriv", "--bounding-set=-setuid", sys.executable])
    assert "missing capabilities: SETUID). Run as an ordinary user" in user.communicate(timeout=60)[1]


def test_data_of_another_major_version_is_refused(tmp_path):
    (tmp_path / "postgres" / "data").mkdir(parents=True)
    (tmp_path / "postgres" / "data" / "PG_VERSION").write_text("14\n")
    with pytest.raises(PnrelabelError, match=r"made by PostgreSQL 14, but .* PostgreSQL 17"), private_server(tmp_path):
        pass


def test_a_folder_without_the_programs_is_refused(tmp_path):
    with pytest.raises(PnrelabelError, match="no working initdb"), private_server(tmp_path, bin_dir=tmp_path):
        pass


def test_a_failed_start_shows_the_end_of_the_log(home):
    settings = home / "postgres" / "data" / "postgresql.auto.conf"
    settings.write_text("work_mem = plenty\n")
    try:
        with pytest.raises(PnrelabelError, match=r'"work_mem": "plenty"'), private_server(home):
            pass
    finally:
        settings.write_text("")


def test_a_fetch_explains_being_offline_survives_an_interruption_and_happens_once(
    tmp_path, monkeypatch, unreachable_port
):
    def fetch():
        return conda_program_dir("bzip2", tmp_path)

    def fetch_offline():
        with monkeypatch.context() as patch:
            for name in ("HTTPS_PROXY", "https_proxy"):
                patch.setenv(name, f"http://127.0.0.1:{unreachable_port}")
            for name in ("NO_PROXY", "no_proxy"):
                patch.delenv(name, raising=False)
            return fetch()

    async def fetch_inside_a_loop():
        return fetch()

    with pytest.raises(PnrelabelError, match="PNRELABEL_POSTGRES_BIN"):
        fetch_offline()
    (unfinished,) = tmp_path.glob("programs/*/")
    (unfinished / "bin").mkdir()
    (unfinished / "bin" / "bzip2").write_text("cut short")

    with ThreadPoolExecutor() as pool:
        rival = pool.submit(fetch)
        programs = asyncio.run(fetch_inside_a_loop())
    assert rival.result() == fetch_offline() == programs
    subprocess.run([programs / "bzip2", "--help"], check=True, capture_output=True)


def test_the_cache_follows_xdg(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert default_cache() == tmp_path / "pnrelabel"
    monkeypatch.setenv("XDG_CACHE_HOME", "")
    assert default_cache() == Path.home() / ".cache" / "pnrelabel"


@pytest.fixture
def fill_disk(monkeypatch):
    usage = shutil.disk_usage("/")._replace(free=0)
    return lambda: monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)


def test_a_full_disk_gets_the_reserve_and_is_named_if_the_server_still_cannot_start(tmp_path, fill_disk, caplog):
    with private_server(tmp_path):
        assert (tmp_path / "postgres/reserve").stat().st_blocks * 512 >= 64 << 20
    fill_disk()
    with private_server(tmp_path):
        assert not (tmp_path / "postgres/reserve").exists()
    assert "runs prune" in caplog.text
    (tmp_path / "postgres/data/global/pg_control").unlink()
    with pytest.raises(PnrelabelError, match=f"disk that holds {tmp_path}/postgres is full"), private_server(tmp_path):
        pass
