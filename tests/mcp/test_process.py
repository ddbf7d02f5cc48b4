"""The program itself: its streams, and how it stops."""

import json
import signal
import subprocess
import sys

import laurus
import pytest

from laurus_dsl.mcp.malformed import LARGEST_MESSAGE
from support.mcp_clients import HANDSHAKE, OURS, bare_client, call_line, request_line

# The real program, with an index that prints as it opens and as it searches.
NOISY = """
import os, sys
from laurus_dsl import Index
from laurus_dsl.cli.main import main

def noisy(method):
    def printing(*args, **options):
        print("python")
        os.write(1, b"native")
        return method(*args, **options)
    return printing

Index.__init__, Index.search = noisy(Index.__init__), noisy(Index.search)
sys.exit(main())
"""


def committed_titles(directory):
    """The raw engine opens only an unlocked directory, and searches only what was committed."""
    engine = laurus.Index(str(directory))
    try:
        return [hit.document["title"] for hit in engine.search("title:rust", limit=100)]
    finally:
        engine.close()


@pytest.mark.parametrize("streams", ["pipes", "files"])
def test_all_that_came_before_the_end_of_input_is_answered_and_kept(directory, tmp_path, streams):
    puts = (
        call_line(n, "put_document", id="a", document={"title": f"rust {n}"}) for n in range(30)
    )
    lines = HANDSHAKE + b"not json\n" + call_line(30, "search", query="\ud800")
    lines += call_line(31, "search", query="rust") + b"".join(puts)
    command = [sys.executable, "-c", NOISY, "mcp", "--index-dir", directory]
    if streams == "pipes":
        done = subprocess.run(command, input=lines, capture_output=True, timeout=60)
        output = done.stdout
    else:
        (tmp_path / "in").write_bytes(lines)
        with open(tmp_path / "in") as stdin, open(tmp_path / "out", "w") as stdout:
            done = subprocess.run(
                command, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE, timeout=60
            )
        output = (tmp_path / "out").read_bytes()
    replies = {reply["id"]: reply for reply in map(json.loads, output.splitlines())}
    assert replies.keys() == {"hello", None, *range(32)}
    assert "error" in replies[30]
    assert not any(replies[n]["result"]["isError"] for n in (*range(30), 31))
    assert (done.returncode, done.stderr.count(b"python"), done.stderr.count(b"native")) == (
        0,
        2,
        2,
    )
    assert committed_titles(directory) == ["rust 29"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_commits_even_while_the_client_is_not_reading(directory, number):
    with bare_client([*OURS, "--index-dir", directory], stderr=subprocess.PIPE) as client:
        client.call("put_document", id="a", document={"title": "rust", "body": "x " * 200_000})
        client.send(call_line("more than a pipe holds", "get_documents", id="a", max_chars=10**6))
        client.process.stdout.read(1)
        client.process.send_signal(number)
        assert client.process.wait(30) == 128 + number
        assert client.process.stderr.read() == b""
    assert committed_titles(directory) == ["rust"]


def test_a_client_that_vanishes_loses_no_write(directory):
    with bare_client([*OURS, "--index-dir", directory], stderr=subprocess.PIPE) as client:
        client.process.stdout.close()
        client.send(call_line(1, "put_document", id="a", document={"title": "rust"}))
        client.send(call_line(2, "search", query="rust"))
        client.send(
            b'{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}\n'
        )
        client.process.stdin.close()
        assert (client.process.wait(30), client.process.stderr.read()) == (0, b"")
    assert committed_titles(directory) == ["rust"]


MALFORMED = [
    (b"not json", None, -32700),
    (b'{"jsonrpc": "2.0", "id": 1, "method": "pi', None, -32700),
    (b"\xff\xfe", None, -32700),
    (b'[{"jsonrpc": "2.0", "id": 1, "method": "ping"}]', None, -32600),
    (b"[]", None, -32600),
    (b"7", None, -32600),
    (b"{}", None, -32600),
    (b'{"jsonrpc": "2.0", "id": 2}', 2, -32600),
    (b'{"jsonrpc": "2.0", "id": 3, "method": 5}', 3, -32600),
    (b'{"id": "four", "method": "ping"}', "four", -32600),
    (b'{"jsonrpc": "2.0", "id": 5, "method": "ping", "params": [1]}', 5, -32600),
    (b'{"jsonrpc": "2.0", "id": "\\ud800", "method": "ping"}', "\ud800", -32600),
    *(
        (b'{"jsonrpc": "2.0", "id": %s, "method": "ping"}' % id, None, -32600)
        for id in (b"null", b"true", b"1.5", b"{}")
    ),
    (request_line(6, "x" * 100_000, {}).strip(), 6, -32601),
]


def test_every_malformed_request_gets_one_short_reply(directory):
    unanswerable = b'\n{"jsonrpc": "2.0", "method": "x", "params": 1}\n{"id": 9, "result": 1}\n'
    padding = b'"params": {"id": 0, "p": "%s"}' % (b"x" * LARGEST_MESSAGE)
    too_large = [
        (b'{"jsonrpc": "2.0", "id": 7, "method": "ping", %s}' % padding, 7, -32600),
        (b'{"method": "ping", %s, "id": "8", "jsonrpc": "2.0"}' % padding, "8", -32600),
    ]
    with bare_client([*OURS, "--index-dir", directory]) as client:
        for line, id, code in MALFORMED + too_large:
            client.send(unanswerable + line + b"\n")
            reply = client.receive()
            assert (reply["id"], reply["error"]["code"]) == (id, code), line[:100]
            assert len(json.dumps(reply)) < 500
        assert client.call("get_stats")["structuredContent"]["document_count"] == 0
