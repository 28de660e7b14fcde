import zipfile
from pathlib import Path

import pytest

from pnrelabel import InputError
from pnrelabel.ingest.mesh import mesh_year, read_mesh
from pnrelabel.models.mesh.lookup import Lookup
from pnrelabel.models.mesh.vocabulary import Descriptor, Vocabulary
from pnrelabel.models.weak.alo3 import first_substring
from pnrelabel.models.weak.concept_occurrence import Matcher
from tests.builders import SMALL_MESH, ZED, concept, descriptor, mesh_file, write


def test_written_descriptors_read_back(tmp_path):
    written = [*SMALL_MESH, descriptor(9, "A & B", "C97", "D97.1", established=2011)]
    assert list(read_mesh(mesh_file(tmp_path / "desc.xml.gz", *written))) == written


def test_a_relation_that_is_written_from_the_other_end_is_turned_round(tmp_path):
    host = descriptor(1, "Zed", "C99", narrower=(concept("M9000101", "Letters", relation="NRW"),))
    text = mesh_file(tmp_path / "a.xml", host).read_text()
    turned = text.replace("1UI>M9000001", "1UI>M9000101").replace("2UI>M9000101", "2UI>M9000001")
    (found,) = read_mesh(write(tmp_path / "b.xml", turned))
    assert (found.concepts[1].relation, found.concepts[1].subordinate) == ("BRD", False)


def test_the_date_element_of_2026_is_read(tmp_path):
    text = mesh_file(tmp_path / "a.xml", descriptor(1, "Zed", established=2026)).read_text()
    (found,) = read_mesh(write(tmp_path / "b.xml", text.replace("DateEstablished", "DateIntroduced")))
    assert found.established == 2026


def test_previous_indexing_is_the_headings_without_years_and_qualifiers(tmp_path):
    entries = ["Iron/blood", "Iron/analogs & derivatives", "Library (U.S.)", "Receptors, Sensory"]
    (found,) = read_mesh(mesh_file(tmp_path / "a.xml", descriptor(1, "Zed", previous=entries)))
    assert found.previous_indexing == ("Iron", "Library (U.S.)", "Receptors, Sensory")


def test_a_zip_archive_is_read_past_its_other_files(tmp_path):
    with zipfile.ZipFile(tmp_path / "desc2026.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README.txt", "Terms")
        archive.write(mesh_file(tmp_path / "a.xml", ZED), "desc2026.xml")
    assert list(read_mesh(tmp_path / "desc2026.zip")) == [ZED]


def test_a_term_that_moves_to_a_new_concept_is_that_concepts_alone(tmp_path):
    own = concept("M9000001", "Zed Disease", "Zed Fever", preferred=True)
    before = Descriptor("D900001", "Zed Disease", (own,))
    after = descriptor(1, "Zed Disease", narrower=(concept("M9000002", "Zed Fever", relation="NRW"),))
    years = [Vocabulary(read_mesh(mesh_file(tmp_path / "a.xml", written))) for written in (before, after)]
    assert [Lookup(year).concept("zed fever").ui for year in years] == ["M9000001", "M9000002"]
    assert [len(year.descriptors["D900001"].concepts) for year in years] == [1, 2]


def test_a_descriptor_that_moves_in_the_tree_has_that_years_parent(tmp_path):
    parents = descriptor(1, "Old parent", "C99.100"), descriptor(2, "New parent", "C99.300")
    before = [descriptor(3, "Zed", "C99.100.200")]
    after = [descriptor(3, "Zed", "C99.300.200"), descriptor(4, "Quux", "C99.100.200")]
    years = [Vocabulary(read_mesh(mesh_file(tmp_path / "a.xml", *parents, *written))) for written in (before, after)]
    assert [year.parents("D900003") for year in years] == [("D900001",), ("D900002",)]
    assert [year.holders["M9000003"].ui for year in years] == ["D900003"] * 2


def test_the_year_is_in_the_name_or_else_that_of_the_newest_descriptor():
    descriptors = [descriptor(1, "A", established=1999), descriptor(2, "B", established=2015), descriptor(3, "C")]
    assert mesh_year(Path("2001/desc2021.gz"), descriptors) == 2021
    assert mesh_year(Path("mesh.xml"), descriptors) == 2015
    with pytest.raises(InputError, match="cannot tell the MeSH year"):
        mesh_year(Path("mesh.xml"), descriptors[2:])


@pytest.mark.parametrize(("descriptors", "cause"), [((), "no descriptors"), ((ZED, ZED), "D900001 is defined twice")])
def test_a_file_that_is_no_vocabulary_is_refused(tmp_path, descriptors, cause):
    with pytest.raises(InputError, match=cause):
        list(read_mesh(mesh_file(tmp_path / "desc.xml", *descriptors)))


def test_an_acronym_from_the_file_matches_only_in_capitals(tmp_path):
    (found,) = read_mesh(mesh_file(tmp_path / "a.xml", descriptor(1, "TAP")))
    matcher = Matcher(found.concepts)
    texts = ("From the tap.", "It tapered.", "TAP rose.")
    assert [bool(matcher.find(text)) for text in texts] == [False, False, True]
    assert [first_substring(("tap",), text) for text in texts] == ["tap"] * 3  # the paper's rule takes them all
