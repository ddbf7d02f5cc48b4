"""Several connections and processes on one directory."""

import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import laurus
import pytest

from laurus_dsl import CancelledError, Deadline, QueryError, UnavailableError, connect
from laurus_dsl.loading import storing
from laurus_dsl.loading.load import load_file
from support.stored import SCHEMA, assert_whole, edition

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="readers take turns there")


@pytest.fixture
def directory(tmp_path):
    with connect(tmp_path / "index") as index:
        index.create_index(SCHEMA)
        index.put_documents(edition("old", 20))
    return tmp_path / "index"


def test_connections_that_take_turns_agree_with_a_model(directory):
    rng, model = random.Random(19), dict(edition("old", 20))
    with connect(directory) as a, connect(directory) as b, connect(directory) as c:
        for step in range(40):
            writer, reader, id = rng.choice([a, b]), rng.choice([a, b, c]), str(rng.randrange(25))
            if rng.random() < 0.3:
                writer.delete_documents(id)
                model.pop(id, None)
            else:
                model[id] = {"title": "new", "year": step, "vec": [1, step]}
                writer.put_document(id, model[id])
            writer.commit()
            assert {hit.id: hit.fields for hit in reader.scan()} == model
            nearest = reader.search("vec:[1, 1]", limit=99).hits
            assert sorted(hit.id for hit in nearest) == sorted(model)


def test_an_idle_connection_sees_changes_to_the_schema(directory):
    with connect(directory) as idle, connect(directory) as other:
        assert idle.count("title:OLD") == 20
        other.update_field("title", {"Text": {"analyzer": "keyword"}}, reindex=True)
        assert idle.count("title:OLD") == 0
        other.put_document("x", {"colour": "red"})
        other.commit()
        assert idle.count("colour:red") == 1
        other.delete_field("year")
        with pytest.raises(QueryError, match="year"):
            idle.search("year:3")


def test_cached_columns_follow_other_connections(directory):
    with connect(directory) as a, connect(directory) as b:
        a.put_documents((str(n), {"tag": "x"}) for n in range(2500))
        a.commit()
        assert a.count_by("tag").values == [("x", 2500)]
        assert (directory / "laurus-dsl-cache").exists()
        for writer, id in ((b, "1"), (a, "2"), (b, "3")):
            writer.put_document(id, {"tag": "y"})
            writer.commit()
        assert a.count_by("tag").values == b.count_by("tag").values == [("x", 2497), ("y", 3)]


def test_uncommitted_writes_keep_the_index_until_the_commit(directory):
    with connect(directory) as writer, connect(directory, timeout=0.1) as other:
        writer.put_documents(edition("new", 20))
        for call in (other.get_stats, other.count, lambda: other.delete_documents("1")):
            with pytest.raises(UnavailableError, match=f"process {os.getpid()} .*uncommitted"):
                call()
        threading.Timer(0.1, writer.commit).start()
        with connect(directory) as patient:
            assert_whole(patient, "new", 20)


def test_a_wait_can_be_cancelled(directory):
    with connect(directory) as writer, connect(directory) as other:
        writer.delete_documents("1")
        with Deadline() as deadline, pytest.raises(CancelledError):
            threading.Timer(0.05, deadline.cancel).start()
            other.count()


def test_upstream_may_write_while_we_are_idle_and_keeps_its_lock(directory):
    with connect(directory, timeout=0.1) as index:
        index.timeout = 60  # Only the wait is short.
        index.put_documents(edition("new", 20))
        with pytest.raises(Exception, match="already locked"):
            laurus.Index(str(directory))
        index.commit()
        engine = laurus.Index(str(directory))
        engine.put_document("theirs", {"title": "rust"})
        for call in (index.count, lambda: index.delete_documents("1")):
            with pytest.raises(UnavailableError, match="another program"):
                call()
        assert (directory / "store" / "engine.lock").exists()
        engine.commit()
        engine.close()
        assert index.count("title:rust") == 1
        index.delete_documents("theirs")
        index.commit()
        engine = laurus.Index(str(directory))
    assert (directory / "store" / "engine.lock").exists()
    engine.close()


def test_a_paused_scan_keeps_its_moment_and_lets_a_writer_in(directory, monkeypatch):
    monkeypatch.setattr("laurus_dsl.engines.laurus.directory.backend._PAGE", 25)
    with connect(directory) as reader, connect(directory) as writer:
        hits = iter(reader.scan())
        first = next(hits)
        assert writer.count() == 20
        writer.put_documents(edition("new", 30))
        writer.commit()
        assert {hit.id: hit.fields for hit in (first, *hits)} == dict(edition("old", 20))
        assert_whole(reader, "new", 30)


def test_a_load_lets_a_waiting_search_in(directory, tmp_path, monkeypatch):
    monkeypatch.setattr(storing, "_TURN_SECONDS", 0)
    (file := tmp_path / "rows.csv").write_text("id\n" + "".join(f"r{n}\n" for n in range(2500)))
    with connect(directory) as loader, connect(directory) as other, ThreadPoolExecutor() as pool:
        counts = []

        def progress(stage, done, total):
            if stage == "Storing" and done and not counts:
                counts.append(pool.submit(other.count))
                while not loader.engine.turns.is_awaited():
                    time.sleep(0.001)

        load_file(loader, file, progress=progress)
        assert 20 < counts[0].result() < 2520
        assert other.count() == 2520


READ_ONLY = """
import os, sys
from laurus_dsl import LaurusError, connect
def use(path, title):
    with connect(path) as index:
        assert index.count(f"title:{title}") == len(index.search("vec:[1, 1]", limit=99).hits) == 20
        try:
            index.delete_documents("none")
        except LaurusError as error:
            print(error)
use(sys.argv[1], "old")  # Imports everything, which the other user may not be able to read.
if os.getuid() == 0:
    os.setuid(65534)
use(sys.argv[2], "old")
use(sys.argv[3], "new")
"""


def test_a_read_only_directory_can_be_searched(directory):
    with tempfile.TemporaryDirectory() as folder:
        plain, crashed = Path(folder, "plain"), Path(folder, "crashed")
        directory.copy(plain)
        (plain / "laurus-dsl.lock").unlink()
        with connect(directory.copy(Path(folder, "live"))) as index:
            index.put_documents(edition("new", 20))
            Path(folder, "live").copy(crashed)
        Path(folder, "live", "laurus-dsl.lock").replace(crashed / "laurus-dsl.lock")
        subprocess.run(["chmod", "-R", "a+rX,a-w", folder], check=True)
        command = [sys.executable, "-c", READ_ONLY, directory, plain, crashed]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.count("is read-only, so it can only be searched") == 2
