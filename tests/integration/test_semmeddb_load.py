import hashlib

import pytest

from benchmarks.entity_file import write_entity_file, write_mrconso
from pnrelabel import JobError
from pnrelabel.db.corpus import semmeddb
from pnrelabel.db.sql import value
from pnrelabel.ingest.semmeddb import mysql_table
from pnrelabel.ingest.semmeddb import tables as reader
from tests.builders import FEVER, ZED, citation, medline_file, write

PHOBIA = "M9000102"
CONCEPTS = [f"M{n:07d}" for n in range(300)]


def mrconso(cui, concept_ui):
    return f"{cui}|ENG|P|L1|PF|S1|Y|A1||{concept_ui}|{ZED.ui}|MSH|PEP|{ZED.ui}|Name|0|N||\n"


def entity(pmid, cui):
    return f'"1","1","{pmid}","{cui}","name","dsyn","","","text","900","0","4"\n'


@pytest.fixture
def mapped(client, tmp_path, monkeypatch):
    """A client that knows 300 CUIs, and reads in small batches."""
    monkeypatch.setattr(reader, "BATCH_ROWS", 1)
    monkeypatch.setattr(mysql_table, "BLOCK_BYTES", 1 << 15)
    write_mrconso(tmp_path / "MRCONSO.RRF", CONCEPTS)
    client.ingest("umls", tmp_path / "MRCONSO.RRF")
    return client


def test_semmeddb_speaks_for_what_it_covers_and_the_matcher_for_the_rest(zed, exported, tmp_path):
    titles = {1: "Hot and ill.", 2: "Zed fever and zed phobia.", 3: "Zed fever."}
    zed.ingest("medline", medline_file(tmp_path / "a.xml", *(citation(n, t, ZED.ui) for n, t in titles.items())))
    zed.ingest("umls", write(tmp_path / "MRCONSO.RRF", mrconso("C9000001", FEVER) + mrconso("C9000002", PHOBIA)))
    # Article 3 is not in the table, and neither is the phobia's CUI.
    zed.ingest("semmeddb", write(tmp_path / "ENTITY.csv", entity(1, "C9000001") * 2 + entity(2, "C9000777")))
    zed.relabel(weak_only=True, concepts=[FEVER, PHOBIA])
    assert [(row[0], row[1], row[6]) for row in exported(zed)] == [
        (FEVER, "1", "SemMedDB: C9000001"),
        (FEVER, "3", "term: Zed fever"),
        (PHOBIA, "2", "term: zed phobia"),
    ]


@pytest.mark.parametrize("suffix", ["csv.gz", "sql.gz"])
@pytest.mark.parametrize("by_sentence", [False, True])
def test_each_layout_keeps_every_mapped_cui_once_per_article(mapped, tmp_path, suffix, by_sentence):
    sentences = tmp_path / f"SENTENCE.{suffix}" if by_sentence else None
    pairs = write_entity_file(tmp_path / f"ENTITY.{suffix}", 4000, len(CONCEPTS), sentences=sentences)
    counts = mapped.ingest("semmeddb", tmp_path).result()["files"][-1]["counts"]
    assert (counts["rows"], counts["pairs"]) == (4000, pairs)


def test_a_file_that_is_cut_between_two_rows_fails_the_checksum_beside_it(client, tmp_path):
    client.ingest("umls", write(tmp_path / "MRCONSO.RRF", mrconso("C9000001", FEVER)))
    rows = [entity(pmid, "C9000001") for pmid in (1, 2)]
    path = write(tmp_path / "semmeddb/ENTITY.csv", rows[0])
    write(tmp_path / "semmeddb/ENTITY.csv.md5", hashlib.md5("".join(rows).encode()).hexdigest())
    with pytest.raises(JobError, match=r"does not match the checksum in ENTITY\.csv\.md5"):
        client.ingest("semmeddb", path.parent)
    assert "entities" not in client.status()["files"]
    write(path, "".join(rows))
    assert client.ingest("semmeddb", path.parent).result()["files"][0]["counts"]["rows"] == 2


def test_an_interrupted_load_goes_on_where_it_stopped(mapped, tmp_path, monkeypatch):
    pairs = write_entity_file(path := tmp_path / "ENTITY.csv.gz", 4000, len(CONCEPTS))
    save, firsts = semmeddb.save_mentions, []

    def interrupted(db, file_id, rows, seen):
        rows = list(rows)
        firsts.append(rows[0])
        if len(firsts) == 4:
            raise KeyboardInterrupt
        save(db, file_id, rows, seen)

    monkeypatch.setattr(semmeddb, "save_mentions", interrupted)
    with pytest.raises(KeyboardInterrupt):
        mapped.ingest("semmeddb", path)
    assert "entities" not in mapped.status()["files"]
    counts = mapped.ingest("semmeddb", path).result()["files"][0]["counts"]
    assert firsts[4][0] == firsts[3][0] > firsts[0][0]
    assert (counts["rows"], counts["pairs"]) == (4000, pairs)


def test_a_file_that_breaks_after_some_batches_leaves_nothing(mapped, store, tmp_path):
    write_entity_file(path := tmp_path / "ENTITY.csv.gz", 20_000, len(CONCEPTS))
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(JobError, match=r"ENTITY.csv.gz: .*cut short"):
        mapped.ingest("semmeddb", path)
    with store.begin() as db:
        assert value(db, "SELECT count(*) FROM mentions") == 0


def test_entities_need_umls_first_and_the_old_layout_its_sentences(client, tmp_path):
    write_entity_file(path := tmp_path / "ENTITY.csv", 100, len(CONCEPTS), sentences=tmp_path / "SENTENCE.csv")
    with pytest.raises(JobError, match="ingest umls"):
        client.ingest("semmeddb", path)
    client.ingest("umls", write(tmp_path / "MRCONSO.RRF", mrconso("C9000001", FEVER)))
    with pytest.raises(JobError, match="give the SENTENCE file"):
        client.ingest("semmeddb", path)
