"""Run a module of these tests on the released code, which comes from the repository's history."""

import os
import subprocess
import sys
from pathlib import Path

COMMIT = "40fc47c"
ROOT = Path(__file__).parents[2]


def check_out(folder):
    paths = "pnrelabel", "db", "ingest", "models", "workers", "docs"
    archive = subprocess.run(["git", "archive", COMMIT, *paths], cwd=ROOT, capture_output=True)
    assert archive.returncode == 0, f"this needs a clone with its history, for commit {COMMIT}: {archive.stderr}"
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return folder


def run_python(release, *arguments):
    """`pnrelabel` is the release's, also in the processes that it starts. `tests` is today's."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (release, ROOT)))}
    done = subprocess.run([sys.executable, "-P", *map(str, arguments)], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout
