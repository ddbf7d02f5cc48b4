"""A client's cancellation reaches the work, over each transport and in each protocol era."""

import sys
import time

from support.mcp_clients import http_server, sdk_client

# The real program, with an embedder that works until it is stopped and keeps a file meanwhile.
ENDLESS = """
import pathlib, sys, time
from laurus_dsl import deadline, embedding
from laurus_dsl.cli.main import main

def embed(texts):
    working = pathlib.Path(texts[0])
    working.touch()
    try:
        while True:
            deadline.check()
            time.sleep(0.005)
    finally:
        working.unlink()

embedding.named_embedders = lambda options: {"embedding": embed}
sys.exit(main())
"""


def soon(condition):
    end = time.monotonic() + 15  # Before a search's own time limit.
    while not condition() and time.monotonic() < end:
        time.sleep(0.005)
    return condition()


def cancel_a_search(client, working):
    search = client.start("search", query="embedding:$text", params={"text": str(working)})
    assert soon(working.exists)
    assert client.ids("rust") == []
    assert working.exists()
    search.cancel()
    assert soon(lambda: not working.exists())
    assert client.ids("rust") == []


def test_over_standard_streams(directory, tmp_path):
    with sdk_client([sys.executable, "-c", ENDLESS, "mcp", "--index-dir", directory]) as client:
        cancel_a_search(client, tmp_path / "working")


def test_over_http(directory, tmp_path):
    with http_server([sys.executable, "-c", ENDLESS, "mcp", "--index-dir", directory]) as (url, _):
        for mode in ("auto", "legacy"):
            with sdk_client(url, mode=mode) as client:
                cancel_a_search(client, tmp_path / mode)
