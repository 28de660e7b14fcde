import pytest

from tests.builders import write


@pytest.fixture
def define(client, tmp_path):
    def ingest(*rows):
        sheet = write(tmp_path / "concepts.csv", "\n".join(["concept;descriptor;terms;not_terms;examples", *rows]))
        client.ingest("concepts", sheet)

    return ingest
