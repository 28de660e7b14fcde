import itertools

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pnrelabel import Client, JobError, NotFoundError, PnrelabelError
from pnrelabel.db.sql import execute
from pnrelabel.ingest.citations.citation import Citation
from tests.builders import FEVER, OTHER, ZED, citation, concept, deletion, descriptor, medline_file, mesh_file, write
from tests.citation_files import WRITERS


def titles(store):
    with store.begin() as db:
        return dict(execute(db, "SELECT pmid, title FROM articles").all())


EVENTS = st.lists(st.tuples(st.integers(1, 3), st.integers(1, 3), st.booleans()), max_size=4)


@settings(derandomize=True, deadline=None, max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(EVENTS, min_size=2, max_size=4), st.data())
def test_files_give_the_state_of_nlms_order_in_whatever_order_they_load(client, store, tmp_path, files, data):
    with store.begin() as db:
        execute(db, "DELETE FROM citations; DELETE FROM files")
    versions, paths, numbers = {}, [], itertools.count()
    for number, events in enumerate(files, 1):
        records = []
        for pmid, version, deleted in events:
            versions[pmid, version] = title = None if deleted else f"Text {next(numbers)}"
            records.append(deletion(pmid, version) if deleted else citation(pmid, title, version=version))
        paths.append(medline_file(tmp_path / f"pubmed26n{number:04d}.xml", *records))
    for path in data.draw(st.permutations(paths)):
        client.ingest("medline", path)
    assert titles(store) == {pmid: title for (pmid, _), title in sorted(versions.items()) if title}


def test_files_that_load_side_by_side_keep_nlms_order(settings, store, tmp_path):
    for number in range(1, 13):
        records = (citation(pmid, f"File {number}", version=1 + (number == 4 and pmid == 1)) for pmid in range(1, 900))
        medline_file(tmp_path / f"in/pubmed26n{number:04d}.xml.gz", *records)
    with Client(**settings | {"processes": 3}) as client:
        client.ingest("medline", tmp_path / "in")
    assert titles(store) == dict.fromkeys(range(1, 900), "File 12") | {1: "File 4"}


def test_a_new_years_file_wins_over_a_higher_number_of_the_year_before(client, store, tmp_path):
    client.ingest("medline", medline_file(tmp_path / "pubmed26n0001.xml", citation(1, "New")))
    client.ingest("medline", medline_file(tmp_path / "pubmed25n1500.xml", citation(1, "Old")))
    assert titles(store) == {1: "New"}


def test_of_ones_own_undated_records_the_last_counts_where_nlms_files_have_none(client, store, tmp_path):
    client.ingest("medline", medline_file(tmp_path / "pubmed26n0005.xml", citation(2, "Base")))
    saved = [medline_file(tmp_path / f"saved-{n}.xml", citation(1, f"S{n}"), citation(2, f"S{n}")) for n in (10, 9)]
    client.ingest("medline", saved)
    assert titles(store) == {1: "S10", 2: "Base"}


def test_loading_a_file_again_changes_nothing_even_under_another_name(client, store, tmp_path):
    first = medline_file(tmp_path / "a.xml", citation(1, "First"), citation(2))
    client.ingest("medline", first)
    client.ingest("medline", medline_file(tmp_path / "b.xml", citation(1, "Second"), deletion(2)))
    again = client.ingest("medline", [first, write(tmp_path / "c.xml", first.read_text())]).result()
    assert [file["new"] for file in again["files"]] == [False, False]
    assert titles(store) == {1: "Second"}


def test_bad_files_are_refused_by_name_store_nothing_and_do_not_stop_the_others(client, store, tmp_path):
    cut = medline_file(tmp_path / "1-cut.xml.gz", *(citation(pmid, f"T{pmid}") for pmid in range(10, 5000)))
    whole = cut.read_bytes()
    cut.write_bytes(whole[:-200])
    paths = [cut, mesh_file(tmp_path / "2-mesh.xml", ZED), tmp_path / "3-gone.xml"]
    with pytest.raises(JobError, match=r"(?s)1-cut.xml.gz: .*cut short.*2-mesh.xml: .*3-gone.xml: No such file"):
        client.ingest("medline", [*paths, medline_file(tmp_path / "4-good.xml", citation(1, "Good"))])
    assert titles(store) == {1: "Good"}
    cut.write_bytes(whole)
    client.ingest("medline", cut)
    assert client.status()["articles"] == 4991


