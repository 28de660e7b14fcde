import pytest

from tests.builders import write
from tests.labelled import copy_of_store


@pytest.fixture
def settings(new_database, tmp_path):
    return copy_of_store(new_database, tmp_path)


@pytest.fixture
def define(client, tmp_path):
    """Ingests rows as a sheet, and returns what became of each concept."""

    def ingest(*rows, header="concept;descriptor;terms;not_terms;examples"):
        sheet = write(tmp_path / "concepts.csv", "\n".join([header, *rows]))
        return client.ingest("concepts", sheet).result()["concepts"]

    return ingest
