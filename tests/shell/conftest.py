import pytest

from support import books


@pytest.fixture(autouse=True)
def _private_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.delenv("LAURUS_HISTORY", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def library(tmp_path):
    """The books, in the directory that the shell opens by itself."""
    return books.create(tmp_path / "laurus_index")