def test_a_deleted_citation_takes_its_labels_along(zed, exported, tmp_path):
    zed.ingest("medline", medline_file(tmp_path / "a.xml", *(citation(n, "Zed fever.", ZED.ui) for n in (11, 12))))
    zed.relabel(weak_only=True)
    zed.ingest("medline", medline_file(tmp_path / "b.xml", deletion(11)))
    assert [row[:2] for row in exported(zed)] == [(FEVER, "12")]
    with pytest.raises(NotFoundError):
        zed.show_article(11)


def test_mesh_years_stand_side_by_side_each_with_its_own_terms(zed, exported, tmp_path):
    renamed = descriptor(1, "Zed Disease", "C77", narrower=(concept(FEVER, "Zed Pyrexia"),))
    zed.ingest("mesh", mesh_file(tmp_path / "desc2021.xml", renamed, OTHER))
    records = citation(1, "Zed fever.", ZED.ui), citation(2, "Zed pyrexia.", ZED.ui)
    zed.ingest("medline", medline_file(tmp_path / "a.xml", *records))
    for year, pmid in ((None, "2"), (2020, "1")):
        zed.relabel(weak_only=True, mesh_year=year)
        assert [row[:2] for row in exported(zed)] == [(FEVER, pmid)]
    assert zed.status()["mesh_years"] == [2020, 2021]


def headings(store):
    with store.begin() as db:
        return dict(execute(db, "SELECT pmid, headings FROM articles").all())


def saved_search(path, *names):
    return write(path, "PMID- 1\nTI  - A title.\n" + "".join(f"MH  - {name}\n" for name in names))


def test_of_two_versions_in_one_file_only_the_higher_counts(client, store, tmp_path):
    records = citation(11, "Two", "D900002", version=2), citation(11, "One", "D900001")
    client.ingest("medline", medline_file(tmp_path / "a.xml", *records))
    assert headings(store) == {11: ["D900002"]}


def test_heading_names_and_entry_terms_become_uis_and_the_rest_are_counted(zed, store, tmp_path):
    path = saved_search(tmp_path / "a.txt", "*QUUX/blood", "zed fever", "Zed Disease", "Unheard Of")
    job = zed.ingest("medline", path).result()
    assert headings(store) == {1: [OTHER.ui, ZED.ui]}
    assert job["files"][0]["counts"]["unknown_headings"] == 1
    with store.begin() as db:
        examples = execute(db, "SELECT result->'unknown_examples' FROM items WHERE kind = 'medline'").scalar()
    assert examples == ["Unheard Of"]


def test_a_ui_that_the_loaded_mesh_lacks_is_kept_and_counted(zed, store, tmp_path):
    path = medline_file(tmp_path / "a.xml", citation(1, "A.", ZED.ui, "D999999"), citation(2, "B.", "D999999"))
    assert zed.ingest("medline", path).result()["files"][0]["counts"]["unknown_headings"] == 2
    assert headings(store) == {1: [ZED.ui, "D999999"], 2: ["D999999"]}


def test_heading_names_are_refused_without_mesh(client, store, tmp_path):
    with pytest.raises(JobError, match=r"a\.txt: .*MeSH must be loaded first"):
        client.ingest("medline", saved_search(tmp_path / "a.txt", "Quux"))
    assert titles(store) == {}


def test_a_new_mesh_loads_a_file_of_names_again_but_not_a_file_of_uis(zed, store, tmp_path):
    paths = [
        saved_search(tmp_path / "a.txt", "Quux", "Novel"),
        medline_file(tmp_path / "b.xml", citation(2, "", ZED.ui)),
    ]
    zed.ingest("medline", paths)
    zed.ingest("mesh", mesh_file(tmp_path / "desc2021.xml", OTHER, descriptor(9, "Novel")))
    assert [file["new"] for file in zed.ingest("medline", paths).result()["files"]] == [True, False]
    assert headings(store)[1] == [OTHER.ui, "D900009"]


@settings(derandomize=True, deadline=None, max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(sorted(WRITERS)), st.data())
def test_a_file_cut_after_many_whole_records_stores_nothing(zed, store, tmp_path, form, data):
    written = [Citation(pmid, 1, title="A.", abstract="Words. " * 40, headings=(OTHER.ui,)) for pmid in range(1, 400)]
    text = WRITERS[form](written)
    path = write(tmp_path / "cut", text[: text.rindex("Words.") - data.draw(st.integers(0, 200))])
    with pytest.raises(JobError, match="cut short"):
        zed.ingest("medline", path)
    assert titles(store) == {}


def test_a_database_from_a_newer_release_is_left_alone(client, store):
    with store.begin() as db:
        execute(db, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(PnrelabelError, match="schema 9999, from a newer pnrelabel"):
        client.status()
