"""With a model, on the demo's sample."""

import json
from collections import Counter

import pytest

from pnrelabel import Client, JobError, UsageError, sample
from pnrelabel.db.connection import open_engine
from pnrelabel.db.work import items
from tests.builders import citation, medline_file
from tests.labelled import invoke

ALZHEIMER = "D900053"
PAPER_ON_SAMPLE = {
    "dataset.min_misses": 3,
    "dataset.min_recall": 0,
    "dataset.max_recall": 1,
    "train.epochs": 1,
    "train.learning_rate": 1e-3,
    "train.seeds": "0,1,2",
    "dbm.seeds": "0,1",
    "dbm.epochs": 1,
}


@pytest.fixture
def scored(trained_settings):
    """How many pairs the encoder read in a job."""

    def count(job):
        engine = open_engine(trained_settings["database_url"])
        with engine.begin() as db:
            total = sum(result["pairs_scored"] for result in items.results(db, job.id, "score"))
        engine.dispose()
        return total

    return count


def card_of(client, folder):
    client.export_model(client.models()[0]["name"], folder)
    return json.loads((folder / "pnrelabel.json").read_text())


def test_a_run_gives_sorted_unique_rows_of_both_sources_and_zero_shot_measures(finished_run):
    _, out, result = finished_run
    header, *rows = (line.split("\t") for line in (out / "labels.tsv").read_text().splitlines())
    keys = [(row[0], int(row[1])) for row in rows]
    assert header[:4] == ["concept_ui", "pmid", "source", "score"]
    assert keys == sorted(set(keys))
    assert Counter(row[2] for row in rows) == {"co": result["labels"]["weak"], "relabel": result["labels"]["relabels"]}
    assert all(float(row[3]) >= result["threshold"] for row in rows)
    assert result["evaluation"]["zero_shot"]


def test_running_again_reuses_everything(trained, finished_run, tiny_changes, scored, tmp_path):
    job = trained.run(sample.MESH, sample.CITATIONS, tmp_path, changes=tiny_changes)
    assert {stage["kind"] for stage in job.progress()} == {"mesh", "medline", "evaluate"}
    assert scored(job) == 0
    assert (tmp_path / "labels.tsv").read_text() == (finished_run[1] / "labels.tsv").read_text()


def test_a_new_threshold_needs_no_new_scoring_and_applies_to_the_hits_of_co_too(trained, exported, scored):
    trained.relabel(weak_only=True)
    weak, found = exported(trained), {}
    for threshold in (0, 1):
        job = trained.relabel(changes={"decision.threshold": threshold})
        assert scored(job) == 0
        found[threshold] = exported(trained)
    hits = [row for row in found[0] if row[2] == "co"]
    assert [(*row[:2], row[6]) for row in hits] == [(*row[:2], row[6]) for row in weak]
    assert {float(row[3]) for row in weak} == {1}
    assert len({row[3] for row in hits if 0 < float(row[3]) < 1}) > 5
    assert len(found[0]) > len(hits)
    assert found[1] == []


def test_a_wanted_precision_or_recall_sets_the_threshold(trained, trained_settings):
    def threshold(*aim):
        return json.loads(invoke(trained_settings, "relabel", *aim, "--json").stdout)["threshold"]

    assert threshold("--recall", 0.7) < threshold("--recall", 0.3)
    assert threshold("--precision", 0.3) < threshold("--precision", 0.9)
    refused = invoke(trained_settings, "relabel", "--model", "starter", "--recall", 1)
    assert (refused.exit_code, "recall is at most" in refused.stderr) == (2, True)


def test_the_encoder_reads_only_pairs_in_doubt_and_none_unless_it_helps_or_is_told_to(trained, scored, tmp_path):
    def passed(job):
        return sum(stage["items"] for stage in job.progress() if stage["kind"] == "score")

    gain = card_of(trained, tmp_path / "model")["encoder_gain"]
    assert 0 < gain["share_read"] < 1
    assert not passed(trained.relabel(changes={"screen.encoder": "never"}))
    helps = gain["f1_with"] - gain["f1_without"] >= 0.005
    assert bool(passed(trained.relabel(changes={"screen.encoder": "auto"}, fresh=True))) == helps
    assert scored(trained.relabel(changes={"screen.cut": 0})) > 0  # those that were not in doubt before
    trained.report(tmp_path / "report.html")
    assert f"{gain['f1_with']:.3f} with the encoder" in (tmp_path / "report.html").read_text()


def test_a_model_without_an_encoder_is_trained_exported_and_used(trained, client, tiny_changes, exported, tmp_path):
    job = trained.train(changes=tiny_changes | {"screen.encoder": "never"})
    assert [stage["kind"] for stage in job.progress()] == ["calibrate"]  # the dataset has the screen already
    trained.relabel()
    card_of(trained, tmp_path / "model")
    client.run(sample.MESH, sample.CITATIONS, tmp_path / "out", model=str(tmp_path / "model"))
    assert exported(client) == exported(trained)
    with pytest.raises(UsageError, match="no encoder"):
        list(client.score([("Tylenol", "Fever fell.")]))


def test_only_a_changed_text_is_scored_again(trained, scored, tmp_path):
    every_pair = {"descriptors": [ALZHEIMER], "changes": {"screen.cut": 0}}
    trained.ingest("medline", medline_file(tmp_path / "a.xml", *(citation(n, "Memory.", ALZHEIMER) for n in (1, 2))))
    trained.relabel(**every_pair)
    revised = citation(1, "Memory.", ALZHEIMER, completed=(2020, 1, 1)), citation(2, "Sleep.", ALZHEIMER)
    trained.ingest("medline", medline_file(tmp_path / "b.xml", *revised))
    assert scored(trained.relabel(**every_pair)) == 3  # one article, three concepts


