import pytest

from pnrelabel import Client, JobError
from tests.builders import FEVER, OTHER, ZED, ZED_COUGH, ZED_RASH, citation, deletion, medline_file, write


@pytest.fixture
def load(zed, tmp_path):
    return lambda *records: zed.ingest("medline", medline_file(tmp_path / "citations.xml", *records))


def pmids(rows):
    return [int(row[1]) for row in rows]


def test_co_labels_articles_of_the_host_that_name_the_concept_and_keeps_the_words(zed, load, exported):
    load(
        citation(1, "Cases.", ZED.ui, abstract="Two zed-fevers were seen."),
        citation(2, "ZF in a title alone.", ZED.ui, abstract=""),
        citation(3, "Zed fever, but not its descriptor.", OTHER.ui),
        citation(4, "Zed feverish, zf and zed phobia.", ZED.ui),
    )
    assert zed.relabel(weak_only=True).result()["labels"]["candidates"] == 3
    assert exported(zed) == [
        (FEVER, "1", "co", "1.0000", "Zed Fever", ZED.ui, "term: zed-fevers"),
        (FEVER, "2", "co", "1.0000", "Zed Fever", ZED.ui, "term: ZF"),
    ]


def test_the_default_takes_only_dense_descendants_and_the_paper_all(zed, load, exported):
    load(
        citation(1, "Zed fever.", ZED.ui),
        citation(2, "Nothing.", ZED.ui),
        *(citation(n, "Zed fever.", ZED_RASH.ui) for n in (11, 12, 13)),
        citation(21, "Zed fever.", ZED_COUGH.ui),
    )
    zed.relabel(weak_only=True)
    assert pmids(exported(zed)) == [1, 11, 12, 13]
    zed.relabel(weak_only=True, recipe="paper")
    assert pmids(exported(zed)) == [1, 11, 12, 13, 21]


def test_a_revised_text_is_matched_again_and_a_restored_version_comes_back(zed, load, exported):
    load(citation(1, "Zed fever.", ZED.ui), citation(2, "Zed fever.", ZED.ui), citation(2, "No.", ZED.ui, version=2))
    zed.relabel(weak_only=True)
    assert pmids(exported(zed)) == [1]
    load(citation(1, "No longer.", ZED.ui), deletion(2, version=2))
    zed.relabel(weak_only=True)
    assert pmids(exported(zed)) == [2]


def test_a_large_descriptor_is_cut_into_items_with_the_same_labels(settings, load, exported):
    load(*(citation(n, "Zed fever." if n % 3 == 0 else "No.", ZED.ui) for n in range(1, 26)))
    with Client(**settings, item_pairs=3) as client:
        job = client.relabel(weak_only=True)
        assert {stage["kind"]: stage["items"] for stage in job.progress()}["label"] == 3
        assert pmids(exported(client)) == list(range(3, 26, 3))


def test_a_run_on_some_concepts_replaces_only_theirs(zed, load, exported, tmp_path):
    load(citation(1, "Zed fever and zed phobia.", ZED.ui))
    zed.relabel(weak_only=True)
    zed.relabel(weak_only=True, concepts=write(tmp_path / "list.txt", "\nzed PHOBIA\n"))
    assert [row[0] for row in exported(zed)] == [FEVER, "M9000102"]
    zed.relabel(weak_only=True)
    assert [row[0] for row in exported(zed)] == [FEVER]


def test_an_unknown_concept_is_reported_with_its_line_and_the_published_labels_stay(zed, load, exported, tmp_path):
    load(citation(1, "Zed fever.", ZED.ui))
    zed.relabel(weak_only=True)
    with pytest.raises(JobError, match=r"list.txt, line 2: 'Zed Feaver' is not in this MeSH; nearest: Zed Fever"):
        zed.relabel(weak_only=True, concepts=write(tmp_path / "list.txt", f"{FEVER}\nZed Feaver\n"))
    assert pmids(exported(zed)) == [1]


def test_alo3_adds_plain_substrings_to_co(zed, load, exported):
    titles = ["Zed-fever.", "Amazed feverishly.", "In zfs mice.", "Fever of zed."]
    load(*(citation(n, title, ZED.ui) for n, title in enumerate(titles, 1)), citation(9, "Zed fever.", OTHER.ui))
    zed.relabel(weak_only=True, base="alo3")
    assert [(row[1], row[2], row[6]) for row in exported(zed)] == [
        ("1", "co", "term: Zed-fever"),
        ("2", "alo3", "substring: zed fever"),
        ("3", "alo3", "substring: zf"),
    ]


def test_imported_predictions_count_on_candidates_and_the_last_file_wins(zed, load, exported, tmp_path):
    load(citation(1, "Zed fever.", ZED.ui), citation(2, "No.", ZED.ui), citation(3, "No.", OTHER.ui))
    zed.ingest("predictions", write(tmp_path / "old.tsv", f"{FEVER}\t1\n"))
    zed.ingest("predictions", write(tmp_path / "new.csv", "Concept;PMID;Score\nzed fever;2;0,8\nzed fever;3;0,7\n"))
    result = zed.relabel(weak_only=True, base="imported").result()
    assert [row[1:4] for row in exported(zed)] == [("2", "imported", "0.8000")]
    assert result["labels"]["predictions_not_candidates"] == 1


def test_predictions_for_an_unknown_concept_are_refused_whole(zed, tmp_path):
    with pytest.raises(JobError, match=r"p.tsv: 'M7777777' is not in this MeSH"):
        zed.ingest("predictions", write(tmp_path / "p.tsv", f"{FEVER}\t1\nM7777777\t2\n"))
    assert "predictions" not in zed.status()["files"]


def test_a_run_can_use_the_loaded_mesh_and_a_saved_search_can_be_told_from_the_rest(zed, load, tmp_path):
    load(citation(1, "Zed fever.", ZED.ui))
    mine = medline_file(tmp_path / "mine.xml", citation(2, "Zed fever.", ZED.ui), citation(3, "No.", ZED.ui))
    assert zed.run(None, mine, tmp_path, weak_only=True).result()["labels"]["weak"] == 2
    assert [row["pmid"] for row in zed.show_concept(FEVER, articles=mine)["articles"]] == [2]
    zed.export(tmp_path / "mine.pmids", articles=mine)
    assert (tmp_path / "mine.pmids").read_text() == "2\n"
