import os
import signal

import pytest
from redis import Redis

from pnrelabel import Client, sample
from pnrelabel.db.sql import value
from pnrelabel.db.work import items
from tests.builders import citation, medline_file
from tests.servers import COMMAND, environment, eventually, process, redis_server, worker


@pytest.fixture
def cluster(settings, tmp_path):
    with redis_server(tmp_path) as url:
        yield settings | {"broker_url": url, "lease_seconds": 2}


def test_a_detached_run_survives_the_loss_of_its_messages(cluster, tmp_path):
    with Client(**cluster) as client, Redis.from_url(cluster["broker_url"]) as redis:
        job = client.ingest("medline", medline_file(tmp_path / "a.xml", citation(1)), detach=True)
        assert (job.state(), redis.llen("cpu")) == ("running", 1)
        redis.flushall()
        with worker(cluster):
            eventually(lambda: job.state() == "done")
        assert client.status()["articles"] == 1


def test_a_command_that_is_killed_in_training_goes_on_from_its_checkpoint(settings, store, tiny_changes, tmp_path):
    changes = tiny_changes | {"train.batch_size": 1}
    arguments = [*COMMAND, "run", "--mesh", sample.MESH, "--medline", sample.CITATIONS, "--out", tmp_path]
    arguments += [f"--set={key}={setting}" for key, setting in changes.items()]

    def has_checkpoint():
        with store.begin() as db:
            return value(db, "SELECT count(*) FROM folders WHERE key LIKE 'checkpoint-%'")

    with process(arguments, env=environment(settings | {"checkpoint_seconds": 0})) as killed:
        eventually(has_checkpoint)
        os.killpg(killed.pid, signal.SIGKILL)
    with Client(**settings) as client:
        job = client.run(sample.MESH, sample.CITATIONS, tmp_path, changes=changes)
    with store.begin() as db:
        assert (job.id, items.results(db, job.id, "train")) == (1, [{"resumed": True}])
    assert not has_checkpoint()
