import pytest

from pnrelabel import Client
from pnrelabel.db.corpus import vocabularies
from tests.builders import ZED, descriptor, mesh_file
from tests.labelled import sql
from tests.nlm_server import NlmServer

NEW = descriptor(7, "Zed Pox", "C99.400", previous=["Zed Disease", "Pox"])


@pytest.fixture
def settings(new_database, tmp_path):
    """An empty store."""
    return {"home": tmp_path / "home", "database_url": new_database(), "processes": 1}


def previous(client):
    """For each vocabulary."""
    with client._store.begin() as db:
        loaded = (vocabularies.load(db, one) for (one,) in sql(client, "SELECT id FROM vocabularies"))
        return [one.descriptors[NEW.ui].previous_indexing for one in loaded]


@pytest.mark.parametrize("again", ["desc2021.xml", "desc2021.xml.gz"])
def test_it_is_stored_and_the_file_fills_it_in_where_it_is_missing(client, tmp_path, again):
    client.ingest("mesh", mesh_file(tmp_path / "desc2021.xml", ZED, NEW))
    assert previous(client) == [("Zed Disease", "Pox")]
    sql(client, "UPDATE descriptors SET previous_indexing = NULL")
    assert previous(client) == [()]
    client.ingest("mesh", mesh_file(tmp_path / again, ZED, NEW))
    assert previous(client) == [("Zed Disease", "Pox")]


def test_a_year_is_fetched_again_only_while_it_is_missing(settings, tmp_path):
    with NlmServer(tmp_path / "nlm") as nlm, Client(**settings, source=nlm.url) as client:

        def fetches():
            nlm.requests.clear()
            client.ingest("mesh", 2021)
            return any(one.method == "GET" and "desc2021" in one.path and one.status == 200 for one in nlm.requests)

        nlm.add_mesh(2021, ZED, NEW)
        assert (fetches(), fetches()) == (True, False)
        sql(client, "UPDATE descriptors SET previous_indexing = NULL")
        assert (fetches(), fetches(), previous(client)) == (True, False, [("Zed Disease", "Pox")])
