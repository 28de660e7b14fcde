import json

import pytest

from pnrelabel import JobError
from pnrelabel.db.corpus import own_concepts
from pnrelabel.models.errors import NotFoundError
from pnrelabel.models.mesh.own import Definition
from tests.builders import FEVER, OTHER, concept, descriptor, mesh_file, write
from tests.labelled import HOST, WYE, invoke

CHILL = "Zed Chill;Zed Disease;cold zed"
WITH_ID = "id;concept;descriptor;terms"


def stored(client):
    return client._store.transact(own_concepts.current)


def test_rows_add_to_mesh_or_define_a_concept_and_those_of_one_concept_are_merged(client, define):
    define("Zed Chill;D900001;cold zed|zed shiver;wind chill;2", "zf;;hot zed", "ZED CHILL;;zed rigor|cold zed;;1 77")
    assert stored(client) == [
        Definition(FEVER, "Zed Fever", None, ("hot zed",)),
        Definition(
            "U000001", "Zed Chill", "M9000001", ("cold zed", "zed shiver", "zed rigor"), ("wind chill",), (1, 2, 77)
        ),
    ]


def test_the_output_says_what_each_row_became(settings, tmp_path):
    text = (
        "concept;descriptor;terms;examples\nZed Feever;Zed Disease;a|b;1 77\nZF;;hot zed\nQuux;;kwux\nZed Phobia;;fear"
    )
    shown = invoke(settings, "ingest", "concepts", write(tmp_path / "a.csv", text)).stdout.splitlines()
    assert shown[1:3] == [
        "  line 2: own concept Zed Feever (U000001), under Zed Disease (D900001): "
        "2 terms, 2 examples, of which 1 not in the store yet (new)",
        "  line 3: addition to MeSH's Zed Fever (M9000101), under Zed Disease (D900001): 1 term (new)",
    ]
    assert "applies when the descriptor is back-filled" in shown[4]


def test_a_sheet_replaces_the_concepts_that_it_names_and_applies_each_time(client, define):
    define(CHILL, "Zed Fever;;hot zed")
    assert [one["change"] for one in define("zed chill;Wye Disease;zed rigor")] == ["changed"]
    assert stored(client) == [
        Definition(FEVER, "Zed Fever", None, ("hot zed",)),
        Definition("U000001", "zed chill", WYE.preferred.ui, ("zed rigor",)),
    ]
    assert [one["change"] for one in define(CHILL, "Zed Fever;;hot zed")] == ["changed", "unchanged"]
    assert stored(client)[1] == Definition("U000001", "Zed Chill", "M9000001", ("cold zed",))


def test_of_two_sheets_in_one_run_the_later_counts_even_if_it_loads_first(client, tmp_path):
    first = write(tmp_path / "sheets/1.csv", "concept,descriptor,terms\nZed Chill,,first")
    write(tmp_path / "sheets/2.csv", "concept,descriptor,terms\nZed Chill,Quux,second")
    with pytest.raises(JobError) as failure:
        client.ingest("concepts", first.parent)
    write(first, "concept,descriptor,terms\nZed Chill,Quux,first\nZed Fever,,hot zed")
    client.retry(failure.value.job.id)
    assert [one.terms for one in stored(client)] == [("hot zed",), ("second",)]


def test_a_concept_keeps_its_id_through_removal_and_when_mesh_gains_its_name(client, define, tmp_path):
    define(CHILL)
    client.remove_concept("zed chill")
    assert stored(client) == []
    client.ingest("mesh", mesh_file(tmp_path / "desc2021.xml", HOST, descriptor(7, "Zed Chill", "C96")))
    assert [(one["concept_ui"], one["change"]) for one in define(CHILL)] == [("U000001", "restored")]
    client.relabel(weak_only=True)
    assert client.show_concept("Zed Chill")["concept_ui"] == "U000001"


