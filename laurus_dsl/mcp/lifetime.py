"""Running a server, and stopping it without losing a write."""

import asyncio
import os
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NoReturn

import anyio

from laurus_dsl.display.problems import print_error
from laurus_dsl.errors import LaurusError

_STOP_SIGNALS = {"SIGINT", "SIGTERM", "SIGHUP"}


def run_until_stopped(serve: Callable[[], Awaitable[None]], close: Callable[[], None]) -> None:
    """Run `serve` until it ends or a signal comes. Either way, `close` is called."""
    anyio.run(_run, serve, close, backend_options={"use_uvloop": sys.platform != "win32"})


async def _run(serve: Callable[[], Awaitable[None]], close: Callable[[], None]) -> None:
    loop = asyncio.get_running_loop()
    with suppress(NotImplementedError):  # On Windows, Ctrl-C reaches the `finally` instead.
        for number in signal.Signals:
            if number.name in _STOP_SIGNALS:
                loop.add_signal_handler(number, _stop, number, close)
    try:
        await serve()
    finally:
        close()  # This holds up the event loop, so no signal can cut it short.


def _stop(number: int, close: Callable[[], None]) -> NoReturn:
    try:
        close()
    except LaurusError as error:
        print_error(error)
    # An ordinary exit would wait for threads that may be in a download or a read from a terminal.
    os._exit(128 + number)
