import pytest

from pnrelabel.workers.settings import read_settings


@pytest.mark.parametrize(
    ("xdg", "folder"), [("", "user/.local/share"), ("{}/data", "data"), ("~/data", "user/data"), ("data", "data")]
)
def test_the_home_follows_xdg(tmp_path, monkeypatch, xdg, folder):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PNRELABEL_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("XDG_DATA_HOME", xdg.format(tmp_path))
    assert read_settings().home == tmp_path / folder / "pnrelabel"
