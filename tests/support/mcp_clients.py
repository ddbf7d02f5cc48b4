"""Two blocking MCP clients: the SDK's own, and bare JSON-RPC on a program's pipes."""

import json
import os
import subprocess
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from .programs import DSL

OURS = [DSL, "mcp"]


class SdkClient:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def call(self, tool, /, **arguments):
        return self.start(tool, **arguments).result(60)

    def start(self, tool, /, **arguments):
        """Send a call, and return the future of its result."""
        return self.portal.start_task_soon(self.client.call_tool, tool, arguments)

    def text(self, tool, /, **arguments):
        result = self.call(tool, **arguments)
        assert not result.is_error, result.content[0].text
        return result.content[0].text

    def json(self, tool, /, **arguments):
        return json.loads(self.text(tool, **arguments))

    def error(self, tool, /, **arguments):
        result = self.call(tool, **arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text

    def ids(self, query, **arguments):
        return [hit["id"] for hit in self.json("search", query=query, **arguments)["results"]]

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def resource(self, uri):
        return self.portal.call(self.client.read_resource, uri).contents[0].text


@contextmanager
def sdk_client(server, **options):
    """`server` is a command line to start, a URL, a transport, or a server in this process."""
    if isinstance(server, list):
        program, *arguments = map(str, server)
        server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **options)) as client,
    ):
        yield SdkClient(portal, client)


@contextmanager
def in_process(index, **options):
    """The SDK's client on our server, without the time that a new process takes to start."""
    from laurus_dsl.mcp.server import build_server
    from laurus_dsl.mcp.session import Session

    session = Session(index, {})
    try:
        with sdk_client(build_server(session, **options)) as client:
            yield client
    finally:
        session.close()


@contextmanager
def http_server(command, token=""):
    """The URL and the process of a server on a free port of the loopback interface."""
    environment = {**os.environ, "LAURUS_MCP_TOKEN": token}
    with subprocess.Popen(
        [*command, "--http", "0"], stderr=subprocess.PIPE, text=True, env=environment
    ) as process:
        try:
            yield process.stderr.readline().split()[-1], process
        finally:
            process.kill()


def request_line(id, method, params):
    message = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
    return json.dumps(message).encode() + b"\n"


def call_line(id, tool, /, **arguments):
    return request_line(id, "tools/call", {"name": tool, "arguments": arguments})


_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "bare", "version": "1"},
}
HANDSHAKE = request_line("hello", "initialize", _HELLO) + (
    b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n'
)


class BareClient:
    def __init__(self, process):
        self.process = process
        self._calls = 0
        self.send(HANDSHAKE)
        self.receive()

    def send(self, lines):
        self.process.stdin.write(lines)
        self.process.stdin.flush()

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def call(self, tool, /, **arguments):
        self._calls += 1
        self.send(call_line(self._calls, tool, **arguments))
        return self.receive()["result"]


@contextmanager
def bare_client(command, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, **options) as process:
        try:
            yield BareClient(process)
            process.stdin.close()
            process.wait(60)
        finally:
            process.kill()
