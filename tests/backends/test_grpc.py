"""The gRPC client: addresses, limits, deadlines, restarts and newer servers."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import grpc
import pytest

from laurus_dsl.engines.laurus.lowering.tree import Spelled, Token
from laurus_dsl.engines.laurus.server.channel import read_endpoint
from laurus_dsl.errors import DocumentError, EngineError, UnavailableError, UsageError
from laurus_dsl.index.opening import connect
from laurus_dsl.plan.tree import Bool
from support.loopback import LoopbackServer, Servicer
from support.servers import LaurusServer, free_port
from support.stored import SCHEMA, assert_whole, edition, found

over_grpc = pytest.mark.parametrize("kind", ["loopback", "server"])


@pytest.mark.parametrize(
    ("endpoint", "expected"),
    [
        ("http://localhost:50051/", ("http", "localhost:50051")),
        ("HTTPS://Search.example", ("https", "search.example:443")),
        (" 127.0.0.1:9 ", ("http", "127.0.0.1:9")),
        ("[::1]:9", ("http", "[::1]:9")),
        ("localhost", ("http", "localhost:50051")),
    ],
)
def test_endpoints(endpoint, expected):
    assert read_endpoint(endpoint) == expected


@pytest.mark.parametrize(
    "endpoint", ["", "ftp://h:1", "http://", "http://h:99999", "http://h/x", "http://u:secret@h"]
)
def test_bad_endpoints(endpoint):
    with pytest.raises(UsageError) as refusal:
        read_endpoint(endpoint)
    assert "secret" not in str(refusal.value)


def test_an_unreachable_server_gives_one_line():
    address = f"127.0.0.1:{free_port()}"
    with pytest.raises(UnavailableError, match=f"^Cannot reach http://{address}: nothing is list"):
        connect(address)
    silent = pytest.raises(UnavailableError, match="does not answer")
    with socket.create_server(("127.0.0.1", 0)) as listener, silent:
        connect(f"127.0.0.1:{listener.getsockname()[1]}", timeout=0.1)


@over_grpc
def test_writes_are_split_and_responses_are_not_capped(index):
    index.create_index({"fields": {"text": {"Text": {"indexed": False}}}})
    text = "x" * 1_500_000
    index.add_documents([("big", {"text": text})] * 4)
    assert index.get_documents("big") == [{"text": text}] * 4
    with pytest.raises(DocumentError, match=r"`huge` takes 4\.3 MiB"):
        index.put_documents([("small", {"text": "x"}), ("huge", {"text": text * 3})])
    assert index.get_documents("small") == []
    with pytest.raises(EngineError, match="at most 4 MiB"):
        found(index, Token("text", text * 3))


@over_grpc
def test_a_field_added_by_another_client_is_not_guessed_again(index):
    index.create_index(SCHEMA)
    stale = index.schema
    assert index.refresh_schema() is stale
    with connect(index.location) as other:
        other.add_field("weight", {"Float": {}})
    index.put_document("a", {"weight": 2})
    assert index.schema.fields["weight"].kind == "Float"


class Stalling(Servicer):
    """Answers no search until the client gives up on it."""

    def __init__(self, directory):
        super().__init__(directory)
        self.searching, self.given_up = threading.Event(), threading.Event()

    def Search(self, request, context):
        context.add_callback(self.given_up.set)
        self.searching.set()
        self.given_up.wait(60)


@contextmanager
def served(directory, servicer, **options):
    with (
        LoopbackServer(directory, servicer) as server,
        connect(server.endpoint, **options) as index,
    ):
        yield server.servicer, index


def test_a_search_has_a_deadline(tmp_path):
    with served(tmp_path, Stalling) as (_, index):
        index.create_index(SCHEMA)
        index.refresh_schema()
        index.engine.backend._channel.timeout = 0.1
        with pytest.raises(UnavailableError, match=r"within 0\.1 seconds"):
            found(index)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_cancels_a_call(tmp_path):
    def interrupt():
        if servicer.searching.wait(60):
            time.sleep(0.3)  # gRPC cancels only once it has gone from sending to waiting.
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    with served(tmp_path, Stalling, timeout=100) as (servicer, index):
        index.create_index(SCHEMA)
        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            found(index)
        signal.signal(signal.SIGINT, previous)
        assert servicer.given_up.wait(30)
        assert index.get_stats().document_count == 0


def test_only_what_is_safe_to_repeat_is_retried(tmp_path):
    class Flaky(Servicer):
        calls = 0

        def PutDocuments(self, request, context):
            self.calls += 1
            if self.calls % 2:
                context.abort(grpc.StatusCode.UNAVAILABLE, "connection reset")
            return super().PutDocuments(request, context)

        AddDocuments = PutDocuments

    with served(tmp_path, Flaky) as (servicer, index):
        index.create_index(SCHEMA)
        index.put_document("a", {})
        index.commit()
        with pytest.raises(UnavailableError, match="may be partly done"):
            index.add_document("a", {})
        assert servicer.calls == 3


@pytest.mark.parametrize("newer", [("Analyzer",), ("Analyzer", "Embedder")])
def test_newer_servers_get_their_own_encoding(tmp_path, newer):
    class Newer(Servicer):
        def CreateIndex(self, request, context):
            schema = request.schema
            parts = {"Analyzer": schema.analyzers["a"].tokenizer, "Embedder": schema.embedders["e"]}
            for kind, part in parts.items():
                if bool(part.type) == (kind in newer):
                    wrong = f"{kind} 'x' sets `type` or `params`" if part.type else "Unknown type"
                    context.abort(grpc.StatusCode.INVALID_ARGUMENT, wrong)
            return super().CreateIndex(request, context)

    analyzers = {"a": {"tokenizer": {"type": "ngram", "min_gram": 2, "max_gram": 3}}}
    embedders = {"e": {"type": "precomputed"}}
    with served(tmp_path, Newer) as (_, index):
        index.create_index({"fields": {}, "analyzers": analyzers, "embedders": embedders})
        assert (index.schema.analyzers, index.schema.embedders) == (analyzers, embedders)


def test_https_checks_the_certificate(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    try:
        subprocess.run(["openssl", *request.split(), *names], check=True, capture_output=True)
    except FileNotFoundError:
        pytest.skip("needs openssl to make a certificate")
    credentials = grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])
    with LoopbackServer(tmp_path / "index", credentials=credentials) as server:
        with pytest.raises(UnavailableError, match="certificate is not trusted"):
            connect(server.endpoint)
        # gRPC reads its trusted roots once, so another process has to do the trusting.
        script = "import sys, laurus_dsl.index.opening as o; print(o.connect(sys.argv[1]).exists)"
        output = subprocess.check_output(
            [sys.executable, "-c", script, server.endpoint],
            env={**os.environ, "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH": str(certificate)},
        )
    assert output.strip() == b"False"


def test_building_a_request_does_not_import_grpc():
    script = "import sys, laurus_dsl.engines.laurus.server.request; sys.exit('grpc' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.fixture
def running(tmp_path):
    with LaurusServer(tmp_path) as server, connect(server.endpoint) as index:
        index.create_index(SCHEMA)
        index.put_documents(edition("old", 200))
        index.commit()
        yield server, index


def test_the_connection_outlives_a_restart(running):
    server, index = running
    server.restart()
    index.add_document("more", {})
    index.delete_documents("more")
    index.commit()
    server.restart()
    assert_whole(index, "old", 200)


def test_a_kill_in_mid_search(running):
    server, index = running
    slow = Bool(should=[Spelled("title", f"word{n}~2") for n in range(20_000)])
    with ThreadPoolExecutor(1) as pool:
        search = pool.submit(lambda: [found(index, slow) for _ in range(1000)])
        time.sleep(0.1)
        server.kill()
        with pytest.raises(UnavailableError, match=f"^Cannot reach {server.endpoint}: "):
            search.result()
    server.start()
    assert_whole(index, "old", 200)


def _killed_during(server, write, documents):
    log = Path(server.directory, "store", "engine.wal")
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write, documents)
        while log.stat().st_size < 10_000 and not writing.done():
            time.sleep(0.001)
        server.kill()
        writing.result()


def test_a_kill_while_adding(running):
    server, index = running
    with pytest.raises(UnavailableError, match="lost during a write"):
        _killed_during(server, index.add_documents, [("new", {"year": -1})] * 20_000)
    server.start()
    index.delete_documents("new")
    index.commit()
    assert_whole(index, "old", 200)


def test_a_kill_while_replacing_is_mended_by_doing_as_told(running):
    server, index = running
    with pytest.raises(UnavailableError, match="Put these documents again"):
        _killed_during(server, index.put_documents, edition("new", 200) * 100)
    server.start()
    index.put_documents(edition("new", 200))
    index.commit()
    assert_whole(index, "new", 200)


def test_a_commit_does_not_vouch_for_writes_from_before_a_crash(running):
    server, index = running
    index.put_document("new", {})
    server.kill()
    server.start()
    with pytest.raises(EngineError, match="write those documents again"):
        index.commit()
    index.put_document("new", {})
    index.commit()
    assert index.get_documents("new") == [{}]
