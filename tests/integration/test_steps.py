"""Steps' declarations are checked, and a run never goes on with other steps than it began with."""

from dataclasses import replace
from typing import get_args

import pytest

from pnrelabel import Client, JobError, UsageError
from pnrelabel.db.work.runs import Kind
from pnrelabel.ingest.remote import listing
from pnrelabel.workers import pipeline
from pnrelabel.workers.facts import UndeclaredFactError
from pnrelabel.workers.request import Request
from pnrelabel.workers.steps.corpus import choose_mesh, match
from pnrelabel.workers.steps.labelling.label import LABEL
from tests.builders import ZED, citation, medline_file


@pytest.fixture
def loaded(zed, tmp_path):
    zed.ingest("medline", medline_file(tmp_path / "a.xml", citation(1, "Zed fever.", ZED.ui)))
    return zed


@pytest.fixture
def outdate(loaded, monkeypatch):
    """Stops a run in mid-labelling, and then takes one step away, as an upgrade could."""

    def stop(*_):
        raise KeyboardInterrupt

    def start_and_upgrade(start):
        with monkeypatch.context() as patch:
            patch.setitem(vars(LABEL), "work", stop)
            with pytest.raises(KeyboardInterrupt):
                start()
        monkeypatch.setattr(pipeline, "CHECK_CONCEPTS", [])
        return loaded.runs()[0]["id"]

    return start_and_upgrade


@pytest.mark.parametrize("options", [{}, {"model": "any"}, {"weak_only": True}])
@pytest.mark.parametrize("kind", get_args(Kind))
def test_in_every_kind_of_run_each_step_comes_once_and_after_what_it_needs(kind, options):
    names = pipeline.steps_of(kind, Request(**options))
    pipeline.check_order(names)
    assert len(set(names)) == len(names)


def test_a_step_in_the_wrong_place_is_refused_before_a_run_is_made(client, monkeypatch):
    monkeypatch.setattr(pipeline, "MATCH", [])
    with pytest.raises(UndeclaredFactError, match=r"labelling\.choose_concepts needs Matching"):
        client.relabel(weak_only=True)
    assert client.runs() == []


@pytest.mark.parametrize(
    ("module", "lie", "error"), [(match, {"needs": ()}, "reads Mesh"), (choose_mesh, {"gives": ()}, "gives Mesh")]
)
def test_a_step_cannot_use_a_fact_that_it_does_not_declare(loaded, settings, monkeypatch, module, lie, error):
    monkeypatch.setattr(module, "STEP", replace(module.STEP, **lie))
    monkeypatch.setattr("pnrelabel.workers.planning.check_order", lambda _: None)
    with Client(**settings, max_attempts=1) as client, pytest.raises(JobError, match=f"the step {error}"):
        client.relabel(weak_only=True)


def test_a_run_whose_steps_have_changed_is_cancelled_with_a_reason_and_publishes_nothing(loaded, outdate, exported):
    loaded.relabel(weak_only=True)
    before = exported(loaded)
    run = outdate(lambda: loaded.relabel(weak_only=True, fresh=True))
    with pytest.raises(JobError, match=f"run {run} was started by another version"):
        loaded.job(run).wait()
    assert (loaded.job(run).state(), exported(loaded), len(before)) == ("cancelled", before, 1)
    with pytest.raises(UsageError, match="give its command again"):
        loaded.retry(run)


def test_the_same_command_replaces_such_a_run_at_once(loaded, outdate, exported):
    run = outdate(lambda: loaded.relabel(weak_only=True))
    assert loaded.relabel(weak_only=True).id == run + 1
    assert (loaded.job(run).state(), len(exported(loaded))) == ("cancelled", 1)


@pytest.mark.parametrize("a_worker_finds_it_first", [False, True])
def test_the_scheduler_replaces_such_a_run(settings, outdate, exported, tmp_path, monkeypatch, a_worker_finds_it_first):
    monkeypatch.setattr(listing, "SETTLE_SECONDS", 0)
    with Client(**settings, source=str(tmp_path)) as client:
        run = outdate(lambda: client.poll(weak_only=True))
        if a_worker_finds_it_first:
            with pytest.raises(JobError, match="another version"):
                client.job(run).wait()
        assert (client.poll(weak_only=True).id, len(exported(client))) == (run + 1, 1)
        assert client.poll(weak_only=True) is None


@pytest.mark.parametrize("method", ["relabel", "estimate", "evaluate", "poll", "scheduler"])
def test_a_misspelt_keyword_is_refused(settings, tmp_path, method):
    with Client(**settings, source=str(tmp_path)) as client, pytest.raises(TypeError, match="'weakonly'"):
        getattr(client, method)(weakonly=True)
