"""Time limits and cancelling, on a directory and on a real server that is frozen."""

import os
import signal
import sys
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from laurus_dsl import (
    CancelledError,
    Deadline,
    TimeLimitError,
    UnavailableError,
    UsageError,
    connect,
)
from laurus_dsl.cli.main import main
from laurus_dsl.engines.laurus.server import channel
from support.mcp_clients import in_process
from support.servers import ENGINES, LaurusServer, serving
from support.stored import SCHEMA, edition


@pytest.mark.parametrize("kind", ENGINES)
def test_every_way_to_search_has_a_time_limit(kind, tmp_path):
    with serving(kind, tmp_path) as target, connect(target) as index:
        index.create_index(SCHEMA)
        index.put_documents(edition("old", 20))
        index.commit()
        for call in (index.search, index.query, index.count, index.explain):
            with pytest.raises(TimeLimitError, match="1e-09 seconds"):
                call("title:old", timeout=1e-9)
        with pytest.raises(UsageError, match="timeout"):
            index.search("old", timeout=0)
        hits = iter(index.scan(timeout=0.5))
        next(hits)
        time.sleep(0.5)
        with pytest.raises(TimeLimitError):
            next(hits)
        index.timeout = 1e-9
        with pytest.raises(TimeLimitError):
            index.count_by("title")
        assert index.count(timeout=60) == len(list(index.scan())) == 20
        index.timeout = 60
        with in_process(index) as client:
            assert "time limit" in client.error("search", query="old", timeout=1e-9)


def test_the_command_takes_a_time_limit(tmp_path, capsys):
    with connect(tmp_path) as index:
        index.create_index(SCHEMA)
    assert main(["search", "--index-dir", str(tmp_path), "--timeout", "1e-9", "old"]) == 2
    assert "time limit of 1e-09 seconds" in capsys.readouterr().err


@contextmanager
def frozen(server):
    server.process.send_signal(signal.SIGSTOP)
    os.waitpid(server.process.pid, os.WUNTRACED)  # Until it has stopped, it may still answer.
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_no_call_waits_long_for_a_frozen_server(tmp_path, monkeypatch):
    with LaurusServer(tmp_path) as server, connect(server.endpoint) as index:
        index.create_index(SCHEMA)
        index.put_documents((str(n), {"tag": "x" * 30_000}) for n in range(600))
        index.commit()
        hits = iter(index.scan())
        next(hits)
        index.delete_documents("1")
        with frozen(server), monkeypatch.context() as patch:
            patch.setattr(channel, "_ANSWER_SECONDS", 0.1)
            patch.setattr(index.engine.backend._channel, "timeout", 0.1)
            with pytest.raises(UnavailableError, match="the write was not sent"):
                index.commit()
            with pytest.raises(TimeLimitError, match=r"within 0\.1 seconds"):
                index.count(timeout=0.1)
            with Deadline() as deadline, pytest.raises(CancelledError):
                threading.Timer(0.1, deadline.cancel).start()
                index.count()
            # The rest may have arrived before the freeze. If not, the scan must not hang.
            with Deadline(0.2), suppress(TimeLimitError):
                assert len(list(hits)) == 599
        index.commit()
        assert index.count() == 599
