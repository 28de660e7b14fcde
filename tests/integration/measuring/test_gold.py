"""Zed Fever has PMIDs 1 and 2 as term matches, and 3 and 4 as relabels. Zed Itch has 2, and Wye Ache has 5."""

import json

import pytest
from pyarrow import parquet
from sklearn.metrics import precision_recall_fscore_support

from pnrelabel.models.errors import PnrelabelError
from tests.builders import FEVER, citation, deletion, medline_file, write
from tests.labelled import ACHE, CITATIONS, HOST, ITCH, copy_of_store, invoke, sql

ANSWERS = ("concept,pmid,gold", "ZF,1,yes", "ZF,3,yes", "ZF,4,no", "ZF,6,yes", "ZF,5,no", "Zed Itch,2,no")
TWO_CONCEPTS = ("concept,pmid", "ZF,1", "ZF,6", "Zed Itch,2")
ONE_CONCEPT = ("concept,pmid", "ZF,1", f"{FEVER},6", "zed fever,1")


@pytest.fixture
def settings(new_database, tmp_path):
    return copy_of_store(new_database, tmp_path)


@pytest.fixture
def sheet(tmp_path):
    return lambda *lines: write(tmp_path / "gold.csv", "\n".join(lines))


def counts(result, method="all"):
    """Concept -> gold, right labels, wrong labels."""
    return {row["concept_ui"]: (row["gold"], row[method]["hits"], row[method]["wrong"]) for row in result["per_label"]}


def left_out(result):
    return [(row["line"], row["why"]) for row in result["left_out"]]


def printed(settings, *arguments):
    return " ".join(invoke(settings, "evaluate", *arguments).stdout.split())


def test_with_answers_only_the_listed_pairs_are_judged_and_nothing_is_stored(client, sheet):
    result = client.evaluate_gold(sheet(*ANSWERS, "ZF,2,"))
    assert (result["judged"], result["judged_pairs"], result["unanswered"]) == ("listed pairs", 6, 1)
    assert counts(result) == {FEVER: (3, 2, 1), ITCH: (0, 0, 1)}
    assert counts(result, "terms") == {FEVER: (3, 1, 0), ITCH: (0, 0, 1)}
    keys = "micro_precision", "micro_recall", "macro_precision", "macro_f1"
    assert [result["methods"]["all"][key] for key in keys] == pytest.approx([2 / 4, 2 / 3, 2 / 3, 2 / 3])
    assert [result["methods"]["terms"][key] for key in keys] == pytest.approx([1 / 2, 1 / 3, 1, 1 / 2])
    assert (result["labels"], result["labels_with_gold"], result["labels_with_10_gold"]) == (2, 1, 0)
    assert (len(client.runs()), sql(client, "SELECT FROM reviews UNION ALL SELECT FROM evaluations")) == (3, [])


def test_without_answers_a_file_is_complete_for_the_articles_that_it_lists(client, sheet):
    result = client.evaluate_gold(sheet(*TWO_CONCEPTS))
    assert (result["judged"], result["judged_pairs"]) == ("listed articles", 6)
    assert counts(result) == {FEVER: (2, 1, 1), ITCH: (1, 1, 0)}


def test_a_list_for_one_concept_is_complete_for_the_whole_store(client, settings, sheet, tmp_path):
    gold = sheet(*ONE_CONCEPT)
    assert counts(client.evaluate_gold(gold)) == {FEVER: (2, 1, 3)}
    text = printed(settings, "--gold", gold)
    assert "on every article in the store" in text
    assert "Zed Fever 2 4 0.50 0.50 0.50 0.25 0.50 0.33" in text
    client.ingest("medline", medline_file(tmp_path / "gone.xml", deletion(4)))
    assert counts(client.evaluate_gold(gold)) == {FEVER: (2, 1, 2)}


