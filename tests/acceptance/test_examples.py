"""The example scripts, run as they are written."""

import csv
import subprocess
import sys
from pathlib import Path

from tests.builders import citation, deletion, medline_file
from tests.servers import environment, redis_server, worker

EXAMPLES = Path(__file__).parents[2] / "examples"
# From the sample: a descriptor, one of its concepts, and an article that names that concept.
ALZHEIMER, EARLY_ONSET, NAMING = "D900053", "M9000054", 990000277


def example(settings, name, *arguments):
    script = [sys.executable, EXAMPLES / name, *arguments]
    return subprocess.run(script, env=environment(settings), capture_output=True, text=True, timeout=600)


def test_a_relabel_is_cancelled_at_its_deadline_or_else_published(trained_settings, trained, tmp_path):
    with redis_server(tmp_path) as url:
        cluster = trained_settings | {"broker_url": url}
        late = example(cluster, "relabel_with_deadline.py", "0.001", ALZHEIMER)
        with worker(cluster):
            timely = example(cluster, "relabel_with_deadline.py", "5", ALZHEIMER)
    assert (late.returncode, timely.returncode) == (1, 0), timely.stderr
    assert "run 2 was too slow" in late.stderr
    assert timely.stdout.startswith("run 3 is published")
    latest = [(run["id"], run["state"], run["published"]) for run in trained.runs(limit=2)]
    assert latest == [(3, "done", True), (2, "cancelled", False)]


def test_a_folder_of_updates_gives_the_labels_that_came_and_went(trained_settings, tmp_path):
    new = citation(1, "Early onset Alzheimer's disease in twins.", ALZHEIMER)
    medline_file(tmp_path / "updates/one.xml", new, deletion(NAMING))
    done = example(trained_settings, "export_changes.py", tmp_path / "updates", tmp_path / "changes.tsv")
    assert done.returncode == 0, done.stderr
    with (tmp_path / "changes.tsv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["concept_ui"] == EARLY_ONSET]
    assert [(int(row["pmid"]), row["change"]) for row in rows] == [(1, "added"), (NAMING, "removed")]
