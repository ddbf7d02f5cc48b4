"""Streamable HTTP, through the SDK's client, on the loopback interface alone."""

import signal
import socket

import httpx2
import pytest
from mcp.client.streamable_http import streamable_http_client

from laurus_dsl import UsageError, connect
from laurus_dsl.mcp.http import listen
from support.mcp_clients import HANDSHAKE, OURS, http_server, sdk_client

TOKEN = "a-secret-for-these-tests"


def status(url, **headers):
    usual = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
    hello = HANDSHAKE.splitlines()[0]
    return httpx2.post(url, content=hello, headers=usual | headers, trust_env=False).status_code


def test_clients_share_an_index_that_no_web_page_reaches(directory):
    with http_server([*OURS, "--index-dir", directory]) as (url, process):
        assert url.startswith("http://127.0.0.1:")
        assert status(url, origin="http://localhost:3000") == 200
        assert status(url, origin="http://elsewhere.example") == 403
        assert status(url, origin="null") == 403
        assert status(url, host="elsewhere.example") == 421
        with sdk_client(url) as one, sdk_client(url, mode="legacy") as other:
            one.text("put_document", id="a", document={"title": "rust"})
            one.text("commit")
            assert other.ids("rust") == ["a"]
            assert "connect" not in one.tools()
            assert "share one index" in other.error("connect", endpoint=url)
            other.text("put_document", id="b", document={"title": "rust"})
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 128 + signal.SIGTERM
    with connect(directory) as index:
        assert index.count("rust") == 2


def test_a_token_is_needed_once_it_is_set(directory):
    with http_server([*OURS, "--index-dir", directory], TOKEN) as (url, _):
        assert status(url) == status(url, authorization=f"Bearer {TOKEN}x") == 401
        bearer = {"authorization": f"Bearer {TOKEN}"}
        assert status(url, host="behind-a-proxy.example", **bearer) == 200
        assert status(url, origin="http://elsewhere.example", **bearer) == 403
        http = httpx2.AsyncClient(headers=bearer, trust_env=False)
        with sdk_client(streamable_http_client(url, http_client=http)) as client:
            assert client.json("get_stats")["document_count"] == 0


@pytest.mark.parametrize(
    ("where", "token", "message"),
    [
        ("0.0.0.0:8000", None, "Other machines could reach"),
        ("[::]:8000", None, "Other machines could reach"),
        ("0:8000", None, "Other machines could reach"),
        ("8000", "short", "too short"),
        ("localhost", None, "takes PORT or HOST:PORT"),
        ("70000", None, "takes PORT or HOST:PORT"),
        ("", None, "takes PORT or HOST:PORT"),
    ],
)
def test_refused_before_any_socket_is_opened(monkeypatch, where, token, message):
    monkeypatch.delattr(socket, "create_server")
    with pytest.raises(UsageError, match=message):
        listen(where, token)


def test_a_port_in_use():
    with listen("0", None) as taken, pytest.raises(UsageError, match="Cannot listen"):
        listen(str(taken.getsockname()[1]), None)
