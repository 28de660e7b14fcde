"""A rerun labels only what is new, and a dry run says so first."""

import random

import pytest

from pnrelabel import sample
from pnrelabel.workers.shared import candidates, opening
from tests.builders import OTHER, ZED, ZED_RASH, citation, concept, deletion, descriptor, medline_file, mesh_file
from tests.labelled import sql

ALZHEIMER = "D900053"
STEADY = [citation(n, "Nothing.", ZED.ui) for n in range(100, 140)]  # so that a few more do not outgrow the pool


@pytest.fixture
def load(zed, tmp_path):
    return lambda *records: zed.ingest("medline", medline_file(tmp_path / "citations.xml", *records))


def pmids(rows):
    return [int(row[1]) for row in rows]


def looked_at(job):
    return job.result()["labels"]["candidates"]


@pytest.mark.parametrize(("seed", "few_parts"), [(0, 64), (1, 0)])
def test_after_any_history_of_updates_the_labels_are_those_of_the_live_articles(
    zed, load, exported, monkeypatch, seed, few_parts
):
    monkeypatch.setattr(candidates, "FEW_PARTS", few_parts)
    draw, versions, snapshots = random.Random(seed), {}, {}
    load(*STEADY)
    for step in range(10):
        records = [citation(1000 + step, "Makes the file new.", OTHER.ui)]
        for _ in range(5):
            pmid, version = draw.randint(1, 6), draw.choice([1, 1, 2])
            if draw.random() < 0.25:
                records.append(deletion(pmid, version))
                versions.pop((pmid, version), None)
            else:
                content = versions[pmid, version] = (
                    draw.choice(["Zed fever.", "No."]),
                    draw.choice([ZED, ZED, OTHER]).ui,
                )
                records.append(citation(pmid, *content, version=version))
        load(*records)
        live = {pmid: content for (pmid, _), content in sorted(versions.items())}
        job = zed.relabel(weak_only=True)
        snapshots[job.id] = [pmid for pmid, content in live.items() if content == ("Zed fever.", ZED.ui)]
        assert pmids(exported(zed)) == snapshots[job.id]
        assert job.result()["labels"]["weak"] == len(snapshots[job.id])
        assert step == 0 or looked_at(job) <= 5
    for run, labelled in snapshots.items():
        zed.publish(run)
        assert pmids(exported(zed)) == [pmid for pmid in labelled if pmid in live]


def test_a_revised_article_keeps_its_labels_until_a_run_has_seen_it(zed, load, exported):
    load(*STEADY, citation(1, "Zed fever.", ZED.ui))
    zed.relabel(weak_only=True)
    load(citation(1, "No longer.", ZED.ui))
    assert pmids(exported(zed)) == [1]
    assert looked_at(zed.relabel(weak_only=True)) == 1
    assert exported(zed) == []


def test_citations_that_come_again_unchanged_are_not_looked_at(zed, load):
    load(*STEADY)
    zed.relabel(weak_only=True)
    load(*STEADY, citation(1, "New.", ZED.ui))
    assert looked_at(zed.relabel(weak_only=True)) == 1
    assert looked_at(zed.relabel(weak_only=True, fresh=True)) == 41


def test_a_label_starts_over_when_its_host_has_grown_by_more_than_a_quarter(zed, load):
    load(*STEADY)
    zed.relabel(weak_only=True)
    load(*(citation(n, "New.", ZED.ui) for n in range(1, 11)))
    assert looked_at(zed.relabel(weak_only=True)) == 10
    load(citation(11, "One too many.", ZED.ui))
    assert looked_at(zed.relabel(weak_only=True)) == 51


def test_reruns_follow_the_descendants_that_become_candidates_or_cease_to_be(zed, load, exported):
    load(*STEADY, *(citation(n, "Zed fever.", ZED_RASH.ui) for n in (1, 2)))
    for change, labelled in (
        (citation(50, "Another.", ZED.ui), []),
        (citation(3, "Zed fever.", ZED_RASH.ui), [1, 2, 3]),  # the third hit makes its articles candidates
        (citation(2, "No longer.", ZED_RASH.ui), []),
    ):
        load(change)
        zed.relabel(weak_only=True)
        assert pmids(exported(zed)) == labelled


