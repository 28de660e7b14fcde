"""Which record of a citation counts."""

import itertools

import pytest

from pnrelabel.db.corpus import articles
from tests.builders import ZED, citation, deletion, medline_file, write
from tests.labelled import sql

OLD, NEW = (2023, 5, 1), (2025, 5, 1)


def saved_search(path, title, revised=None, completed="20230401"):
    lines = ["PMID- 1", f"DCOM- {completed}", f"TI  - {title}", "AB  - Text.", "MH  - Zed Disease"]
    return write(path, "\n".join(lines + ([f"LR  - {revised[0]}{revised[1]:02}{revised[2]:02}"] if revised else [])))


def xml(path, title, revised=None, **more):
    return medline_file(path, citation(1, title, ZED.ui, revised=revised, **more))


def deleting(path):
    return medline_file(path, deletion(1))


NLMS, LATER_OF_NLMS = "pubmed26n0001.xml", "pubmed26n0002.xml"
CONTESTS = {
    "the later revision": [(xml, "z.xml", "Wrong", OLD), (xml, "a.xml", "Right", NEW)],
    "the later revision, whatever the number": [(xml, LATER_OF_NLMS, "Wrong", OLD), (xml, NLMS, "Right", NEW)],
    "a newer saved search": [(xml, NLMS, "Wrong", OLD), (saved_search, "a.nbib", "Right", NEW)],
    "NLM over an older saved search": [(xml, NLMS, "Right", NEW), (saved_search, "a.nbib", "Wrong", OLD)],
    "NLM over an equal saved search": [(xml, NLMS, "Right", NEW), (xml, "a.xml", "Wrong", NEW)],
    "NLM where it has no date": [(xml, NLMS, "Right"), (saved_search, "a.nbib", "Wrong", NEW)],
    "a date over none": [(xml, "a.xml", "Wrong"), (saved_search, "a.nbib", "Right", OLD)],
    "XML over text": [(xml, "a.xml", "Right", NEW), (saved_search, "b.nbib", "Wrong", NEW)],
    "XML over text that is named as NLM's": [(xml, "a.xml", "Right", NEW), (saved_search, NLMS, "Wrong", NEW)],
    "a deletion": [(xml, NLMS, "Wrong", OLD), (deleting, LATER_OF_NLMS), (saved_search, "a.nbib", "Wrong", NEW)],
    "a deletion in a renamed file": [(xml, NLMS, "Wrong", OLD), (deleting, "update.xml")],
    "NLM after its deletion": [(deleting, NLMS), (xml, LATER_OF_NLMS, "Right", OLD)],
}


def test_the_same_record_counts_in_every_order_of_loading(zed, tmp_path):
    for name, files in CONTESTS.items():
        paths = [make(tmp_path / name / file, *given) for make, file, *given in files]
        for order in itertools.permutations(paths):
            sql(zed, "DELETE FROM citations; DELETE FROM files WHERE kind = 'medline'")
            for path in order:
                zed.ingest("medline", path)
            expected = [("Right",)] * any("Right" in file for file in files)
            assert sql(zed, "SELECT title FROM articles") == expected, (name, [path.name for path in order])


def test_of_two_records_in_one_file_the_later_revision_counts(zed, tmp_path):
    records = citation(1, "Right", revised=NEW), citation(1, "Wrong", revised=OLD)
    zed.ingest("medline", medline_file(tmp_path / "joined.xml", *records))
    assert zed.show_article(1)["title"] == "Right"


def test_a_file_that_is_read_again_for_its_keywords_does_not_beat_a_later_one(zed, tmp_path):
    earlier = saved_search(tmp_path / "a.nbib", "Wrong", OLD)
    zed.ingest("medline", earlier)
    zed.ingest("medline", saved_search(tmp_path / "b.nbib", "Right", NEW))
    sql(zed, "UPDATE citations SET revised = NULL; UPDATE files SET counts = counts - 'keywords'")  # as 0.1.0 has them
    zed.ingest("medline", earlier)
    assert zed.show_article(1)["title"] == "Right"


def test_a_saved_search_does_not_make_gold_of_an_automatically_indexed_article(zed, tmp_path):
    zed.ingest("medline", xml(tmp_path / NLMS, "A", NEW, method="Automated"))
    zed.ingest("medline", saved_search(tmp_path / "a.nbib", "A", NEW))
    assert zed.show_article(1)["automated"] is True


@pytest.mark.parametrize(("completed", "gold"), [("20220331", 1), ("20220401", 0)])
def test_a_text_export_is_gold_only_from_before_automatic_indexing(zed, store, tmp_path, completed, gold):
    zed.ingest("medline", saved_search(tmp_path / "a.nbib", "A", completed=completed))
    assert store.transact(lambda db: articles.count_indexed(db, 10)) == gold
