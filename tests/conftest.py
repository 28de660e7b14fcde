import itertools
import os
import re
from pathlib import Path

import pytest
from sqlalchemy import make_url

from pnrelabel import Client, sample
from pnrelabel.db.connection import migrate, open_engine
from pnrelabel.db.server.embedded import private_server
from pnrelabel.workers.settings import read_settings
from pnrelabel.workers.store import Store
from tests.builders import SMALL_MESH, mesh_file
from tests.labelled import copy_of_store

for name in [name for name in os.environ if name.startswith("PNRELABEL_")]:
    if name != "PNRELABEL_TEST_DATA":  # the developer's own store must not be touched
        del os.environ[name]


os.environ |= {"TRANSFORMERS_VERBOSITY": "error", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}


@pytest.fixture(scope="session")
def new_database(tmp_path_factory):
    """Makes databases on one private server: empty ones, or copies of another."""
    numbers = itertools.count()
    with private_server(tmp_path_factory.mktemp("postgres")) as url:
        admin = open_engine(url).execution_options(isolation_level="AUTOCOMMIT")

        def create(copy_of=None):
            name = f"test_{next(numbers)}"
            with admin.connect() as db:
                db.exec_driver_sql(f"CREATE DATABASE {name} TEMPLATE {make_url(copy_of or empty).database}")
            return make_url(url).set(database=name).render_as_string()

        empty = create("postgresql:///template0")
        migrate(engine := open_engine(empty))
        engine.dispose()
        yield create
        admin.dispose()


@pytest.fixture
def settings(new_database, tmp_path):
    return {"home": tmp_path / "home", "database_url": new_database(), "processes": 1}


@pytest.fixture(scope="session")
def shared(new_database, tmp_path_factory):
    """One labelled store for all the tests that change nothing."""
    return copy_of_store(new_database, tmp_path_factory.mktemp("shared"))


@pytest.fixture
def client(settings):
    with Client(**settings) as opened:
        yield opened


@pytest.fixture
def store(settings):
    opened = Store(read_settings(**settings), settings["database_url"])
    yield opened
    opened.engine.dispose()


@pytest.fixture
def zed(client, tmp_path):
    """A client with the small invented MeSH."""
    client.ingest("mesh", mesh_file(tmp_path / "desc2020.xml", *SMALL_MESH))
    return client


@pytest.fixture
def exported(tmp_path):
    def read(client):
        client.export(tmp_path / "export.tsv")
        return [tuple(line.split("\t")) for line in (tmp_path / "export.tsv").read_text().splitlines()[1:]]

    return read


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """A random two-layer BERT that knows the sample's words."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("tiny-bert")
    words = sorted(set(re.findall(r"[a-z]+", (sample.CITATIONS.read_text() + sample.MESH.read_text()).lower())))
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(tokens), **sizes)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_changes(tiny_bert):
    """The demo's recipe on the tiny model, with no time budget, so that it is repeatable."""
    models = {"train.backbone": str(tiny_bert), "screen.embedder": str(tiny_bert)}
    training = {"train.minutes": None, "train.learning_rate": 1e-3, "train.epochs": 2}
    return sample.CHANGES | models | training | {"decision.preset": "balanced"}


@pytest.fixture(scope="session")
def finished_run(new_database, tiny_changes, tmp_path_factory):
    """The database, the output folder and the result of one run on the sample, without a broker."""
    url, out = new_database(), tmp_path_factory.mktemp("out")
    with Client(home=out / "home", database_url=url, processes=1) as client:
        return url, out, client.run(sample.MESH, sample.CITATIONS, out, changes=tiny_changes).result()


@pytest.fixture
def trained_settings(new_database, finished_run, tmp_path):
    return {"home": tmp_path / "other-home", "database_url": new_database(finished_run[0]), "processes": 1}


@pytest.fixture
def trained(trained_settings):
    """A client on a copy of that database."""
    with Client(**trained_settings) as opened:
        yield opened


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("PNRELABEL_TEST_DATA", Path(__file__).parents[2] / "shared/data"))
    if not folder.is_dir():
        pytest.skip("NLM's files are not here; PNRELABEL_TEST_DATA names their folder")
    return folder
