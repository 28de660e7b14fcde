from pathlib import Path

import pytest

from pnrelabel import InputError
from pnrelabel.ingest.mesh import mesh_year, read_mesh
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
