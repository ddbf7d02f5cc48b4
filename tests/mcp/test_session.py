"""Switching servers, and calls that overlap."""

import socket
import threading
from contextlib import contextmanager

import pytest
from mcp import MCPError

from laurus_dsl import connect
from support.loopback import LoopbackServer
from support.mcp_clients import in_process


def test_nothing_works_before_connect():
    with in_process(None) as client:
        assert client.error("search", query="x") == "Not connected. Call the connect tool first."
        with pytest.raises(MCPError, match="Not connected"):
            client.resource("laurus://examples")


def test_a_failed_connect_keeps_the_old_connection(books):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        error = books.error("connect", endpoint=f"http://127.0.0.1:{unanswered.getsockname()[1]}")
    assert error.startswith("Failed to connect: Cannot reach")
    assert books.ids("year:2001") == ["b01"]


def test_connect_commits_and_releases_the_old_index(client, directory, tmp_path):
    client.text("put_document", id="a", document={"title": "rust"})
    with LoopbackServer(tmp_path / "other") as server:
        client.text("connect", endpoint=server.endpoint)
        assert "There is no index" in client.error("get_stats")
        with connect(directory) as old:
            assert old.count("rust") == 1


@contextmanager
def held_in_the_embedder(directory, tool, **arguments):
    """A client, and the future of a call that cannot finish before the block ends."""
    entered, released = threading.Event(), threading.Event()

    def embed(texts):
        entered.set()
        released.wait(30)
        return [[1.0, 0.0]] * len(texts)

    with in_process(connect(directory, embedders={"embedding": embed})) as client:
        client.text("put_document", id="a", document={"title": "rust", "embedding": [1, 0]})
        client.text("commit")
        held = client.start(tool, **arguments)
        assert entered.wait(30)
        yield client, held
        assert not held.done()
        released.set()
        assert not held.result(30).is_error


def test_a_slow_search_holds_up_nothing(directory):
    with held_in_the_embedder(directory, "search", query="embedding:x") as (client, _):
        client.text("put_document", id="b", document={"title": "rust"})
        client.text("commit")
        assert client.ids("rust") == ["a", "b"]


def test_a_slow_write_holds_up_no_read(directory):
    slow = {"id": "b", "document": {"embedding": "x"}}
    with held_in_the_embedder(directory, "put_document", **slow) as (client, _):
        assert client.ids("rust") == ["a"]
        assert "title" in client.json("get_schema")["fields"]


def test_a_search_under_way_outlives_a_connect(directory, tmp_path):
    with (
        LoopbackServer(tmp_path / "other") as server,
        held_in_the_embedder(directory, "search", query="embedding:x") as (client, held),
    ):
        client.start("connect", endpoint=server.endpoint)
        assert any(client.call("get_stats").is_error for _ in range(5_000))
    assert held.result().structured_content["results"][0]["id"] == "a"


def test_overlapping_calls_leave_the_index_whole(client):
    calls = []
    for n in range(40):
        # A new field makes the embedded engine close and reopen.
        document = {"title": "rust", f"extra{n // 10}": n}
        calls.append(client.start("put_document", id=f"d{n}", document=document))
        calls.append(client.start("search", query="rust", count=True))
        if n % 8 == 0:
            calls.append(client.start("commit"))
    assert [call.result(60).content for call in calls if call.result(60).is_error] == []
    client.text("commit")
    assert sorted(client.ids("rust", limit=50)) == sorted(f"d{n}" for n in range(40))
