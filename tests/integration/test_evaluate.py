import json

import pytest

from pnrelabel import JobError, UsageError
from tests.builders import FEVER, OTHER, ZED, ZED_COUGH, ZED_RASH, citation, descriptor, medline_file, mesh_file, write

PROMOTED = descriptor(5, "Zed Fever", "C99.300", concept_ui=FEVER, established=2021)
LATER_MESH = (descriptor(1, "Zed Disease", "C99"), ZED_RASH, OTHER, PROMOTED, descriptor(6, "Brand New", "C98.1"))
ONE_EACH = {"retro.min_gold": 1, "retro.min_host_articles": 1, "retro.min_co": 1}


def co_counts(result):
    return [(row["descriptor_ui"], row["gold"], row["co"]["hits"], row["co"]["wrong"]) for row in result["per_label"]]


def test_only_human_indexing_of_articles_with_an_abstract_is_gold(zed, tmp_path):
    records = [
        citation(1, "Zed rash.", ZED_RASH.ui),
        citation(2, "Spots.", ZED_RASH.ui, method="Curated"),
        citation(3, "Zed rash.", ZED.ui),
        citation(4, "Zed rash.", ZED_COUGH.ui),
        citation(5, "Zed rash.", ZED_RASH.ui, method="Automated"),
        citation(6, "Zed rash.", ZED.ui, method="Automated"),
        citation(7, "Zed rash.", ZED_RASH.ui, abstract=""),
        citation(8, "Zed rash.", OTHER.ui),
    ]
    zed.ingest("medline", medline_file(tmp_path / "a.xml", *records))
    job = zed.evaluate(labels=["zed rash"], weak_only=True, recipe="paper")
    assert co_counts(job.result()) == co_counts(zed.evaluation(job.id)) == [(ZED_RASH.ui, 2, 1, 2)]
    assert [row["micro_f1"] for row in job.result()["methods"]] == [0.4]
    (diseases, _) = zed.dataset(recipe="paper").result()["categories"]
    assert (diseases["descriptors"], diseases["recall"], diseases["precision"]) == pytest.approx((2, 1 / 4, 1 / 6))


@pytest.fixture
def two_years(zed, tmp_path):
    zed.ingest("mesh", mesh_file(tmp_path / "desc2022.xml", *LATER_MESH))
    records = [
        citation(1, "Zed fever, before.", ZED.ui, completed=(2020, 11, 30)),
        citation(2, "Zed fever, in December.", ZED.ui, completed=(2020, 12, 1)),
        citation(3, "Zed fever.", PROMOTED.ui, completed=(2021, 1, 1)),
        citation(4, "Hot.", PROMOTED.ui, completed=(2021, 5, 1)),
        citation(5, "Zed fever.", ZED_RASH.ui, completed=(2021, 5, 1)),
    ]
    zed.ingest("medline", medline_file(tmp_path / "a.xml", *records))
    return zed


def test_a_promoted_concept_is_tested_on_articles_from_its_first_year_on(two_years):
    result = two_years.evaluate(promoted=[2020, 2022], weak_only=True, recipe="paper", changes=ONE_EACH).result()
    assert [step["descriptors"] for step in result["test"]["funnel"]] == [2, 1, 1, 1, 1, 1, 1]
    assert co_counts(result) == [(PROMOTED.ui, 2, 1, 1)]


def test_a_rule_that_leaves_no_promoted_concept_is_named(two_years):
    result = two_years.evaluate(promoted=[2020, 2022], weak_only=True, changes=ONE_EACH | {"retro.min_co": 2}).result()
    assert '"at least 2 CO positives among those" removed the last 1' in result["test"]["problem"]
    assert "methods" not in result


def test_listed_labels_are_tested_from_their_first_year_on_or_from_the_split(two_years):
    results = [two_years.evaluate(labels=[PROMOTED.ui], split_year=year, weak_only=True) for year in (None, 2020, 2022)]
    assert [co_counts(job.result()) for job in results] == [
        [(PROMOTED.ui, *n)] for n in [(2, 1, 0), (2, 1, 2), (0, 0, 0)]
    ]


def test_the_generators_files_bring_their_own_articles_and_weak_labels(two_years, tmp_path):
    def document(pmid, title, heading, **more):
        return json.dumps({"pmid": pmid, "title": title, "abstractText": "x", "Descriptor_UIs": [heading], **more})

    documents = [
        document(3, "A poorer copy.", PROMOTED.ui),
        document(21, "Hot.", PROMOTED.ui, weakLabel=[PROMOTED.ui]),
        document(22, "Zed fever.", ZED.ui, weakLabel=[]),
        document(23, "Zed fever.", ZED_RASH.ui),
        document(24, "Zed fever.", OTHER.ui),
    ]
    write(tmp_path / "rb/test_2021.json", '{"documents":[\n' + ",\n".join(documents) + "]}")
    table = f"Descr. UI,Descr. Name,PHs UIs,PHex UIs\n{PROMOTED.ui},Zed Fever,{ZED.ui},{ZED.ui}~{ZED_RASH.ui}\n"
    write(tmp_path / "rb/UseCasesSelected_2021.csv", table)
    assert co_counts(two_years.evaluate(retrobm=tmp_path / "rb", weak_only=True).result()) == [(PROMOTED.ui, 2, 2, 1)]
    assert two_years.show_article(3)["title"] == "Zed fever."


def test_a_label_must_be_a_leaf_and_a_test_must_be_one_thing(zed):
    with pytest.raises(JobError, match=r"Zed Disease .* is not a leaf"):
        zed.evaluate(labels=[ZED.ui], weak_only=True)
    with pytest.raises(UsageError, match="choose one test"):
        zed.evaluate(labels=[ZED_RASH.ui], promoted=[2020, 2022], weak_only=True)
