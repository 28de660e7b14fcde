"""Time `pnrelabel ingest semmeddb` on a generated ENTITY file, with the command and PostgreSQL on one core (Linux).

python -m benchmarks.semmeddb_load --rows 20000000 --suffix csv.gz
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.entity_file import write_entity_file, write_mrconso

CONCEPTS = [f"M{number:07d}" for number in range(58_000)]


def megabytes(process_ids):
    """Proportional set size, which counts PostgreSQL's shared buffers once."""
    total = 0
    for process_id in process_ids:
        with suppress(OSError, IndexError):
            total += int(Path(f"/proc/{process_id}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
    return total // 1024


def server_processes(home):
    with suppress(OSError, IndexError):
        server = (home / "postgres/data/postmaster.pid").read_text().split()[0]
        return [server, *Path(f"/proc/{server}/task/{server}/children").read_text().split()]
    return []


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--suffix", choices=["csv.gz", "sql.gz"], default="csv.gz")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        home, entity, mrconso = Path(name, "home"), Path(name, f"ENTITY.{arguments.suffix}"), Path(name, "MRCONSO.RRF")
        write_mrconso(mrconso, CONCEPTS)
        pairs = write_entity_file(entity, arguments.rows, len(CONCEPTS))
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        own = {key: value for key, value in os.environ.items() if not key.startswith("PNRELABEL_")}
        options = {"env": own | {"PNRELABEL_HOME": str(home)}, "stdout": subprocess.PIPE}
        ingest = [sys.executable, "-m", "pnrelabel", "ingest", "--json"]
        subprocess.run([*ingest, "umls", mrconso], check=True, **options)
        began, peak, peak_with_server = time.perf_counter(), 0, 0
        with subprocess.Popen([*ingest, "semmeddb", entity], **options) as command:
            while command.poll() is None:
                peak = max(peak, megabytes([command.pid]))
                peak_with_server = max(peak_with_server, megabytes([command.pid, *server_processes(home)]))
                time.sleep(0.2)
            seconds = time.perf_counter() - began
            counts = json.load(command.stdout)["files"][0]["counts"]
    if (counts["rows"], counts["pairs"]) != (arguments.rows, pairs):
        sys.exit(f"loaded {counts}, but the file has {arguments.rows} rows and {pairs} pairs")
    speed = {"seconds": round(seconds, 1), "rows_per_second": round(arguments.rows / seconds)}
    print(json.dumps(counts | speed | {"peak_mb": peak, "peak_mb_with_server": peak_with_server}))


if __name__ == "__main__":
    main()
