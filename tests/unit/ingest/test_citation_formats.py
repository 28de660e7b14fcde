"""Seeded properties that hold for every format."""

import random
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pnrelabel import InputError
from pnrelabel.ingest.citations.citation import Citation
from pnrelabel.ingest.citations.formats import read_medline
from pnrelabel.ingest.reading import json_list, xml
from tests.builders import write
from tests.citation_files import WRITERS
from tests.fuzz.targets import TARGETS, feed, seeds

TRAPS = st.sampled_from(["</PubmedArticle>", "<AuthorList>", "PMID-", "]}", "&amp;", '\\"', "<!--"])
WORDS = st.lists(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=9) | TRAPS, max_size=20)
CITATIONS = st.builds(
    Citation,
    pmid=st.integers(1, 2**31 - 1),
    version=st.just(1),
    deleted=st.just(False),
    title=WORDS.map(" ".join),
    abstract=WORDS.map(" ".join),
    journal=st.sampled_from(["", "0123456R"]),
    year=st.none() | st.integers(1800, 2021),
    completed=st.none(),
    revised=st.none(),
    automated=st.just(False),
    headings=st.lists(st.sampled_from(["D900001", "Zed, Early", "A & B (1-2)"]), unique=True).map(tuple),
    keywords=st.just(()),
)
TWO = [Citation(pmid, 1, title="A title.", abstract="Words.", headings=("D900001",)) for pmid in (11, 12)]


@pytest.mark.parametrize("form", WRITERS)
@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(CITATIONS, min_size=1, max_size=8), st.sampled_from(["a", "a.gz"]), st.integers(1, 3000))
def test_written_citations_read_back_wherever_the_reads_end(tmp_path_factory, form, written, name, size):
    path = write(tmp_path_factory.mktemp("formats") / name, "\ufeff" * (size % 2) + WRITERS[form](written))
    longest = max(len(WRITERS["bioasq"]([citation])) for citation in written)
    with patch.object(xml, "PIECE_BYTES", size), patch.object(json_list, "MAX_RECORD", longest):
        assert list(read_medline(path)) == written


@pytest.mark.parametrize("name", ["a", "a.gz"])
@pytest.mark.parametrize("form", WRITERS)
def test_a_file_cut_at_any_byte_is_refused(tmp_path, form, name):
    whole = (path := write(tmp_path / name, WRITERS[form](TWO))).read_bytes()
    lengths = range(len(whole))
    if (form, name) == ("pubmed_text", "a"):  # it has no end mark
        lengths = range(whole.rindex(b"PMID") + 1, whole.rindex(b"SO  -") + 5)
    for length in lengths:
        path.write_bytes(whole[:length])
        with pytest.raises(InputError):
            list(read_medline(path))


@pytest.mark.parametrize("target", TARGETS)
def test_a_damaged_file_gives_a_result_or_an_input_error(tmp_path, target):
    chance = random.Random(0)
    for seed in seeds(target):
        assert feed(target, tmp_path, seed)
        for _ in range(100):
            place = chance.randrange(len(seed))
            noise = chance.choice([b"", chance.randbytes(1), seed[chance.randrange(len(seed)) :][:9]])
            feed(target, tmp_path, seed[:place] + noise + seed[place + chance.randrange(3) :])
