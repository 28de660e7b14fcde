"""Run the product's processes in stores of their own, and watch their time and memory (Linux)."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from tests import servers

for name in [name for name in os.environ if name.startswith("PNRELABEL_")]:
    if name not in ("PNRELABEL_DEVICE", "PNRELABEL_PRECISION"):  # your own store must not be touched
        del os.environ[name]


def peak_megabytes(process_id):
    """Of a process and its children, PostgreSQL apart."""
    with suppress(OSError, TypeError):
        status = Path(f"/proc/{process_id}/status").read_text()
        if not status.startswith("Name:\tpostgres"):
            below = Path(f"/proc/{process_id}/task/{process_id}/children").read_text().split()
            return max([int(re.search(r"VmHWM:\s*(\d+)", status)[1]) // 1024, *map(peak_megabytes, below)])
    return 0


def watch(settings, arguments):
    """What a command prints, its seconds and its peak memory."""
    began, peak = time.perf_counter(), 0
    with subprocess.Popen(list(map(str, arguments)), env=servers.environment(settings), stdout=subprocess.PIPE) as run:
        while run.returncode is None:
            peak = max(peak, peak_megabytes(run.pid))
            with suppress(subprocess.TimeoutExpired):
                printed = run.communicate(timeout=0.1)[0]
    if run.returncode:
        sys.exit("the command failed")
    return printed, time.perf_counter() - began, peak


@contextmanager
def new_store(template=None):
    """A copy of a stopped store, so that its database is made only once."""
    with tempfile.TemporaryDirectory() as folder:
        if template:
            subprocess.run(["cp", "-a", f"{template['home']}/.", folder], check=True)
        yield {"home": Path(folder)}


def print_row(row):
    print(json.dumps(json.loads(json.dumps(row), parse_float=lambda text: float(f"{float(text):.4g}"))), flush=True)
