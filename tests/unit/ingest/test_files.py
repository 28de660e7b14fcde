import gzip
import zipfile

import pytest

from pnrelabel.ingest.reading import files
from pnrelabel.ingest.reading.files import open_input, open_lines
from pnrelabel.ingest.reading.signatures import Wanted
from pnrelabel.models.errors import InputError


def lines_of(path, limit=100, ending=""):
    with open_lines(path, Wanted("text", endings=(ending,)), limit) as lines:
        return list(lines)


def test_the_suffix_chooses_the_compression(tmp_path):
    (tmp_path / "a.txt.GZ").write_bytes(gzip.compress(b"one\r\ntwo"))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("META/MRCONSO.RRF", "one\ntwo")
        archive.writestr("README.txt", "other")
    assert lines_of(tmp_path / "a.txt.GZ") == lines_of(tmp_path / "a.zip", ending=".rrf") == ["one\n", "two"]
    with pytest.raises(InputError, match="one data file in the archive, found 2"):
        lines_of(tmp_path / "a.zip")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cut.gz", gzip.compress(b"line\n" * 99, mtime=0)[:-9], "cut short or damaged"),
        ("plain.gz", b"not packed", "cut short or damaged"),
        ("plain.zip", b"not packed", "cut short or damaged"),
        ("latin.txt", "Ménière".encode("latin-1"), r"not UTF-8 text \(near 'M.xe9ni"),
        ("wide.txt", "name".encode("utf-16-le"), "line 1 has a zero byte"),
        ("long.txt", b"a\n" + b"b" * 200, "line 2 is longer than the limit of 100"),
    ],
)
def test_an_unreadable_file_is_refused_with_its_name_and_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        lines_of(tmp_path / name)


@pytest.mark.parametrize("name", ["a.gz", "a.zip"])
def test_a_file_that_unpacks_past_the_limit_is_refused_before_its_end(tmp_path, monkeypatch, name):
    monkeypatch.setattr(files, "FREE_BYTES", 0)
    content = b"a" * (120 << 20)
    if name == "a.gz":
        (tmp_path / name).write_bytes(gzip.compress(content))
    else:
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.txt", content)
    with pytest.raises(InputError, match="limit of 200 times"), open_input(tmp_path / name, Wanted("text")) as file:
        file.read(len(content) // 2)


def test_a_zip_method_with_no_bound_on_memory_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.txt", "one")
    with pytest.raises(InputError, match="not packed with Deflate"):
        lines_of(tmp_path / "a.zip")


def test_a_missing_file_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="No such file"), open_input(tmp_path / "absent", Wanted("text")):
        pass
