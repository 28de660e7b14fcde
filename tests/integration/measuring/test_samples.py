"""Only random samples count towards a concept's precision."""

import csv

import numpy as np
import pytest

from pnrelabel.db.labels import reviews
from pnrelabel.models.errors import NotFoundError
from tests.builders import FEVER, ZED, citation, medline_file, write
from tests.labelled import sql

PMIDS = range(1, 401)


def load(client, folder, pmids):
    records = (citation(pmid, "Zed fever.", ZED.ui) for pmid in pmids)
    client.ingest("medline", medline_file(folder / f"from-{pmids[0]}.xml", *records))
    client.relabel(weak_only=True)


@pytest.fixture
def labelled(zed, tmp_path):
    load(zed, tmp_path, PMIDS)
    return zed


@pytest.fixture
def draw(labelled, tmp_path):
    def drawn(size, **options):
        labelled.review_sheet(FEVER, tmp_path / "sheet.csv", size=size, **options)
        with (tmp_path / "sheet.csv").open(encoding="utf-8-sig") as file:
            return [int(row["pmid"]) for row in csv.DictReader(file)]

    return drawn


@pytest.fixture
def decide(labelled, tmp_path):
    """Returns how many decisions count, by source."""

    def decided(pmids, word="accept"):
        rows = ["concept,pmid,decision", *(f"{FEVER},{pmid},{word}" for pmid in pmids)]
        (concept,) = labelled.review_load(write(tmp_path / "in.csv", "\n".join(rows)))["concepts"]
        return {source: row["reviewed"] for source, row in concept["sources"].items()}

    return decided


def test_picking_the_worst_labels_on_purpose_does_not_bias_the_figure(labelled):
    """Three labels in four are right. Half of the wrong ones are sought out, before and after a sheet of 40."""
    random, figures, naive = np.random.default_rng(0), [], []
    for seed in range(60):
        wrong = random.choice(PMIDS, 100, replace=False).tolist()
        with labelled._store.begin() as db:
            reviews.save(db, {(FEVER, pmid): False for pmid in wrong[:25]})
        with labelled._store.begin() as db:
            drawn = [row.pmid for row in reviews.sample(db, FEVER, None, 40, seed)]
            reviews.save(db, {(FEVER, pmid): pmid not in wrong for pmid in [*drawn, *wrong[25:50]]})
        found = labelled.review(FEVER)
        figures.append(found["all"])
        naive.append(len(found["accepted"]) / len(found["accepted"] + found["rejected"]))
        sql(labelled, "DELETE FROM reviews; DELETE FROM review_samples")
    assert np.mean(naive) < 0.45
    assert np.mean([figure["precision"] for figure in figures]) == pytest.approx(0.75, abs=0.02)
    assert np.mean([figure["low"] <= 0.75 <= figure["high"] for figure in figures]) >= 0.9


def test_decisions_without_a_sheet_do_not_count_until_every_label_has_one(decide):
    assert decide(PMIDS[:-1]) == {"co": 0}
    assert decide(PMIDS[-1:]) == {"co": 400}


def test_a_decision_counts_if_a_later_sheet_passes_it_and_not_if_it_lies_beyond(labelled, draw, decide):
    order = draw(12)
    sql(labelled, "DELETE FROM review_samples")
    decide([order[3], order[11]], "reject")
    assert decide(draw(10)) == {"co": 11}
    assert labelled.review(FEVER)["all"]["accepted"] == 10


@pytest.mark.parametrize(
    ("filled", "counted"),
    [
        (range(20), 20),
        ([*range(20), 40], 20),
        ([*range(9), *range(10, 20)], 19),
        ([*range(1, 10)], 9),
        ([*range(1, 9)], 0),
        ([*range(5), *range(11, 50)], 5),
    ],
)
def test_a_sheet_counts_as_far_as_nine_rows_in_ten_are_filled(draw, decide, filled, counted):
    order = draw(50)
    assert decide(order[row] for row in filled) == {"co": counted}


def test_a_shorter_sheet_does_not_take_back_a_longer_one(draw, decide):
    order = draw(30)
    draw(5)
    assert decide(order) == {"co": 30}


def test_a_label_in_the_samples_of_two_seeds_counts_once(draw, decide):
    first, second = draw(100), draw(100, seed=1)
    assert set(first) & set(second)
    assert decide(first + second) == {"co": len({*first, *second})}


def test_many_new_labels_outdate_a_sample_until_the_next_sheet_fills_its_gaps(labelled, draw, decide, tmp_path):
    decide(draw(30))
    load(labelled, tmp_path, range(401, 801))
    assert labelled.review(FEVER)["all"]["reviewed"] < 5
    assert decide(draw(60)) == {"co": 90}


def test_a_sheet_of_one_source_says_nothing_of_another(labelled, draw, decide):
    sql(labelled, "UPDATE annotations SET source = 'relabel' WHERE pmid > 200")
    decide(draw(20, sources=["relabel"]))
    assert decide(range(1, 200)) == {"co": 0, "relabel": 20}


def test_examples_are_never_sampled_and_do_not_hold_up_the_figure(labelled, draw, decide):
    sql(labelled, "UPDATE annotations SET source = 'example' WHERE pmid > 10")
    with pytest.raises(NotFoundError, match="no published label from example"):
        draw(5, sources=["example"])
    assert sorted(order := draw(50)) == list(range(1, 11))
    assert decide([*order[:5], 11]) == {"co": 5}
    assert labelled.review(FEVER)["all"]["precision"] == 1
