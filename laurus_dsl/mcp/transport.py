"""Messages as lines of JSON, read and written in the event loop.

The SDK's own transport hands each read, write and flush to a thread, which takes longer than most
searches. With it, the last calls of a client that closes its end would also be cancelled.
"""

import asyncio
import json
import os
import re
import stat
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import IO

import anyio
from anyio.abc import ObjectStream
from mcp import types
from mcp.shared.message import SessionMessage

from laurus_dsl.nesting import NestingError, parse_json

type _ReadLine = Callable[[], Awaitable[bytes]]
type _Write = Callable[[bytes], Awaitable[None]]
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^][{}"]+|.', re.DOTALL)


class Transport(ObjectStream[SessionMessage]):
    """The end of input is held back until every request has its answer."""

    def __init__(self, read_line: _ReadLine, write: _Write) -> None:
        self._read_line, self._write = read_line, write
        self._unanswered: set[str] = set()
        self._answered = asyncio.Event()

    async def receive(self) -> SessionMessage:
        with suppress(ConnectionError):
            while line := await self._read_line():
                try:
                    message = types.jsonrpc_message_adapter.validate_json(line, by_name=False)
                except ValueError:
                    await self._refuse(line)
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
        with suppress(ConnectionError):  # The client has gone, so the input is about to end.
            await self._write(line.encode() + b"\n")
        self._mark_answered(getattr(item.message, "id", None))

    async def send_eof(self) -> None:
        """The streams close with the process."""

    aclose = send_eof

    def _mark_answered(self, id: object) -> None:
        self._unanswered.discard(str(id))
        self._answered.set()

    async def _refuse(self, line: bytes) -> None:
        """Answer a malformed request, so that its sender does not wait for ever."""
        text = line.decode(errors="replace")
        reason = "it must be JSON-RPC 2.0, in valid Unicode"
        try:
            # This parser takes what the SDK's refuses, such as half of a surrogate pair.
            request = parse_json(text, json.loads)
        except NestingError as error:
            reason, request = str(error), _envelope(text)
        except ValueError:
            return
        match request:
            case {"id": str() | int() | None as id, "method": _}:
                data = types.ErrorData(
                    code=types.INVALID_REQUEST, message=f"Invalid request: {reason}."
                )
                await self.send(
                    SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=id, error=data))
                )


def _envelope(text: str) -> object:
    """The top level of a message too deep to parse: `{"id": 1, "params": {}}`.

    If even that cannot be read, it counts as a request whose id is unknown.
    """
    depth, kept = 0, []
    for token in _JSON_TOKEN.finditer(text):
        depth -= token[0] in "]}"
        if depth <= 1:
            kept.append(token[0])
        depth += token[0] in "[{"
    with suppress(ValueError):
        if isinstance(message := parse_json("".join(kept), json.loads), dict):
            return message
    return {"id": None, "method": None}


async def line_reader(file: IO[bytes]) -> _ReadLine:
    if not _is_pipe(file):
        return anyio.wrap_file(file).readline
    lines = asyncio.StreamReader(limit=sys.maxsize)
    protocol = asyncio.StreamReaderProtocol(lines)
    await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, file)
    return lines.readline


def writer(file: IO[bytes]) -> _Write:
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
