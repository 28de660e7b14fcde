"""A run on the same citations is the reference."""

import json

import pytest

from pnrelabel import sample
from pnrelabel.ingest.citations.formats import read_medline
from tests.builders import FEVER, ZED, ZED_RASH, citation, medline_file, write
from tests.labelled import sql

SAMPLE = list(read_medline(sample.CITATIONS))
HIP, FRACTURES = "D900016", "D900015"
HIP_CONCEPT = "M9000016"


def as_xml(c, headings):
    return citation(c.pmid, c.title, *headings, abstract=c.abstract, completed=(c.completed.year, 1, 1))


@pytest.fixture
def corpus(client, tmp_path):
    """The sample, with no headings on a third of it."""
    records = [as_xml(c, c.headings if c.pmid % 3 else ()) for c in SAMPLE]
    client.ingest("mesh", sample.MESH)
    client.ingest("medline", path := medline_file(tmp_path / "corpus.xml", *records))
    return path


def stored(client):
    query = "SELECT concept_ui, pmid, source, score FROM given_labels JOIN published USING (concept_ui, run_id)"
    return {(ui, pmid, source): score for ui, pmid, source, score in sql(client, query)}


def foreseen(answer):
    return {
        (one["concept_ui"], article["pmid"], one["source"]): one["probability"]
        for article in answer["articles"]
        for one in article["suggestions"]
        if one["would_label"]
    }


def same(labels):
    return pytest.approx(labels, abs=1e-5)


def sources(labels, concept_ui=None):
    return {source for ui, _, source in labels if concept_ui in (None, ui)}


def test_before_any_run_it_foresees_the_labels_of_the_first(client, corpus):
    answer = client.suggest(corpus, limit=100)
    client.relabel()
    assert sources(labels := stored(client)) == {"co", "relabel", "text"}
    assert foreseen(answer) == same(labels)
    assert "the given citations stood in" in answer["notes"][0]


def test_one_indexed_citation_is_held_against_the_published_profile(client, corpus, tmp_path):
    client.relabel()
    labels = stored(client)
    _, pmid, _ = pair = min(pair for pair in labels if pair[2] == "relabel")
    alone = medline_file(tmp_path / "one.xml", *(as_xml(c, c.headings) for c in SAMPLE if c.pmid == pmid))
    assert foreseen(client.suggest(alone))[pair] == same(labels[pair])

    sql(client, "UPDATE pools SET model = 'another'")
    answer = client.suggest(alone)
    assert answer["notes"]
    assert foreseen(answer).get(pair) != same(labels[pair])


def test_a_plain_text_gets_the_probabilities_of_the_same_citation(client, corpus):
    client.relabel()
    bare = [c for c in SAMPLE if not c.pmid % 3]
    answer = client.suggest([f"{c.title}\n{c.abstract}" for c in bare], limit=100)
    for article, cited in zip(answer["articles"], bare, strict=True):
        article["pmid"] = cited.pmid
    assert foreseen(answer) == same({pair: score for pair, score in stored(client).items() if not pair[1] % 3})


def test_own_concepts_and_additions_count_before_any_run_has_them(client, corpus, define):
    define("Memory loss;Alzheimer Disease;memory|dementia;families;", "Bedwetting;;night|wet;;")
    answer = client.suggest(corpus, limit=100)
    client.relabel()
    assert sources(labels := stored(client), "U000001") >= {"co", "text"}
    assert foreseen(answer) == same(labels)


def test_decisions_and_examples_teach_it_as_they_teach_the_next_run(client, corpus, define, tmp_path):
    example = next(c.pmid for c in SAMPLE if FRACTURES in c.headings and c.pmid % 3)
    define(f"Falls in old age;Fractures, Bone;fall|fell;;{example}")
    client.relabel()
    before = stored(client)
    assert foreseen(client.suggest(corpus, limit=100)) == same(before)

    rejected = sorted(pair[:2] for pair in before if pair[2] in ("co", "text"))[::3]
    rows = (f"{ui},{pmid},reject" for ui, pmid in rejected)
    client.review_load(write(tmp_path / "review.csv", "\n".join(["concept_ui,pmid,decision", *rows])))
    answer = client.suggest(corpus, limit=100)
    client.relabel()
    assert stored(client) != same(before)
    assert foreseen(answer) == same(stored(client))


def test_a_backfilled_descriptor_is_suggested_once_it_is_published(client, tmp_path):
    dated = f"<DescriptorUI>{HIP}</DescriptorUI><DateEstablished><Year>2022</Year></DateEstablished>"
    client.ingest(
        "mesh", write(tmp_path / "desc2026.xml", sample.MESH.read_text().replace(dated.split("<Date")[0], dated))
    )

    def headings(c):
        older = [FRACTURES if ui == HIP else ui for ui in c.headings]
        return () if not c.pmid % 3 else c.headings if c.completed.year >= 2022 else older

    corpus = medline_file(tmp_path / "corpus.xml", *(as_xml(c, headings(c)) for c in SAMPLE))
    client.ingest("medline", corpus)
    assert HIP_CONCEPT not in json.dumps(client.suggest("Hip fractures in the old"))
    client.backfill(["Hip Fractures"])
    found = {pair: p for pair, p in foreseen(client.suggest(corpus, limit=100)).items() if pair[0] == HIP_CONCEPT}
    assert found
    assert found == same(stored(client))
    best = client.suggest("Hip fractures in the old")["articles"][0]["suggestions"][0]
    assert (best["concept_ui"], best["descriptor_ui"], best["would_label"]) == (HIP_CONCEPT, HIP, True)


def test_a_narrower_heading_counts_where_the_concept_is_common_under_it(zed, tmp_path):
    records = [citation(pmid, "Cases.", ZED_RASH.ui, abstract="All had zed fever.") for pmid in (1, 2, 3)]
    corpus = medline_file(tmp_path / "a.xml", *records, citation(4, "Zed disease.", ZED.ui))
    answer = zed.suggest(corpus)
    zed.ingest("medline", corpus)
    zed.relabel()
    assert (FEVER, 1, "co") in (labels := stored(zed))
    assert foreseen(answer) == same(labels)
