"""An empty index of each kind, and control of a real `laurus serve`."""

import os
import shutil
import signal
import socket
import subprocess
import time
import uuid
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

from laurus_dsl.index.opening import connect

#: The real engines. Adding one here and to `serving` gives it every test of meaning.
ENGINES = ("embedded", "server", "cluster")
#: `loopback` is our gRPC client in front of the embedded engine, for machines without the server.
KINDS = (*ENGINES, "loopback")


def laurus_binary() -> str | None:
    """Upstream's `laurus` program: LAURUS_BIN, or else the one on the PATH."""
    named = os.getenv("LAURUS_BIN")
    found = shutil.which(named or "laurus")
    if named and not found:
        raise FileNotFoundError(f"LAURUS_BIN is {named}, which is not a program.")
    return found


def require_laurus() -> str:
    """The `laurus` program. Skips the running test if there is none."""
    binary = laurus_binary()
    if binary is None:
        import pytest

        pytest.skip("needs the real laurus server: set LAURUS_BIN, or put `laurus` on the PATH")
    return binary


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class LaurusServer:
    """A real `laurus serve` on 127.0.0.1, which keeps its port across restarts."""

    def __init__(self, directory, workers=2):
        self.workers = workers
        self.directory = Path(directory)
        self.binary = require_laurus()
        self.port = free_port()
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()

    def start(self):
        address = ["--host", "127.0.0.1", "--port", str(self.port)]
        self.process = subprocess.Popen(
            [self.binary, "--index-dir", self.directory, "serve", *address],
            env={name: value for name, value in os.environ.items() if "LAURUS_" not in name}
            | {"TOKIO_WORKER_THREADS": str(self.workers)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        deadline = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 1):
                return self
            time.sleep(0.003)
        self.kill()
        raise RuntimeError(f"laurus serve did not start on port {self.port}")

    def stop(self):
        """Stop as an operator should: the server commits and unlocks its directory."""
        if self.process is not None:
            self.process.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(15)
            self.kill()

    def kill(self):
        """Stop as a crash does, then remove the stale lock as an operator would have to."""
        process, self.process = self.process, None
        if process is not None:
            process.kill()
            if process.wait() < 0:
                (self.directory / "store" / "engine.lock").unlink(missing_ok=True)

    def restart(self):
        self.stop()
        return self.start()


def require_cluster() -> str:
    """The address in LAURUS_TEST_CLUSTER. Skips the running test if there is none."""
    address = os.getenv("LAURUS_TEST_CLUSTER")
    if not address:
        import pytest

        pytest.skip("needs OpenSearch: export LAURUS_TEST_CLUSTER=$(.ci/opensearch start)")
    return address.rstrip("/")


def ask_cluster(method, path, body=None):
    """Call the cluster itself, behind the library's back."""
    import urllib3

    url = require_cluster().removeprefix("opensearch+") + path
    reply = urllib3.request(method, url, json=body, timeout=60, retries=False)
    assert reply.status < 300 or (method, reply.status) == ("DELETE", 404), reply.data
    return reply.json()


class _ClusterIndexes:
    """An index outlives its last user until another is needed, so that a test can reopen it."""

    def __init__(self):
        self.names, self.users = {}, Counter()

    @contextmanager
    def address(self, key):
        cluster = require_cluster()
        self.users[key] += 1
        self.delete_unused()
        name = self.names.setdefault(key, f"laurus-test-{uuid.uuid4().hex}")
        try:
            yield f"{cluster}/{name}?shards=4&replicas=0"
        finally:
            self.users[key] -= 1

    def delete_unused(self):
        for key in [key for key in self.names if not self.users[key]]:
            ask_cluster("DELETE", f"/{self.names.pop(key)}")


cluster_indexes = _ClusterIndexes()


def index_name(target):
    return target.partition("?")[0].rpartition("/")[2]


@contextmanager
def serving(kind, directory):
    """What to pass to `connect` to reach `directory` in one of the `KINDS` of way."""
    if kind == "embedded":
        yield str(directory)
        return
    if kind == "cluster":
        with cluster_indexes.address(str(directory)) as address:
            yield address
        return
    from .loopback import LoopbackServer

    with {"loopback": LoopbackServer, "server": LaurusServer}[kind](directory) as server:
        yield server.endpoint


@contextmanager
def fresh_index(kind, directory, **options):
    """A new connection to `directory`, which holds no index unless an earlier one made it."""
    with serving(kind, directory) as target, connect(target, **options) as index:
        yield index
