"""Fuzz our parsers with atheris (pip install atheris), all at once. Inputs that fail are kept in --out.

python -m tests.fuzz --seconds 600 [TARGET...]
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["pnrelabel.ingest"]):
    from tests.fuzz.targets import TARGETS, feed, seeds


def fuzz(target, seconds, out):
    (corpus := out / target).mkdir(exist_ok=True)
    for number, seed in enumerate(seeds(target)):
        (corpus / f"seed-{number}").write_bytes(seed)
    options = [f"-max_total_time={seconds}", "-timeout=120", "-print_final_stats=1", f"-artifact_prefix={corpus}-"]
    with tempfile.TemporaryDirectory(dir=out) as folder:
        atheris.Setup([sys.argv[0], *options, str(corpus)], partial(feed, target, Path(folder)))
        atheris.Fuzz()


def fuzz_all(targets, seconds, out):
    began, running, failed = time.monotonic(), {}, False
    for target in targets:
        with (out / f"{target}.log").open("w") as log:
            command = [sys.executable, "-m", "tests.fuzz", target, "--child", f"--seconds={seconds}", f"--out={out}"]
            child = subprocess.Popen(command, stdout=log, stderr=log)
        running[child.pid] = target, child
    while running:
        process_id, status, usage = os.wait4(-1, 0)
        target, _ = running.pop(process_id)
        runs = re.search(r"number_of_executed_units: (\d+)", (log := out / f"{target}.log").read_text(errors="replace"))
        times = f"{time.monotonic() - began:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of CPU"
        print(f"{target}: {times}, {runs[1] if runs else 'no'} runs, {f'FAILED, see {log}' if status else 'passed'}")
        failed |= bool(status)
    sys.exit(failed)


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
parser.add_argument("--seconds", type=int, default=600)
parser.add_argument("--out", type=Path, default=Path("out/fuzz"))
parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
arguments = parser.parse_args()
arguments.out.mkdir(parents=True, exist_ok=True)
if arguments.child:
    fuzz(arguments.targets[0], arguments.seconds, arguments.out)
else:
    fuzz_all(arguments.targets or TARGETS, arguments.seconds, arguments.out)
