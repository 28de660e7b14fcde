import gzip
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import entity_file
from pnrelabel.ingest.semmeddb import mysql_table
from pnrelabel.ingest.semmeddb import tables as semmeddb
from pnrelabel.ingest.semmeddb.tables import read_entities, read_sentences, table_of
from pnrelabel.ingest.semmeddb.umls import read_mrconso
from pnrelabel.models.errors import InputError

WANTED = np.array([1, 9000001, 9000002])
ROW = b'"7","3","41","C9000001","disc","dsyn","","","disc","888","0","4"\n'
TUPLE = b"(7,3,'41','C9000001','disc','dsyn','',NULL,'disc',888,0,4)"
INSERT = b"INSERT INTO `ENTITY` VALUES "
OPENING = b"-- MySQL dump 10.13\n-- it's (1,2);\nCREATE TABLE `ENTITY` (\n`CUI` varchar(9) DEFAULT 'a;b');\n"
CLOSING = b"/*!40000 ALTER TABLE `ENTITY` ENABLE KEYS */;\nUNLOCK TABLES;\n-- it's over\n-- Dump completed\n"
SENTENCE = b'"3","41","ti","1","0","A title, \\"quoted\\".","20",\\N,\\N\n'


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("semmeddb")

    def save(content, name="table"):
        (folder / name).write_bytes(content)
        return folder / name

    return save


def pairs_of(batches):
    return {pair for batch in batches for pair in zip(batch.keys.tolist(), batch.cuis.tolist(), strict=True)}


def test_the_reported_quirks_are_read(save):
    lines = [
        rb'"7","3","41","C9000001","5\" disc, flat","dsyn","","","disc","888","0","4"',
        rb'"8","3","41","C9000001","again","dsyn","","","ends\\","888","0","4"',
        rb'"9","4","42",\N,"caf' + b'\xe9\nspot","gngm","1,2","A,B","a","888","0",\\N',
        rb'"10","5","21975581 [2]","C9000002|1234","a","dsyn","","","a","888","0","4"',
        rb'"11","6","44","1234|5678","a","gngm","","","a","888","0","4"',
        rb'"12","7","45","C9000009","unwanted","dsyn","","","a","888","0","4"',
    ]
    content = b"\n".join(lines)
    [batch] = read_entities(save(gzip.compress(content), "ENTITY.csv.gz"), WANTED)
    assert (batch.keys.tolist(), batch.cuis.tolist()) == ([41, 21975581], [9000001, 9000002])
    assert batch.seen.tolist() == [41, 42, 44, 45, 21975581]
    assert (batch.rows, batch.offset) == (6, len(content))


CUI_FIELDS = {
    b"C9000001": {9000001},
    b"C0000001": {1},
    b"C9000009": set(),
    b"": set(),
    None: set(),
    b"12|C9000002|C9000001": {9000001, 9000002},
    b"1234|567": set(),
}
TEXTS = st.lists(st.sampled_from([*(bytes([c]) for c in b"\"'\\,();\n\r|\xe9N "), b"),(", b";\n" + INSERT + b"("]))
MENTIONS = st.tuples(st.integers(1, 2**31 - 1), st.booleans(), st.sampled_from(list(CUI_FIELDS)), TEXTS.map(b"".join))


@st.composite
def tables(draw):
    """The bytes of a file, and the key and wanted CUIs of each of its rows."""
    syntax = draw(st.sampled_from([entity_file.CSV, entity_file.DUMP]))
    has_pmid, has_names = draw(st.booleans()), draw(st.booleans())
    newline = draw(st.sampled_from([b"\n", b"\r\n", b"\n\n", b"\r\n\r\n"]))
    mentions = draw(st.lists(MENTIONS, min_size=1, max_size=5))
    rows = []
    for key, versioned, cui, text in mentions:
        ids = [1, 2, b"%d [2]" % key if versioned else b"%d" % key] if has_pmid else [1, key]
        rows.append(b",".join(map(syntax.field, [*ids, cui, text, b"dsyn", None, b"", text, 888, 0, 4])))
    names = b"ENTITY_ID,SENTENCE_ID," + b"PMID," * has_pmid + b"CUI,NAME,SEMTYPE,A,B,TEXT,SCORE,C,D"
    if syntax is entity_file.CSV:
        content = newline.join([names] * has_names + rows) + draw(st.sampled_from([b"", newline]))
    else:
        insert = b"INSERT INTO `ENTITY` (%b) VALUES " % names if has_names else INSERT
        joints = st.sampled_from([b",", b"," + newline, b";" + newline + insert, b";\nCOMMIT; -- it's\n" + insert])
        body = b"".join(b"(%b)%b" % (row, draw(joints)) for row in rows[:-1]) + b"(%b);" % rows[-1]
        content = OPENING + insert + body + newline + CLOSING if draw(st.booleans()) else insert + body
    return draw(st.sampled_from([b"", b"\xef\xbb\xbf"])) + content, [(m[0], CUI_FIELDS[m[2]]) for m in mentions]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(tables(), st.sampled_from([5, 17, 64, 4096]), st.booleans())
