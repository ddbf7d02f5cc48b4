"""The column cache is never stale and never needed."""

import os
import random
import shutil
import subprocess
import sys

import laurus
import pytest

from laurus_dsl import connect
from laurus_dsl.engines.laurus.cache import columns, keeper, sources
from laurus_dsl.engines.laurus.cache.files import FOLDER
from support.generated import Queries, fill

SEED = int(os.getenv("LAURUS_DSL_SEED", "1"))
FIELDS = {"t": {"Text": {}}, "k": {"Text": {"analyzer": "keyword"}}, "g": {"Geo": {}}}


@pytest.fixture(autouse=True)
def _cache_small_indexes(monkeypatch):
    monkeypatch.setattr(keeper, "FEWEST_DOCUMENTS", 0)
    monkeypatch.setattr(keeper, "_DOCUMENTS_PER_IMPORT", 0)


@pytest.fixture
def directory(tmp_path):
    """A closed index with a saved cache."""
    with connect(tmp_path) as index:
        index.create_index({"fields": FIELDS})
        index.put_documents((f"d{n}", {"t": f"word{n}", "k": "ab"[n % 2]}) for n in range(40))
        index.put_document("secret", {"t": "word hunter2", "k": "c", "g": (1, 2)})
        index.commit()
        assert index.count("t:word*") == 41
    assert b"hunter2" in cached_bytes(tmp_path)
    return tmp_path


def cached_files(directory):
    return [path for path in (directory / FOLDER).glob("*/*") if path.is_file()]


def cached_bytes(directory):
    return b"".join(path.read_bytes() for path in cached_files(directory))


def answers(directory):
    with connect(directory) as index:
        return index.count("t:word*"), dict(index.count_by("k").values)


def test_answers_are_the_same_with_and_without_it(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_FEW", 30)
    rng = random.Random(SEED)
    with connect(tmp_path) as index:
        queries = Queries(fill(index, commits=6, size=200, seed=SEED), SEED)
        cases = [queries.query() for _ in range(120)]
        cases = [case for case in cases if "*" in case[0] or "/" in case[0]][:20]
        sorts = [rng.choice([None, None, None, "-_id"]) for _ in cases]

        def run():
            for (text, expected), sort in zip(cases, sorts, strict=True):
                assert index.count(text) == len(expected), text
                yield text, index.search(text, limit=1000, sort=sort).hits

        with monkeypatch.context() as patch:
            patch.setattr(keeper, "FEWEST_DOCUMENTS", 10**9)
            uncached = list(run())
        assert not cached_files(tmp_path)
        index.query("* | top serial")
        assert cached_files(tmp_path)
        for with_it, without in zip(run(), uncached, strict=True):
            assert with_it == without


def test_it_follows_our_writes_without_being_built_again(directory, monkeypatch):
    with connect(directory) as index:
        assert index.search("t:hunt*").hits[0].fields["g"] == {"lat": 1, "lon": 2}
        monkeypatch.setattr(columns.Columns, "of", None)
        for n in range(25):
            index.put_document(f"d{n}", {"t": f"other{n}"})
            index.commit()
            assert (index.count("t:word*"), index.count("t:oth*")) == (40 - n, n + 1)
        index.delete_documents("secret")
    assert cached_files(directory) and b"hunter2" not in cached_bytes(directory)
    assert answers(directory) == (15, {"a": 7, "b": 8})


def test_another_tools_write_is_seen(directory):
    engine = laurus.Index(str(directory))
    engine.delete_documents("secret")
    engine.commit()
    engine.close()
    connect(directory).close()
    assert not cached_files(directory)
    assert answers(directory) == (40, {"a": 20, "b": 20})


def test_writes_that_a_killed_process_left_in_the_log_are_seen(directory):
    script = (
        "import laurus, os, sys; engine = laurus.Index(sys.argv[1]); engine.commit();"
        "engine.put_documents([('new', {'t': 'wordy'})] * 200); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, directory], check=True)
    (directory / "store" / "engine.lock").unlink(missing_ok=True)
    with connect(directory) as index:
        assert index.count("t:word*") == len(list(index.scan())) == 42


def test_the_cache_of_another_index_is_not_used(directory, tmp_path_factory):
    other = tmp_path_factory.mktemp("other")
    with connect(other) as index:
        index.create_index({"fields": FIELDS})
        index.put_documents((f"d{n}", {"t": "x", "k": "z"}) for n in range(41))
    shutil.copytree(directory / FOLDER, other / FOLDER)
    assert answers(other) == (0, {"z": 41})


def test_a_deleted_field_leaves_it(directory):
    with connect(directory) as index:
        index.count("t:word*")
        index.delete_field("t")
        assert index.count("k:*") == 41
    assert b"hunter2" not in cached_bytes(directory)


@pytest.mark.parametrize("damage", [lambda old: old[:9], lambda old: old.replace(b"word", b"ward")])
def test_damage_only_costs_time(directory, damage):
    for path in cached_files(directory):
        path.write_bytes(damage(path.read_bytes()))
    assert answers(directory) == (41, {"a": 20, "b": 20, "c": 1})


def test_a_one_off_question_does_not_build_it(directory):
    shutil.rmtree(directory / FOLDER)
    with connect(directory) as index:
        assert dict(index.count_by("k", "t:word1").values) == {"b": 1}
    assert not cached_files(directory)
