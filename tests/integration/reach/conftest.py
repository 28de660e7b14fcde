import pytest

from pnrelabel import Client
from tests.clinic import CITATIONS, MESH, User


@pytest.fixture(scope="session")
def clinic(new_database, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clinic")
    settings = {"home": folder / "home", "database_url": new_database(), "processes": 1}
    with Client(**settings) as client:
        user = User(client, settings, folder)
        user.mesh(2020, *MESH)
        user.load(*CITATIONS)
    return settings["database_url"]


@pytest.fixture
def settings(new_database, clinic, tmp_path):
    """A store with the clinic's MeSH and citations. Its source is a folder, and its gate is quick to hold a run."""
    own = {"home": tmp_path / "home", "source": str(tmp_path / "nlm"), "hold_jump_labels": 5}
    return own | {"database_url": new_database(clinic), "processes": 1}


@pytest.fixture
def user(client, settings, tmp_path):
    return User(client, settings, tmp_path)


@pytest.fixture
def newcomer(new_database, settings, tmp_path):
    """A user with an empty store."""
    empty = settings | {"database_url": new_database()}
    with Client(**empty) as client:
        yield User(client, empty, tmp_path)
