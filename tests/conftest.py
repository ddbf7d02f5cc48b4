"""Fixtures for every test."""

import pytest

from support.servers import KINDS, fresh_index


@pytest.fixture(autouse=True)
def _no_index_from_the_environment(monkeypatch):
    monkeypatch.delenv("LAURUS_ENDPOINT", raising=False)
    monkeypatch.delenv("LAURUS_INDEX_DIR", raising=False)


@pytest.fixture(params=KINDS)
def kind(request):
    """Each way to reach an engine. Parametrize a test on `kind` to narrow `index` to some."""
    return request.param


@pytest.fixture
def index(kind, tmp_path):
    """A connection on which no index has been created yet."""
    with fresh_index(kind, tmp_path / "index") as connection:
        yield connection
