"""Time `ingest` into an empty store through the command, the Python API and a Celery worker (Linux).

python -m benchmarks.ingest pubmed26n0001.xml.gz [MORE.xml.gz...] [--mesh EXCERPT.xml]

One file is the first. Several are all of them, or four copies of a lone one under new PMIDs. pubmed_parser, if it is
installed, only parses them, on one core. The command's time includes starting Python and PostgreSQL; the others' do
not. Memory is the peak of our largest process.
"""

import argparse
import re
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

from isal import igzip

from benchmarks.processes import new_store, peak_megabytes, print_row, watch
from pnrelabel import Client
from tests import servers

COPIES = 4
API = """
import sys, time, pnrelabel
with pnrelabel.Client() as client:
    client.status()
    began = time.perf_counter()
    client.ingest(sys.argv[1], sys.argv[2:])
    print(time.perf_counter() - began)
"""


def copies_under_new_pmids(path, folder):
    data = igzip.decompress(path.read_bytes())
    for copy in range(COPIES):
        renumbered = re.sub(rb"([0-9]+)(?=</PMID>)", lambda m, n=copy: b"%d" % (int(m[1]) + n * 10**8), data)
        (written := folder / f"copy-{copy}.xml.gz").write_bytes(igzip.compress(renumbered))
        yield written


def repeat_mesh(excerpt, path, megabytes):
    """The excerpt's records again and again, each time under new ids and tree numbers."""
    data = excerpt.read_bytes()
    start, end = re.search(rb"<DescriptorRecord[ >]", data).start(), data.rindex(b"</DescriptorRecordSet>")
    marked = re.sub(rb"(?<=UI>)([DM])[0-9]*([0-9]{6})(?=<)", rb"\1@@@\2", data[start:end])
    marked = marked.replace(b"<TreeNumber>", b"<TreeNumber>X@@@")
    with igzip.open(path, "wb") as file:
        file.write(data[:start])
        for copy in range(megabytes * 10**6 // (end - start) + 1):
            file.write(marked.replace(b"@@@", b"%03d" % copy))
        file.write(data[end:])
    return path


def by_command(settings, kind, paths):
    return watch(settings, [*servers.COMMAND, "ingest", kind, *paths])[1:]


def by_api(settings, kind, paths):
    printed, _, peak = watch(settings, [sys.executable, "-c", API, kind, *paths])
    return float(printed), peak


def by_worker(settings, kind, paths):
    with servers.redis_server(settings["home"]) as url:
        settings = settings | {"broker_url": url}
        with Client(**settings) as client, servers.worker(settings, "ingest,cpu") as worker:
            client.ingest("medline", warm_up_file(settings["home"]))
            began = time.perf_counter()
            client.ingest(kind, paths)
            return time.perf_counter() - began, peak_megabytes(worker.pid)


def warm_up_file(folder):
    """Loading it shows that the worker is taking items."""
    (path := folder / "empty.xml").write_text("<PubmedArticleSet/>")
    return path


def peer_seconds(paths):
    if not find_spec("pubmed_parser"):
        return None
    from pubmed_parser import parse_medline_xml

    began = time.perf_counter()
    for path in paths:
        for _ in parse_medline_xml(str(path)):
            pass
    return time.perf_counter() - began


def measure(arguments, template):
    servers.command_json(template, "status")
    with tempfile.TemporaryDirectory() as name:
        if arguments.mesh:
            mesh = repeat_mesh(arguments.mesh, Path(name, "desc2026.xml.gz"), arguments.mesh_mb)
            with new_store(template) as settings:
                seconds, peak = by_command(settings, "mesh", [mesh])
            yield {"input": f"MeSH of {arguments.mesh_mb} MB", "by": "command", "seconds": seconds, "peak_mb": peak}
        if arguments.loaded_mesh:
            by_command(template, "mesh", [arguments.loaded_mesh])
        files = [path.absolute() for path in arguments.files]
        for paths in files[:1], files if len(files) > 1 else list(copies_under_new_pmids(files[0], Path(name))):
            given = {"input": f"{len(paths)} citation file(s)"}
            if peer := peer_seconds(paths):
                yield given | {"by": "pubmed_parser", "seconds": peer}
            for way, load in {"command": by_command, "API": by_api, "worker": by_worker}.items():
                with new_store(template) as settings:
                    seconds, peak = load(settings, "medline", paths)
                    row = {"by": way, "seconds": seconds, "peak_mb": peak}
                    row["articles"] = servers.command_json(settings, "status")["articles"]
                yield given | row | ({"times_pubmed_parser": peer / seconds} if peer else {})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="PubMed XML, packed with gzip")
    parser.add_argument("--mesh", type=Path, metavar="EXCERPT", help="some untouched records of descYYYY.xml")
    parser.add_argument("--mesh-mb", type=int, default=300, help="the unpacked size to repeat them to")
    parser.add_argument("--loaded-mesh", type=Path, metavar="FILE", help="a whole MeSH to check the headings against")
    arguments = parser.parse_args()
    with new_store() as template:
        rows = list(measure(arguments, template))  # printed after the servers' logs
    for row in rows:
        print_row(row)


if __name__ == "__main__":
    main()