def test_an_id_renames_and_two_concepts_can_swap_their_names(client, define):
    define(CHILL, "Zed Sweat;Zed Disease;wet zed")
    define(";Zed Sweat;;more", "u000001;Zed Sweat;;a", "U000002;Zed Chill;;b", header=WITH_ID)
    assert [(one.ui, one.name, one.terms) for one in stored(client)] == [
        *(("U000001", "Zed Sweat", ("more", "a")), ("U000002", "Zed Chill", ("b",)))
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([";Zed Fever;Quux;a"], r"line 3: .* belongs to Zed Disease \(D900001\) and not to Quux"),
        ([";Zed Fevers;;a"], "line 3: a concept of your own needs a descriptor.*nearest: Zed Fever"),
        ([";New;Zed Diseases;a"], "line 3: the descriptor 'Zed Diseases' is not in this MeSH; nearest: Zed Disease"),
        ([";New;Quux;a", ";new;Zed Disease;b"], "line 4: New is under Zed Disease .* but under Quux .* on line 3"),
        ([";New;Quux;hot zed", ";New;;;Hot-Zeds"], "line 4: the not_term 'Hot-Zeds' .* 'hot zed', on line 3"),
        ([";New;Quux;;new"], "line 3: the not_term 'new'"),
        ([";New*;Quux;a"], "line 3: .* a wildcard"),
        ([";M9999999;Quux;a"], "line 3: no concept has the id M9999999"),
        (["U000009;New;Quux;a"], "line 3: no concept has the id 'U000009'"),
        ([f"{FEVER};New;;a"], "line 3: M9000101 is MeSH's Zed Fever, which cannot be renamed"),
        (["U000001;Zed Chill;;a", "U000001;New;;a"], "line 4: U000001 is called 'New' here, but 'Zed Chill' on line 3"),
        (["U000001;Zed Sweat;;a"], "line 3: 'Zed Sweat' is the name of U000002"),
        (["U000001;ZF;;a"], "line 3: 'ZF' already means MeSH's Zed Fever"),
        ([f";New;Quux;term {n}" for n in range(501)], "line 503: New has more than the limit of 500 terms"),
        ([f";Topic {n};Quux;" for n in range(4998)], "line 5000: .* limit of 5,000 concepts"),
    ],
)
def test_a_bad_row_is_refused_with_its_line_and_nothing_is_stored(client, define, rows, cause):
    define(CHILL, "Zed Sweat;Zed Disease;wet zed")
    before = stored(client)
    with pytest.raises(JobError, match=f"concepts.csv: {cause}"):
        define(";Good;Quux;fine", *rows, header=f"{WITH_ID};not_terms")
    assert stored(client) == before


@pytest.mark.parametrize("name", ["list.csv", "list.tsv"])
def test_the_listed_sheet_is_inert_and_loads_again_with_no_change(client, define, tmp_path, name):
    many = [f"Zed Chill;;{n} {'long ' * 38};no {n} {'long ' * 38};{n}" for n in range(1, 501)]
    define('=Zed, +Sum;Quux;-zed|a, =b|5\' end|the "big" one;@home', "ZF;;hot zed", "Zed Chill;Zed Disease;", *many)
    before = stored(client)
    client.concepts(out=tmp_path / name)
    assert "'=Zed,' +Sum" in (tmp_path / name).read_text()
    changes = [one["change"] for one in client.ingest("concepts", tmp_path / name).result()["concepts"]]
    assert (changes, stored(client)) == (["unchanged"] * 3, before)


def test_the_listed_sheet_loads_unchanged_after_mesh_has_merged_and_dropped_descriptors(client, define, tmp_path):
    define(CHILL, "Wye Sting;Wye Disease;", "Zed Itch;;itchy zed")
    before = stored(client)
    merged = descriptor(4, "Quux", "C98", narrower=(concept("M9000001", "Zed Disease"),))
    client.ingest("mesh", mesh_file(tmp_path / "desc2021.xml", merged))
    assert [one["descriptor_ui"] for one in client.concepts(out=tmp_path / "a.csv")] == [None, OTHER.ui, None]
    client.ingest("concepts", tmp_path / "a.csv")
    assert stored(client) == before


def test_additions_are_removed_by_the_command_or_by_an_empty_row_and_the_labels_wait(client, define, settings):
    define("Zed Fever;;hot zed", "Zed Itch;;itchy zed", CHILL)
    assert client.status()["concepts"] == {"own": 1, "with additions": 2}
    assert "next `pnrelabel relabel`" in invoke(settings, "concepts", "remove", "zf").stdout
    assert [one["change"] for one in define("Zed Itch;;")] == ["removed"]
    listed = json.loads(invoke(settings, "concepts", "--json").stdout)["concepts"]
    assert [one["concept"] for one in listed] == ["Zed Chill"]
    client.publish(3)
    assert client.show_concept(FEVER)["counts"] == {"co": 2, "relabel": 2}
    with pytest.raises(NotFoundError, match="has no additions to remove"):
        client.remove_concept(FEVER)
