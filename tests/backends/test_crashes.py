"""A real process, killed by strace at each of its file writes in turn."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
from itertools import count

import laurus
import pytest

from laurus_dsl import UnavailableError, connect
from support import crashing
from support.stored import near

SYSCALLS = ("write", "?rename,?renameat,?renameat2", "?unlink,?unlinkat", "ftruncate")


@pytest.fixture(scope="module")
def processes():
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["laurus_dsl.engines.laurus.directory.backend", "laurus_dsl.index.index"]
    )
    return context


def is_killed(processes, work, directory, syscalls, number):
    """Run `work`, and kill it on entering one of `syscalls` for the `number`th time."""
    ours, theirs = processes.Pipe()
    process = processes.Process(target=crashing.run, args=(work, directory, theirs))
    process.start()
    ours.recv()
    options = ["-e", f"trace={syscalls}", "-e", f"inject={syscalls}:signal=KILL:when={number}"]
    command = ["strace", "-f", "-o", os.devnull, *options, "-p", str(process.pid)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as tracer:
        attached = "attached" in tracer.stderr.readline()
        ours.send(None)
        tracer.communicate()
    process.join()
    if not attached:
        pytest.skip("strace may not attach to processes here")
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode != 0


@pytest.mark.slow
@pytest.mark.parametrize("work", [crashing.commit, crashing.reopen, crashing.reindex])
def test_a_kill_at_any_write_loses_and_revives_nothing(processes, tmp_path, work):
    template, directory = tmp_path / "template", tmp_path / "index"
    crashing.prepare(template)
    if work is crashing.reopen:  # Leave a log to replay.
        assert is_killed(processes, crashing.commit, template, "fsync,fdatasync", 1)
    kills = 0
    for syscalls in SYSCALLS:
        for number in count(1):
            shutil.rmtree(directory, ignore_errors=True)
            # Our lock file is recognised by its inode.
            shutil.copytree(template, directory, copy_function=crashing.copy_or_link)
            killed = is_killed(processes, work, directory, syscalls, number)
            with connect(directory) as index:
                found = {hit.id: hit.fields for hit in index.scan()}
                assert found == crashing.AFTER, (syscalls, number)
                assert index.count("*") == index.count("year:>=0") == len(found)
                assert near(index) == sorted(found)
            assert not list(directory.glob(".*"))
            if not killed:
                break
            kills += 1
    assert kills > 15


def test_a_live_engine_keeps_its_lock_after_we_died_opening(tmp_path):
    crashing.prepare(tmp_path)
    (tmp_path / "laurus-dsl.journal").touch()
    engine = laurus.Index(str(tmp_path))
    with pytest.raises(UnavailableError, match="another program"):
        connect(tmp_path, timeout=0.1)
    engine.close()
    connect(tmp_path).close()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_leaves_the_index_to_its_parent(tmp_path):
    crashing.prepare(tmp_path)
    script = """
import os, sys
from laurus_dsl import UsageError, connect
with connect(sys.argv[1]) as index:
    index.put_document("before", {"year": 1})
    if os.fork() == 0:
        try:
            index.search("*")
        except UsageError:
            sys.exit()
        os._exit(1)
    assert os.wait()[1] == 0 and os.path.exists(sys.argv[1] + "/store/engine.lock")
    index.put_document("after", {"year": 1})
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", script, tmp_path], check=True)
    with connect(tmp_path) as index:
        assert index.count("_id:(before after)") == 2
