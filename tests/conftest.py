"""Fixtures for every test."""

import os
from pathlib import Path

import pytest

from support.servers import KINDS, fresh_index


@pytest.fixture(autouse=True)
def _no_index_from_the_environment(monkeypatch):
    monkeypatch.delenv("LAURUS_ENDPOINT", raising=False)
    monkeypatch.delenv("LAURUS_INDEX_DIR", raising=False)


@pytest.fixture(scope="session", autouse=True)
def demo_cache(tmp_path_factory):
    """One cache for all tests and their subprocesses, in which the plain demo is built once."""
    root = tmp_path_factory.getbasetemp()
    cache = (root.parent if os.getenv("PYTEST_XDIST_WORKER") else root) / "cache"
    # Downloaded models stay where they are.
    models = Path(os.getenv("XDG_CACHE_HOME") or Path.home() / ".cache", "huggingface")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", os.getenv("HF_HOME") or str(models))
        patch.setenv("XDG_CACHE_HOME", str(cache))
        patch.setenv("LAURUS_DEMO_PLAIN", "1")
        yield cache


@pytest.fixture(params=KINDS)
def kind(request):
    """Each way to reach an engine. Parametrize a test on `kind` to narrow `index` to some."""
    return request.param


@pytest.fixture
def index(kind, tmp_path):
    """A connection on which no index has been created yet."""
    with fresh_index(kind, tmp_path / "index") as connection:
        yield connection