def test_articles_say_what_a_list_is_complete_for(settings, sheet, tmp_path):
    search = medline_file(tmp_path / "search.xml", CITATIONS[0], CITATIONS[2], citation(99))
    result = json.loads(printed(settings, "--gold", sheet(*ONE_CONCEPT), "--articles", search, "--json"))
    assert (result["judged"], result["judged_pairs"], result["articles_not_in_store"]) == ("given articles", 2, 1)
    assert (counts(result), left_out(result)) == ({FEVER: (1, 1, 1)}, [(3, "article not among those given")])


def test_a_concept_with_no_right_label_among_the_articles_still_counts_its_wrong_ones(client, sheet):
    assert counts(client.evaluate_gold(sheet(*TWO_CONCEPTS), articles=[2])) == {FEVER: (0, 0, 1), ITCH: (1, 1, 0)}


def test_articles_narrow_the_listed_pairs(client, sheet):
    assert counts(client.evaluate_gold(sheet(*ANSWERS), articles=[1, 2, 4])) == {FEVER: (1, 1, 1), ITCH: (0, 0, 1)}


@pytest.mark.parametrize(
    ("reason", "matches"), [("keyword: zf", 1), ("SemMedDB: C1", 1), ("substring: term: x", 0), ("a.csv", 0)]
)
def test_a_term_match_is_known_by_its_reason_whatever_its_source(client, sheet, reason, matches):
    sql(client, "UPDATE annotations SET source = 'text', reason = :reason WHERE pmid = 3", reason=reason)
    assert counts(client.evaluate_gold(sheet("concept,pmid,gold", "ZF,3,1")), "terms") == {FEVER: (1, matches, 0)}


def test_a_review_sheet_is_gold_once_it_is_filled_in(client, settings, tmp_path):
    client.review_sheet(FEVER, path := tmp_path / "sheet.csv")
    with pytest.raises(PnrelabelError, match="no row has an answer"):
        client.evaluate_gold(path)
    path.write_bytes(path.read_bytes().replace(b"\n,", b"\nreject,", 1).replace(b"\n,", b"\nAccept,", 2))
    assert counts(client.evaluate_gold(path)) == {FEVER: (2, 2, 1)}
    assert "recall says nothing of what was missed" in printed(settings, "--gold", path)


def test_stored_decisions_judge_the_labels_as_they_were_before_review(client, settings, sheet):
    client.review_load(sheet("concept,pmid,decision", *ANSWERS[1:]))
    assert counts(client.evaluate_gold("reviews")) == {FEVER: (3, 2, 1), ITCH: (0, 0, 1)}
    text = printed(settings, "--gold", "reviews")
    assert ("not a random sample" in text, "recall says nothing" in text) == (True, False)


def test_an_earlier_run_can_be_measured_and_a_run_lacks_other_concepts(client, sheet):
    first, some = client.runs()[0]["id"], client.relabel(concepts=[FEVER], weak_only=True, fresh=True).id
    assert counts(client.evaluate_gold(gold := sheet(*ANSWERS))) == {FEVER: (3, 1, 0), ITCH: (0, 0, 1)}
    assert counts(client.evaluate_gold(gold, run=first))[FEVER] == (3, 2, 1)
    assert left_out(client.evaluate_gold(gold, run=some)) == [(7, "concept not in the run")]


def test_answers_that_cannot_be_judged_are_reported_and_not_counted(client, settings, sheet, tmp_path):
    later = citation(7, "Zed fever.", HOST.ui), citation(6, "Revised.", HOST.ui)
    client.ingest("medline", medline_file(tmp_path / "later.xml", *later))
    gold = sheet("concept,pmid,gold", "ZF,1,1", "ZF,99,1", "Quux,1,1", "ZF,7,1", "ZF,6,1")
    result = client.evaluate_gold(gold)
    assert (counts(result), result["judged_pairs"]) == ({FEVER: (2, 1, 0)}, 2)
    assert left_out(result) == [
        *((3, "article not in the store"), (4, "concept not published"), (5, "article newer than the run"))
    ]
    assert f"1 answer, article not in the store: line 3 ({FEVER} and PMID 99)" in printed(settings, "--gold", gold)