def test_a_daily_run_rewrites_no_pool(zed, load):
    load(*STEADY)
    zed.relabel(weak_only=True)
    before = sql(zed, "SELECT xmin::text, id FROM pools")
    load(citation(1, "Zed fever.", ZED.ui))
    assert zed.relabel(weak_only=True).result()["labels"]["weak"] == 1
    assert sql(zed, "SELECT xmin::text, id FROM pools") == before


def test_a_profile_is_made_again_once_a_hundredth_of_its_host_has_changed(zed, load):
    load(*(citation(n, "Nothing.", ZED.ui) for n in range(100, 300)))
    zed.relabel()
    load(citation(1, "New.", ZED.ui), citation(2, "New.", ZED.ui))
    assert looked_at(zed.relabel()) == 2
    load(citation(3, "New.", ZED.ui))
    assert looked_at(zed.relabel()) == 203


def test_a_later_article_is_judged_like_its_copy_and_no_other_label_moves(trained, exported, tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "MOST_TURNOVER", 0.25)  # the sample's host is too small to keep its profile otherwise
    everything = {"descriptors": [ALZHEIMER], "changes": {"screen.cut": 0, "decision.threshold": 0}}
    trained.relabel(**everything)
    before = exported(trained)
    for pmid in (1, 2):
        trained.ingest("medline", medline_file(tmp_path / "a.xml", citation(pmid, "Memory in old age.", ALZHEIMER)))
        assert looked_at(trained.relabel(**everything)) == 3
    after = exported(trained)
    first, second = ([(row[0], *row[2:]) for row in after if row[1] == pmid] for pmid in "12")
    assert len(first) == 3  # familial, early onset and late onset
    assert first == second
    assert [row for row in after if row[1] not in ("1", "2")] == before


def test_a_run_with_a_few_more_citations_keeps_its_model(trained, finished_run, tiny_changes, tmp_path):
    more = medline_file(tmp_path / "a.xml", citation(1, "Familial Alzheimer disease.", ALZHEIMER))
    job = trained.run(sample.MESH, [sample.CITATIONS, more], tmp_path, changes=tiny_changes)
    assert "train" not in {stage["kind"] for stage in job.progress()}
    assert job.result()["model"] == finished_run[2]["model"]
    assert looked_at(job) < finished_run[2]["labels"]["candidates"]


def test_a_dry_run_counts_the_pairs_and_changes_nothing(zed, load):
    load(*STEADY)
    before = zed.status()
    estimate = zed.estimate(weak_only=True)
    assert (estimate["pairs"], estimate["pairs_to_score"], estimate["concepts"]) == (40, 0, 1)
    assert estimate["disk_bytes"] > 0
    assert zed.status() == before
    job = zed.relabel(weak_only=True)
    assert (job.id, looked_at(job)) == (before["runs"][0]["id"] + 1, 40)
    assert zed.estimate(weak_only=True)["stages"] == []
    load(citation(1, "New.", ZED.ui))
    stages = zed.estimate(weak_only=True)["stages"]
    assert [(stage["kind"], stage["amount"]) for stage in stages] == [("match", 1), ("leads", 1), ("label", 1)]


def test_a_dry_run_tries_a_model_that_the_store_has_never_timed(trained, client, tmp_path):
    trained.export_model(trained.models()[0]["name"], tmp_path / "model")
    client.ingest("mesh", sample.MESH)
    client.ingest("medline", sample.CITATIONS)
    estimate = client.estimate(model=str(tmp_path / "model"), descriptors=[ALZHEIMER], changes={"screen.cut": 0})
    bases = {stage["kind"]: stage["basis"] for stage in estimate["stages"]}
    assert (bases["label"], bases["score"]) == ("reference machine", "a trial here")
    assert estimate["pairs_to_score"] == estimate["pairs"] > 0


def test_a_concept_that_is_only_a_name_costs_nothing_until_an_article_names_it(client, exported, tmp_path):
    def run(*citations):
        client.ingest("medline", medline_file(tmp_path / "a.xml", *citations))
        return {stage["kind"] for stage in client.relabel().progress()}

    drug = descriptor(1, "Zedamol", "D02.1", narrower=(concept("M9000101", "Zedex"),))
    client.ingest("mesh", mesh_file(tmp_path / "desc2020.xml", drug))
    assert "label" not in run(*(citation(n, "Zedamol for fever.", drug.ui) for n in range(10, 50)))
    assert "label" not in run(citation(1, "Zedamol for pain.", drug.ui))
    assert "label" in run(citation(2, "Zedex for pain.", drug.ui))
    assert [row[1:3] for row in exported(client)] == [("2", "co")]
