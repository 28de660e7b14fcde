"""A small store with published labels from several sources, made without a model."""

from typer.testing import CliRunner

from pnrelabel import Client
from pnrelabel.cli import app
from pnrelabel.db.sql import execute
from tests.builders import FEVER, OTHER, ZED, citation, concept, descriptor, medline_file, mesh_file
from tests.servers import environment

ITCH, ACHE = "M9000103", "M9000501"
HOST = descriptor(1, "Zed Disease", "C99", narrower=(*ZED.concepts[1:], concept(ITCH, "Zed Itch")))
WYE = descriptor(5, "Wye Disease", "C97", narrower=(concept(ACHE, "Ache, Wye"),))
# The next year Zed Fever is a descriptor, under another name.
PROMOTED = descriptor(6, "Zed Pyrexia", "C99.300", concept_ui=FEVER)
NEXT_MESH = (descriptor(1, "Zed Disease", "C99", narrower=(concept(ITCH, "Zed Itch"),)), WYE, OTHER, PROMOTED)
CITATIONS = (
    citation(1, "Cases.", HOST.ui, abstract="It was May. Two zed-fevers were seen. All got well."),
    citation(2, "Zed fever and zed itch.", HOST.ui),
    citation(3, "A ward.", HOST.ui, abstract="Zed disease is rare. Most were feverish. All got well."),
    citation(4, "Heat.", HOST.ui),
    citation(5, "Wye ache.", WYE.ui),
    citation(6, "Nothing.", HOST.ui),
)
_built = []


def copy_of_store(new_database, folder):
    """Zed Fever has PMIDs 1 and 2 from CO, and 3 (0.9) and 4 (0.6) as relabels. Zed Itch has 2, and Wye Ache has 5."""
    if not _built:
        _built.append(new_database())
        with Client(home=folder / "first-home", database_url=_built[0], processes=1) as client:
            client.ingest("mesh", mesh_file(folder / "desc2020.xml", HOST, WYE, OTHER))
            client.ingest("medline", medline_file(folder / "first.xml", *CITATIONS))
            client.relabel(weak_only=True)
            sql(client, "UPDATE pools SET model = 'tiny'")
            sql(
                client,
                """INSERT INTO annotations SELECT id, pmid, part, score, 'relabel', 'probability above 0.5'
                   FROM pools, (VALUES (3, 0.9), (4, 0.6)) given (pmid, score) JOIN articles USING (pmid)
                   WHERE concept_ui = :fever""",
                fever=FEVER,
            )
    return {"home": folder / "home", "database_url": new_database(_built[0]), "processes": 1}


def sql(client, statement, **parameters):
    with client._store.begin() as db:
        result = execute(db, statement, **parameters)
        return result.all() if result.returns_rows else None


def invoke(settings, *arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), env=environment(settings))
