"""Messages as lines of JSON, read and written in the event loop.

The SDK's own transport hands each read, write and flush to a thread, which takes longer than most
searches. With it, the last calls of a client that closes its end would also be cancelled.
"""

import asyncio
import os
import stat
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import IO

import anyio
from anyio.abc import ObjectStream
from mcp import types
from mcp.server import Server
from mcp.shared.message import SessionMessage

from laurus_dsl.mcp.malformed import LARGEST_MESSAGE, refusal, too_large
from laurus_dsl.nesting import parse_json

#: Gives a line or, of a long one, the next piece.
type _Read = Callable[[], Awaitable[bytes]]
type _Write = Callable[[bytes], Awaitable[None]]
_PIECE = 2**20
_END_KEPT = 1_000


async def serve(server: Server, *, wire: IO[bytes]) -> None:
    """Answer requests until standard input ends."""
    transport = Transport(await _reader(sys.stdin.buffer), _writer(wire))
    await server.run(transport, transport, server.create_initialization_options())


class Transport(ObjectStream[SessionMessage]):
    """The end of input is held back until every request has its answer."""

    def __init__(self, read: _Read, write: _Write) -> None:
        self._read, self._write = read, write
        self._unanswered: set[str] = set()
        self._answered = asyncio.Event()

    async def receive(self) -> SessionMessage:
        with suppress(ConnectionError):
            while line := await self._read_line():
                try:
                    message = _parse(line)
                except ValueError:
                    if reply := refusal(line):
                        await self._write_line(reply)
                    continue
                match message:
                    case types.JSONRPCRequest(id=id):
                        self._unanswered.add(str(id))
                    case types.JSONRPCNotification(method="notifications/cancelled", params=params):
                        self._mark_answered(params and params.get("requestId"))
                return SessionMessage(message)
        while self._unanswered:
            self._answered.clear()
            await self._answered.wait()
        raise anyio.EndOfStream

    async def send(self, item: SessionMessage) -> None:
        line = item.message.model_dump_json(by_alias=True, exclude_unset=True)
        await self._write_line(line.encode())
        self._mark_answered(getattr(item.message, "id", None))

    async def send_eof(self) -> None:
        """The streams close with the process."""

    aclose = send_eof

    def _mark_answered(self, id: object) -> None:
        self._unanswered.discard(str(id))
        self._answered.set()

    async def _read_line(self) -> bytes:
        """A line that is too long is refused without being held whole, and counts as blank."""
        pieces, size, tail = [], 0, b""
        while not tail.endswith(b"\n") and (piece := await self._read()):
            size += len(piece)
            tail = (tail + piece[-_END_KEPT:])[-_END_KEPT:]
            if size <= LARGEST_MESSAGE:
                pieces.append(piece)
        if size <= LARGEST_MESSAGE:
            return b"".join(pieces)
        await self._write_line(too_large(pieces[0][:_END_KEPT], tail))
        return b"\n"

    async def _write_line(self, line: bytes) -> None:
        with suppress(ConnectionError):  # The client has gone, so the input is about to end.
            await self._write(line + b"\n")


def _parse(line: bytes) -> types.JSONRPCMessage:
    message = types.jsonrpc_message_adapter.validate_json(line, by_name=False)
    if isinstance(message, types.JSONRPCNotification) and "id" in parse_json(line):
        raise ValueError("The SDK takes a request with an unfit id for a notification.")
    return message


async def _reader(file: IO[bytes]) -> _Read:
    if not _is_pipe(file):
        return partial(anyio.to_thread.run_sync, file.readline, _PIECE)
    stream = asyncio.StreamReader(limit=_PIECE)
    protocol = asyncio.StreamReaderProtocol(stream)
    await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, file)

    async def read() -> bytes:
        try:
            return await stream.readuntil()
        except asyncio.LimitOverrunError as error:
            return await stream.readexactly(error.consumed)
        except asyncio.IncompleteReadError as error:
            return error.partial

    return read


def _writer(file: IO[bytes]) -> _Write:
    """While a client is not reading its pipe, the event loop goes on."""
    descriptor, turn = file.fileno(), asyncio.Lock()
    if _is_pipe(file):
        os.set_blocking(descriptor, False)

    async def write(data: bytes) -> None:
        rest = memoryview(data)
        async with turn:
            while rest:
                try:
                    rest = rest[os.write(descriptor, rest) :]
                except BlockingIOError:
                    await anyio.wait_writable(descriptor)

    return write


def _is_pipe(file: IO[bytes]) -> bool:
    mode = os.fstat(file.fileno()).st_mode
    return os.name == "posix" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))
