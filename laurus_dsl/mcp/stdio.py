"""Serving on standard input and output, and stopping without losing a write."""

import asyncio
import os
import signal
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, NoReturn, Self

import anyio
from anyio import AsyncFile
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCNotification, JSONRPCRequest

from laurus_dsl.display.problems import print_error
from laurus_dsl.errors import LaurusError

_STOP_SIGNALS = {"SIGINT", "SIGTERM", "SIGHUP"}


def claim_standard_output() -> IO[str]:
    """Keep standard output for the protocol. Whatever else is printed goes to standard error."""
    wire = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    os.dup2(2, 1)
    return wire


def serve(server: Server, wire: IO[str], close: Callable[[], None]) -> None:
    """Answer requests until the input ends or a signal comes. Either way, `close` is called."""
    anyio.run(_serve, server, wire, close)


async def _serve(server: Server, wire: IO[str], close: Callable[[], None]) -> None:
    loop = asyncio.get_running_loop()
    with suppress(NotImplementedError):  # On Windows, Ctrl-C reaches the `finally` instead.
        for number in signal.Signals:
            if number.name in _STOP_SIGNALS:
                loop.add_signal_handler(number, _stop, number, close)
    try:
        stdin = await _PipeReader(sys.stdin).opened() if _is_pipe(sys.stdin) else None
        stdout = _PipeWriter(wire) if _is_pipe(wire) else anyio.wrap_file(wire)
        async with stdio_server(stdin, stdout) as (incoming, outgoing):
            requests = _Requests(incoming)
            replies = _Replies(outgoing, requests)
            await server.run(requests, replies, server.create_initialization_options())
    finally:
        close()  # This holds up the event loop, so no signal can cut it short.


def _stop(number: int, close: Callable[[], None]) -> NoReturn:
    try:
        close()
    except LaurusError as error:
        print_error(error)
    # An ordinary exit would wait for threads that may be in a download or a read from a terminal.
    os._exit(128 + number)


def _is_pipe(file: IO[str]) -> bool:
    mode = os.fstat(file.fileno()).st_mode
    return os.name == "posix" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))


class _PipeReader(AsyncFile[str]):
    """Reads in the event loop. The SDK's own files use a thread, which outlasts most searches."""

    async def opened(self) -> Self:
        self._lines = asyncio.StreamReader(limit=sys.maxsize)
        protocol = asyncio.StreamReaderProtocol(self._lines)
        await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, self.wrapped)
        return self

    async def readline(self) -> str:
        with suppress(ConnectionError):
            return (await self._lines.readline()).decode(errors="replace")
        return ""


class _PipeWriter(AsyncFile[str]):
    """Writes in the event loop, which goes on while the client is not reading."""

    def __init__(self, file: IO[str]) -> None:
        super().__init__(file)
        self._descriptor = file.fileno()
        os.set_blocking(self._descriptor, False)

    async def write(self, text: Any) -> int:
        rest = memoryview(text.encode())
        with suppress(ConnectionError):  # The client has gone, so the input is about to end.
            while rest:
                try:
                    rest = rest[os.write(self._descriptor, rest) :]
                except BlockingIOError:
                    await anyio.wait_writable(self._descriptor)
        return len(text)

    async def flush(self) -> None:
        """Nothing is buffered."""


class _Requests(ObjectReceiveStream[SessionMessage | Exception]):
    """The incoming messages, whose end is held back until every request has its answer.

    Otherwise the SDK would cancel the last calls of a client that sends them and closes its end.
    """

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self._unanswered: set[str] = set()
        self._settled = asyncio.Event()

    async def receive(self) -> SessionMessage | Exception:
        try:
            item: SessionMessage | Exception = await self._stream.receive()
        except anyio.EndOfStream:
            while self._unanswered:
                self._settled.clear()
                await self._settled.wait()
            raise
        match getattr(item, "message", None):
            case JSONRPCRequest(id=id):
                self._unanswered.add(str(id))
            case JSONRPCNotification(method="notifications/cancelled", params={"requestId": id}):
                self.settle(id)
        return item

    def settle(self, id: object) -> None:
        self._unanswered.discard(str(id))
        self._settled.set()

    async def aclose(self) -> None:
        await self._stream.aclose()


class _Replies(ObjectSendStream[SessionMessage]):
    def __init__(self, stream: Any, requests: _Requests) -> None:
        self._stream, self._requests = stream, requests

    async def send(self, item: SessionMessage) -> None:
        await self._stream.send(item)
        self._requests.settle(getattr(item.message, "id", None))

    async def aclose(self) -> None:
        await self._stream.aclose()
