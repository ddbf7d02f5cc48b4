"""Fixtures for every test."""

import os
from pathlib import Path

import pytest

from support.servers import KINDS, cluster_indexes, fresh_index

# What these test is particular to laurus, so they do not run on a cluster.
_LAURUS_ONLY = (
    "test_rows_have_the_wheels_forms",
    "test_a_panic_in_the_engine",
    "test_reads_of_every_kind_beside_commits_do_not_deadlock",
    "test_a_bad_schema_is_refused_before_it_can_wedge_the_engine",
    "test_mistaken_changes_are_named",
    "test_a_checked_clause_adds_its_boost_only_where_it_matches",
    "test_what_cannot_be_checked_says_so",
    "test_ranking.py::test_order",
    "test_the_engines_own_order_is_an_option",
    "test_explain_gives_each_words_share",
    "test_lindera_with_a_real_dictionary",
    "test_queries_near_the_limits_run[nested-checked",
)
# The shared tests that a plain `pytest` runs on a cluster, beside those in tests/cluster.
_SAMPLE = ("test_values_come_back_exactly", "test_put_add_delete_and_commit")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    def is_on_cluster(item):
        params = item.callspec.params.values() if hasattr(item, "callspec") else ()
        return any(type(param) is str and param == "cluster" for param in params)

    for item in list(filter(is_on_cluster, items)):
        if any(name in item.nodeid for name in _LAURUS_ONLY):
            items.remove(item)
            config.hook.pytest_deselected(items=[item])
        elif not any(name in item.nodeid for name in _SAMPLE):
            item.add_marker(pytest.mark.slow)


def pytest_sessionfinish():
    cluster_indexes.delete_unused()


@pytest.fixture(autouse=True)
def _no_index_from_the_environment(monkeypatch):
    monkeypatch.delenv("LAURUS_ENDPOINT", raising=False)
    monkeypatch.delenv("LAURUS_INDEX_DIR", raising=False)
    for name in ("USER", "PASSWORD", "TOKEN", "CA_FILE"):
        monkeypatch.delenv(f"LAURUS_CLUSTER_{name}", raising=False)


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
