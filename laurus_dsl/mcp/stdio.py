"""Serving on standard input and output, and stopping without losing a write."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import IO, NoReturn

import anyio
from mcp.server import Server

from laurus_dsl.display.problems import print_error
from laurus_dsl.errors import LaurusError
from laurus_dsl.mcp.transport import Transport, line_reader, writer

_STOP_SIGNALS = {"SIGINT", "SIGTERM", "SIGHUP"}


def claim_standard_output() -> IO[bytes]:
    """Keep standard output for the protocol. Whatever else is printed goes to standard error."""
    wire = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)
    return wire


def serve(server: Server, wire: IO[bytes], close: Callable[[], None]) -> None:
    """Answer requests until the input ends or a signal comes. Either way, `close` is called."""
    anyio.run(_serve, server, wire, close, backend_options={"use_uvloop": sys.platform != "win32"})


async def _serve(server: Server, wire: IO[bytes], close: Callable[[], None]) -> None:
    loop = asyncio.get_running_loop()
    with suppress(NotImplementedError):  # On Windows, Ctrl-C reaches the `finally` instead.
        for number in signal.Signals:
            if number.name in _STOP_SIGNALS:
                loop.add_signal_handler(number, _stop, number, close)
    try:
        transport = Transport(await line_reader(sys.stdin.buffer), writer(wire))
        await server.run(transport, transport, server.create_initialization_options())
    finally:
        close()  # This holds up the event loop, so no signal can cut it short.


def _stop(number: int, close: Callable[[], None]) -> NoReturn:
    try:
        close()
    except LaurusError as error:
        print_error(error)
    # An ordinary exit would wait for threads that may be in a download or a read from a terminal.
    os._exit(128 + number)