def test_cutting_descriptors_into_small_items_changes_no_label(trained, trained_settings, exported):
    whole = exported(trained)
    with Client(**trained_settings, item_pairs=20) as client:
        assert {stage["kind"]: stage["items"] for stage in client.relabel(fresh=True).progress()}["label"] > 8
    assert exported(trained) == whole


def test_a_trade_name_keeps_its_hit_and_gets_no_relabel(trained, exported):
    trained.relabel(changes={"screen.cut": 0, "decision.threshold": 0})
    assert [(row[2], float(row[3]) >= 0.6) for row in exported(trained) if row[4] == "Tylenol"] == [("co", True)]


def test_labels_that_the_model_has_seen_are_not_called_zero_shot(trained, tmp_path):
    labels = card_of(trained, tmp_path / "model")["labels"]
    assert not set(labels["test"]) & {*labels["training"], *labels["calibration"]}
    assert ALZHEIMER in labels["vectors"]
    assert not set(labels["vectors"]) & {*labels["training"], *labels["calibration"], *labels["test"]}
    for role in ("training", "calibration"):
        result = trained.evaluate(labels=[labels["test"][0], labels[role][0]]).result()
        assert (result["zero_shot"], result["seen_labels"]) == (False, [labels[role][0]])


def test_excluded_descriptors_stay_out_of_the_model(trained, tiny_changes, tmp_path):
    wanted = card_of(trained, tmp_path / "first")["labels"]["training"][:3]
    trained.train(changes=tiny_changes, exclude=wanted)
    assert trained.evaluate(labels=wanted).result()["zero_shot"]


def test_an_exported_model_gives_the_same_labels_in_another_store(trained, client, finished_run, tmp_path):
    card_of(trained, tmp_path / "model")
    job = client.run(sample.MESH, sample.CITATIONS, tmp_path / "out", model=str(tmp_path / "model"))
    assert "train" not in {stage["kind"] for stage in job.progress()}
    assert (tmp_path / "out/labels.tsv").read_text() == (finished_run[1] / "labels.tsv").read_text()


def test_a_name_is_not_given_to_a_second_model(trained, tiny_changes):
    trained.train(changes=tiny_changes, name="mine")
    with pytest.raises(JobError, match="another model is named 'mine'"):
        trained.train(changes=tiny_changes | {"train.epochs": 1}, name="mine")


def test_a_missing_backbone_fails_before_any_long_work(trained, tmp_path):
    with pytest.raises(JobError, match="cannot load the model") as raised:
        trained.train(changes={"train.backbone": str(tmp_path / "no/such/folder")})
    assert [stage["kind"] for stage in raised.value.job.progress()] == ["fetch"]


def test_the_paper_recipe_chooses_its_best_seed_and_all_bases_share_its_scores(trained, tiny_bert, scored):
    job = trained.train(recipe="paper", changes=PAPER_ON_SAMPLE | {"train.backbone": tiny_bert})
    scores = [seed["validation"]["f1"] for seed in job.result()["seeds"]]
    assert {stage["kind"]: stage["items"] for stage in job.progress()}["train"] == len(scores) == 3
    assert scores[0] == max(scores)
    assert scored(trained.evaluate()) > 0
    table = trained.evaluate(bases=["alo3", "dbm"], changes={"decision.threshold": 0.975})
    assert scored(table) == 0
    assert table.result()["threshold"] == 0.975
    assert [row["base"] for row in table.result()["methods"]] == ["co", "co", "alo3", "alo3", "dbm", "dbm"]


def test_dbm_learns_each_label_from_alo3(client, tiny_bert, exported, tmp_path):
    titles = ["Familial Alzheimer disease.", "Late onset Alzheimer disease.", "Sleep and memory."]
    client.ingest("mesh", sample.MESH)
    client.ingest(
        "medline", medline_file(tmp_path / "a.xml", *(citation(n, titles[n % 3], ALZHEIMER) for n in range(1, 601)))
    )
    changes = {"train.backbone": tiny_bert, "dbm.seeds": "0,1", "dbm.learning_rate": 2e-3, "dbm.epochs": 3}
    client.relabel(base="dbm", weak_only=True, descriptors=[ALZHEIMER], changes=changes)
    assert Counter((row[4], int(row[1]) % 3, row[2], row[6]) for row in exported(client)) == {
        ("Familial Alzheimer Disease", 0, "dbm", "2 of 2 seeds"): 200,
        ("Alzheimer Disease, Late Onset", 1, "dbm", "2 of 2 seeds"): 200,
    }


def test_training_with_no_labels_says_what_to_relax(trained, tiny_bert):
    with pytest.raises(JobError, match=r'"at least 50 false negatives" removed .* lower dataset.min_misses'):
        trained.train(recipe="paper", changes={"train.backbone": tiny_bert})


def test_detaching_needs_a_broker(trained):
    with pytest.raises(UsageError, match="PNRELABEL_BROKER_URL"):
        trained.relabel(detach=True)


def test_a_concept_gets_the_same_labels_with_or_without_its_siblings(trained, exported):
    found = []
    for concepts in (["Early Onset Alzheimer Disease"], None):
        trained.relabel(concepts=concepts, changes={"decision.threshold": 0}, fresh=True)
        found.append([row for row in exported(trained) if row[4] == "Alzheimer Disease, Early Onset"])
    assert found[0] == found[1] != []
