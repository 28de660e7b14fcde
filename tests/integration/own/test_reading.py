import pytest

from pnrelabel.models.errors import NotFoundError
from tests.builders import FEVER, OTHER, mesh_file, write
from tests.labelled import ACHE, HOST, WYE, invoke, sql

CHILL = "U000001"


def publish_pool(client, ui, name, hosts, *, preferred=False):
    """Gives the published run one more pool, with PMIDs 4 and 6."""
    sql(
        client,
        """WITH made AS (
               INSERT INTO pools (method, concept_ui, hosts, mesh_year, sizes, target)
               SELECT 'by hand', :ui, CAST(:hosts AS text[]), mesh_year, sizes, jsonb_set(jsonb_set(
                   target, '{label,name}', to_jsonb(CAST(:name AS text))),
                   '{label,concept,preferred}', to_jsonb(:preferred))
               FROM pools WHERE concept_ui = :fever RETURNING id),
           shared AS (
               INSERT INTO run_pools (pool_id, run_id, since, through, host_articles, weak, purpose, concept_ui)
               SELECT id, run_id, 0, through, 5, 2, 'publish', :ui FROM made, run_pools WHERE concept_ui = :fever)
           INSERT INTO annotations SELECT id, pmid, part, 1, 'co', 'term: heat' FROM made, articles
           WHERE pmid IN (4, 6)""",
        **{"ui": ui, "name": name, "hosts": hosts, "preferred": preferred, "fever": FEVER},
    )
    client.publish(3)


@pytest.fixture
def chill(client, define):
    define("Zed Chill;Zed Disease;cold zed;wind chill;4")
    publish_pool(client, CHILL, "Zed Chill", [HOST.ui])
    return client


@pytest.fixture
def pmids(client, tmp_path):
    def export(ui=CHILL, **options):
        client.export(tmp_path / "out.tsv", **options)
        rows = (line.split("\t") for line in (tmp_path / "out.tsv").read_text().splitlines())
        return [int(row[1]) for row in rows if row[0] == ui]

    return export


def test_an_own_concept_is_exported_by_id_name_term_list_and_descriptor(chill, pmids, tmp_path):
    for typed in ("u000001", ["ZED CHILL"], ["cold zed"], [HOST.ui], write(tmp_path / "list.txt", "U000001\n")):
        assert pmids(concepts=typed) == [4, 6]
    assert (pmids(descriptors=["Zed Disease"]), pmids(descriptors=["Wye Disease"])) == ([4, 6], [])
    with pytest.raises(NotFoundError, match=r"nearest: Zed Chill \(U000001\)"):
        pmids(concepts=["Zed Chil"])


def test_show_concept_has_what_the_user_gave(chill, define, settings):
    define("Zed Fever;;hot zed;hay fever;3")
    assert invoke(settings, "show", "concept", "zed chill").stdout.splitlines()[:6] == [
        "Zed Chill (U000001), in Zed Disease (D900001)",
        "This is your own concept.",
        "Terms: Zed Chill; cold zed",
        "Terms that rule an article out: wind chill",
        "Example PMIDs: 4",
        "Labels: 2 co",
    ]
    assert invoke(settings, "show", "concept", FEVER).stdout.splitlines()[1:5] == [
        *("Terms: Zed Fever; ZF", "Your terms: hot zed", "Terms that rule an article out: hay fever"),
        "Example PMIDs: 3",
    ]
    assert chill.show_concept(HOST.ui)["subordinate_concepts"][CHILL] == "Zed Chill"


def test_an_own_concept_is_shown_after_a_move_and_after_mesh_has_dropped_its_host(chill, define, settings, tmp_path):
    define("Zed Chill;Quux;")
    assert "They date from run 3, when it was under Zed Disease" in invoke(settings, "show", "concept", CHILL).stdout
    chill.ingest("mesh", mesh_file(tmp_path / "desc2021.xml", HOST, WYE))
    chill.relabel(weak_only=True, concepts=[ACHE])
    assert chill.show_concept(CHILL)["descriptor_ui"] == OTHER.ui


def test_an_article_has_an_own_concept_or_says_why_not(chill, define):
    define("Zed Sweat;Zed Disease;")
    assert [label["concept"] for label in chill.show_article(6)["labels"]] == ["Zed Chill"]
    why = {row["concept"]: row["why"] for row in chill.show_article(2)["not_given"]}
    assert why == {"Zed Chill": "not found", "Zed Sweat": "not run"}
    assert chill.show_article(5)["not_given"] == []


def test_an_own_concept_is_reviewed_like_any_other(chill, pmids, tmp_path):
    sheet = tmp_path / "sheet.csv"
    assert chill.review_sheet("zed chill", sheet) == 2
    write(sheet, sheet.read_text().replace("\n,", "\nno,") + "yes,,,,,1,Zed Chill\n")
    assert chill.review_load(sheet)["concepts"][0]["concept"] == "Zed Chill"
    assert pmids() == [1]


def test_predictions_can_name_an_own_concept(chill, tmp_path):
    chill.ingest("predictions", write(tmp_path / "mine.csv", "U000001,1\nzed chill,2\n"))
    assert sql(chill, "SELECT concept_ui, pmid FROM predictions ORDER BY 2") == [(CHILL, 1), (CHILL, 2)]


def test_removal_hides_the_labels_until_the_concept_is_ingested_again(chill, define, pmids, tmp_path):
    chill.review_load(write(tmp_path / "sheet.csv", "concept,pmid,decision\nZed Chill,1,yes\nZed Chill,2,no"))
    before = chill.status()["labels"]["weak"]
    chill.remove_concept(CHILL)
    assert (pmids(), pmids(run=3), chill.status()["labels"]["weak"]) == ([], [], before - 2)
    assert chill.show_article(2)["not_given"] == []
    with pytest.raises(NotFoundError, match="has been removed"):
        chill.show_concept("Zed Chill")
    chill.relabel(weak_only=True)
    chill.rollback()
    assert (pmids(), pmids(FEVER)) == ([], [1, 2, 3, 4])
    define("Zed Chill;Zed Disease;cold zed")
    assert pmids() == [1, 4, 6]


def test_a_back_filled_descriptor_is_found_by_its_name_its_id_and_each_host(client, pmids, settings):
    ui = OTHER.preferred.ui
    publish_pool(client, ui, "Quux", [HOST.ui, WYE.ui], preferred=True)
    for options in ({"concepts": ["quux"]}, {"concepts": OTHER.ui}, {"descriptors": [WYE.ui]}):
        assert pmids(ui, **options) == [4, 6]
    assert (
        "Labels: 2 co\nThey are on articles from before this descriptor, "
        "and were found among those of Zed Disease (D900001); Wye Disease (D900005).\n"
    ) in invoke(settings, "show", "concept", OTHER.ui).stdout