def test_any_table_reads_back_at_any_block_size_and_from_every_offset(save, table, block_bytes, packed):
    content, mentions = table
    path = save(gzip.compress(content), "table.gz") if packed else save(content)

    def check(batches, expected):
        assert pairs_of(batches) == {(key, cui) for key, cuis in expected for cui in cuis}
        assert {key for batch in batches for key in batch.seen.tolist()} == {key for key, _ in expected}
        assert sum(batch.rows for batch in batches) == len(expected)

    with patch.object(mysql_table, "BLOCK_BYTES", block_bytes), patch.object(semmeddb, "BATCH_ROWS", 1):
        batches = list(read_entities(path, WANTED))
        check(batches, mentions)
        for batch in batches:
            mentions = mentions[batch.rows :]
            check(list(read_entities(path, WANTED, batch.offset)), mentions)


def test_the_first_rows_tell_the_table(save):
    assert table_of(save(ROW)) == table_of(save(INSERT + TUPLE + b";")) == "entity"
    assert table_of(save(ROW.replace(b'"41",', b""))) == "entity_by_sentence"
    assert table_of(save(SENTENCE)) == "sentence"


def test_each_reader_refuses_the_other_table(save):
    with pytest.raises(InputError, match="SENTENCE table, not ENTITY"):
        list(read_entities(save(SENTENCE), WANTED))
    with pytest.raises(InputError, match="ENTITY table, not SENTENCE"):
        list(read_sentences(save(ROW)))


def test_sentence_ids_use_all_32_bits(save):
    [batch] = read_sentences(save(SENTENCE + SENTENCE.replace(b'"3","41"', b'"4294967295","42 [2]"')))
    assert (batch.sentence_ids.tolist(), batch.pmids.tolist()) == ([3, 4294967295], [41, 42])


BAD_FILES = {
    "holds no rows": b"\n",
    "PREDICATION": b'"1","2","41","TREATS","C9000001","a","phsu","1","C9000002","b","dsyn","1"\n',
    "not from SemMedDB": b"Log in\n",
    "seems to be a web page": b"<html>\n<body>Log in</body>\n",
    "columns must begin": b"ENTITY_ID,PMID,SENTENCE_ID,CUI,A,B,C,D,E,F,G,H\n" + ROW,
    f"byte {len(ROW)}, .* 13 fields": ROW + ROW.replace(b"\n", b',"5"\n'),
    "'PMC41' is not a PMID": ROW + ROW.replace(b'"41"', b'"PMC41"'),
    "'2147483648' is not a PMID": ROW + ROW.replace(b'"41"', b'"2147483648"'),
    "has no backslash": ROW + ROW.replace(b'"dsyn"', b'"5" disc"') * 2,
    "larger than the limit of 1 MB": ROW + b'"' + b"a" * (2 << 20),
    "no INSERT": OPENING + CLOSING,
    "second table, `SENTENCE`": INSERT + TUPLE + b";\nINSERT INTO `SENTENCE` VALUES " + TUPLE + b";",
    "brackets": INSERT + TUPLE + b"," + TUPLE[1:] + b"," + TUPLE + b";",
    "damaged": INSERT + TUPLE + b";\n" + INSERT[1:] + TUPLE + b";\n" + INSERT + TUPLE + b";",
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_wrong_file_is_refused_with_the_cause(save, cause):
    with pytest.raises(InputError, match=f"table: .*{cause}"):
        list(read_entities(save(BAD_FILES[cause]), WANTED))


@pytest.mark.parametrize(
    ("kept", "cut"),
    [(ROW, ROW.strip()), (OPENING + INSERT + TUPLE, b"," + TUPLE + b";\n" + INSERT + TUPLE + b";\n-- Dump completed")],
    ids=["csv", "dump"],
)
def test_a_file_cut_at_any_byte_is_refused(save, kept, cut):
    for length in range(1, len(cut)):
        with pytest.raises(InputError, match="cut short"):
            list(read_entities(save(kept + cut[:length]), WANTED))


def test_resuming_past_the_end_is_refused(save):
    with pytest.raises(InputError, match="cannot resume"):
        list(read_entities(save(ROW), WANTED, len(ROW) + 1))


@pytest.mark.parametrize("suffix", [".csv.gz", ".sql.gz"])
def test_generated_files_hold_the_pairs_that_the_generator_counted(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(entity_file, "CUI_COUNT", 3000)
    entities, sentences, mrconso = tmp_path / f"E{suffix}", tmp_path / f"S{suffix}", tmp_path / "MRCONSO.RRF"
    entity_file.write_mrconso(mrconso, [f"M{9000000 + n}" for n in range(500)])
    wanted = np.array([cui for _, cui in read_mrconso(mrconso)])

    count = entity_file.write_entity_file(entities, 12_000, 500, first_pmid=900)
    pairs = pairs_of(read_entities(entities, wanted))
    assert len(pairs) == count > 0

    entity_file.write_entity_file(entities, 12_000, 500, first_pmid=900, sentences=sentences)
    [batch] = read_sentences(sentences)
    pmids = dict(zip(batch.sentence_ids.tolist(), batch.pmids.tolist(), strict=True))
    assert {(pmids[key], cui) for key, cui in pairs_of(read_entities(entities, wanted))} == pairs
