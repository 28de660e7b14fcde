"""Measures say how many labels they rest on."""

import json

import pytest

from tests.builders import ZED, ZED_COUGH, ZED_RASH, citation, descriptor, medline_file, mesh_file
from tests.labelled import invoke, sql

ZED_ACHE = descriptor(7, "Zed Ache", "C99.300")


@pytest.mark.parametrize("forgotten", [[], ["labels_with_gold", "labels_with_10_gold"]], ids=["new", "released"])
def test_the_terminal_the_report_and_json_count_the_labels_that_have_gold(client, settings, tmp_path, forgotten):
    client.ingest("mesh", mesh_file(tmp_path / "desc2020.xml", ZED, ZED_RASH, ZED_COUGH, ZED_ACHE))
    records = (citation(pmid, "Zed rash.", ZED_RASH.ui if pmid <= 10 else ZED_COUGH.ui) for pmid in range(1, 20))
    client.ingest("medline", medline_file(tmp_path / "a.xml", *records))
    run = client.evaluate(labels=[ZED_RASH.ui, ZED_COUGH.ui, ZED_ACHE.ui], weak_only=True).id
    sql(client, "UPDATE evaluations SET result = result - CAST(:keys AS text[])", keys=forgotten)

    result = json.loads(invoke(settings, "evaluate", "--run", run, "--json").stdout)
    assert [result[key] for key in ("labels", "labels_with_gold", "labels_with_10_gold", "gold")] == [3, 2, 1, 19]
    printed = invoke(settings, "evaluate", "--run", run, "--report", tmp_path / "report.html").stdout
    for text in (" ".join(printed.split()), (tmp_path / "report.html").read_text()):
        assert "Measures on 2 labels with gold" in text
        assert "3 labels tested: 2 with a gold article, 1 with 10 or more. Macro averages skip the 1 with none." in text
