"""An embedded index through kills, full disks and other programs' locks."""

import gc
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import laurus
import pytest

from laurus_dsl.errors import LaurusError, SchemaError, UnavailableError, UsageError
from laurus_dsl.index.opening import connect
from support.stored import SCHEMA, assert_whole, edition, found

PRELUDE = f"""
import os, sys, time
sys.path.insert(0, {str(Path(__file__).parent.parent)!r})
from support.stored import *
from laurus_dsl.errors import LaurusError
from laurus_dsl.index.opening import connect
index = connect(sys.argv[1])
"""


@pytest.fixture
def directory(tmp_path):
    with connect(tmp_path / "index") as index:
        index.create_index(SCHEMA)
        index.put_documents(edition("old", 200))
    return tmp_path / "index"


@contextmanager
def killed_after(directory, script):
    """Run `script` in another process until it prints a line; kill it when the block ends."""
    command = [sys.executable, "-u", "-c", PRELUDE + script + "\ntime.sleep(60)", directory]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            line = process.stdout.readline()
            assert line, "the script failed"
            yield line
        finally:
            process.kill()


def test_a_kill_loses_no_finished_write(directory):
    with killed_after(directory, "index.put_documents(edition('new', 200)); print()"):  # noqa: SIM117
        with pytest.raises(UnavailableError, match="open in another laurus-dsl connection"):
            connect(directory, timeout=0.1)
    with connect(directory) as index:
        assert_whole(index, "new", 200)


def test_a_kill_in_mid_write_undoes_that_write(directory):
    log = directory / "store" / "engine.wal"
    with killed_after(directory, "print(); index.put_documents(edition('new', 200) * 500)"):
        deadline = time.monotonic() + 60
        while log.stat().st_size < 20_000 and time.monotonic() < deadline:
            time.sleep(0.001)
    with connect(directory) as index:
        assert_whole(index, "old", 200)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file sizes")
@pytest.mark.parametrize(
    ("steps", "kept"),
    [
        ("limit(9000); index.put_documents(edition('new', 200))", "old"),
        ("index.put_documents(edition('new', 200)); limit(2000); index.commit()", "new"),
        ("limit(100); index.add_field('more', {'Text': {}})", "old"),
        ("limit(9000); index.update_field('year', {'Float': {}}, reindex=True)", "old"),
    ],
)
def test_a_full_disk_gives_a_clear_error_and_keeps_the_data(directory, steps, kept):
    script = f"""
import resource
def limit(size): resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
try: {steps}
except LaurusError as error:
    limit(resource.RLIM_INFINITY)
    index.commit()
    assert_whole(index, {kept!r}, 200)
    index.close()
    print(error)
else: print("no error")
"""
    with killed_after(directory, script) as message:
        assert "File too large" in message
        assert str(directory) in message
    with connect(directory) as index:
        assert_whole(index, kept, 200)
        assert index.schema.fields.keys() == SCHEMA["fields"].keys()


def test_another_programs_lock_is_never_broken(directory):
    engine = laurus.Index(str(directory))
    with pytest.raises(UnavailableError, match=r"another program.*delete .*engine\.lock"):
        connect(directory, timeout=0.1)
    assert (directory / "store" / "engine.lock").exists()
    engine.close()
    connect(directory).close()


def test_deleting_our_lock_file_does_not_let_a_second_writer_in(directory):
    with connect(directory) as index:
        index.put_documents(edition("new", 1))
        (directory / "laurus-dsl.lock").unlink()
        with pytest.raises(UnavailableError, match="another program"):
            connect(directory, timeout=0.1)


def test_a_forgotten_connection_commits_and_unlocks(directory):
    connect(directory).put_documents(edition("new", 200))
    gc.collect()
    assert not (directory / "store" / "engine.lock").exists()
    with connect(directory) as index:
        assert_whole(index, "new", 200)


@pytest.mark.parametrize("steps_done", range(3))
def test_an_interrupted_rebuild_is_finished_on_opening(directory, tmp_path, steps_done):
    with connect(tmp_path / "other") as other:
        other.create_index({**SCHEMA, "default_fields": ["tag"]})
        other.put_documents(edition("new", 5))
    rebuilt = Path(shutil.move(tmp_path / "other", directory / ".rebuilt"))
    steps = [(directory / "store", rebuilt / "replaced"), (rebuilt / "store", directory / "store")]
    for source, target in steps[:steps_done]:
        source.rename(target)
    with connect(directory) as index:
        assert_whole(index, "new", 5)
        assert index.schema.default_fields == ("tag",)
    assert not rebuilt.exists()


def test_connecting_creates_nothing(tmp_path):
    with connect(tmp_path / "a" / "b") as index, connect(tmp_path / "a" / "b") as waiting:
        assert not index.exists
        assert list(tmp_path.iterdir()) == []
        index.create_index(SCHEMA)
        index.close()
        assert found(waiting) == []


def test_what_is_not_an_index_is_left_alone(directory):
    schema = directory / "schema.toml"
    with pytest.raises(UsageError, match="is a file"):
        connect(schema)
    schema.write_text("fields = [")
    with pytest.raises(LaurusError, match="not valid TOML"):
        connect(directory)
    schema.unlink()
    with connect(directory) as index, pytest.raises(SchemaError, match=r"no schema\.toml"):
        index.create_index(SCHEMA)
    assert (directory / "store" / "lexical").is_dir()


def test_notes_from_a_later_release_are_not_misread(directory):
    (directory / "laurus-dsl.json").write_text('{"version": 2}')
    with pytest.raises(UnavailableError, match="newer laurus-dsl"):
        connect(directory)
