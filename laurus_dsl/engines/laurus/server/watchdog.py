"""A time limit on each answer of a stream, which as a whole goes at its reader's pace."""

import threading
import time
from collections.abc import Callable, Iterator
from itertools import islice
from math import inf
from typing import Any

from laurus_dsl import deadline

_WATCH_SECONDS = 0.05
_BATCH = 64


class Watchdog:
    """Cancels a call when the server has kept us waiting for `seconds`, or the deadline ends."""

    def __init__(self, cancel: Callable[[], object], seconds: float) -> None:
        self._cancel, self.seconds = cancel, seconds
        self._due = inf
        self._finished = threading.Event()
        self.has_fired = False

    def over(self, replies: Iterator[Any]) -> Iterator[Any]:
        threading.Thread(target=self._watch, daemon=True).start()
        try:
            while True:
                deadline.check()
                seconds = deadline.remaining(self.seconds)
                with deadline.on_cancel(self._cancel):
                    self._due = time.monotonic() + seconds
                    batch = list(islice(replies, _BATCH))
                    self._due = inf
                if not batch:
                    return
                yield from batch
        finally:
            self._finished.set()
            self._cancel()

    def _watch(self) -> None:
        while not self._finished.wait(_WATCH_SECONDS):
            if time.monotonic() > self._due:
                self.has_fired = True
                self._cancel()
                return