def test_examples_are_not_judged_whether_or_not_they_are_listed(client, sheet):
    sql(client, "UPDATE annotations SET source = 'example' WHERE pmid IN (1, 3)")
    result = client.evaluate_gold(sheet(*ONE_CONCEPT))
    assert (counts(result), left_out(result)) == ({FEVER: (1, 0, 2)}, [(2, "given as an example")])


@pytest.mark.parametrize(
    ("lines", "pairs"),
    [
        (ANSWERS, {FEVER: [1, 3, 4, 5, 6], ITCH: [2]}),
        ((*TWO_CONCEPTS, f"{ACHE},5"), {ui: [1, 2, 5, 6] for ui in (FEVER, ITCH, ACHE)}),
        (ONE_CONCEPT, {FEVER: [1, 2, 3, 4, 6]}),
    ],
)
def test_the_judged_pairs_give_the_same_measures_elsewhere(client, sheet, tmp_path, lines, pairs):
    result = client.evaluate_gold(sheet(*lines), pairs=tmp_path / "pairs.parquet")
    table = parquet.read_table(tmp_path / "pairs.parquet").to_pydict()
    assert [*zip(table["concept_ui"], table["pmid"], strict=True)] == [(ui, n) for ui in pairs for n in pairs[ui]]
    assert (result["pairs"]["rows"], table["title"][0], table["source"][0]) == (len(table["pmid"]), "Cases.", "co")
    for method, column in (("all", "predicted"), ("terms", "term_match")):
        ours = [result["methods"][method][f"micro_{name}"] for name in ("precision", "recall", "f1")]
        assert precision_recall_fscore_support(table["gold"], table[column], average="binary")[:3] == pytest.approx(
            ours
        )


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ((*ANSWERS[:2], "Zed Fevor,2,1"), "gold.csv: line 3: 'Zed Fevor' is not in this MeSH; nearest: Zed Fever"),
        ((*ANSWERS[:2], "Zed Fever,1,0"), "gold.csv: line 3: the answer on Zed Fever and PMID 1 contradicts line 2"),
        ((*ANSWERS[:2], "ZF,2,maybe"), "gold.csv: line 3: 'maybe' is not an answer"),
        ((*ANSWERS[:2], "ZF,two,1"), "gold.csv: line 3: 'two' is not a PMID"),
        (("concept,pmid", "ZF,1", ",2"), "gold.csv: line 3: the row has no concept"),
        (("concept,pmid",), "gold.csv: the sheet has a header and no rows"),
        (("ZF,1",), "gold.csv: found no header with the columns 'concept_ui' and 'pmid'"),
        (("concept,pmid", "ZF,99"), "gold.csv: none of the answers can be judged (article not in the store: 1)"),
    ],
)
def test_a_bad_sheet_is_refused_with_its_line_and_cause(shared, sheet, lines, message):
    done = invoke(shared, "evaluate", "--gold", sheet(*lines))
    assert (done.exit_code, message in done.stderr) == (1, True), done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--gold", "reviews"], 1, "no decision is stored"),
        (["--gold", "missing.csv"], 1, "missing.csv"),
        (["--gold", "gold.csv", "--run", 1], 2, "has no labels"),
        (["--gold", "gold.csv", "--report", "a.html"], 2, "takes no --report"),
        (["--gold", "gold.csv", "--threshold", 0], 2, "takes no model, threshold or setting"),
        (["--gold", "gold.csv", "--pairs", "./gold.csv"], 2, "so it is kept"),
        (["--articles", "a.xml"], 2, "needs --gold"),
        (["--pairs", "a.ris"], 2, "cannot hold a table"),
        (["--pairs", "-"], 2, "needs a file"),
        (["--pairs", "a.tsv", "--detach"], 2, "needs the finished test"),
        (["--pairs", "a.tsv", "--run", 3], 1, "has no measures"),
    ],
)
def test_a_wrong_request_is_explained(shared, sheet, tmp_path, monkeypatch, arguments, status, message):
    monkeypatch.chdir(tmp_path)
    sheet(*ANSWERS)
    done = invoke(shared, "evaluate", *arguments)
    assert (done.exit_code, message in done.stderr, list(tmp_path.glob("a.*"))) == (status, True, []), done.stderr
