"""The unfinished scans of one connection, which keep its reader's lock between their pages."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from laurus_dsl.engines.laurus.directory.access import Access
from laurus_dsl.engines.laurus.directory.cursor import Cursor
from laurus_dsl.errors import LaurusError
from laurus_dsl.execute.rows import Row

_WATCH_SECONDS = 0.25


class Scans:
    """A scan's consumer may pause for good, so when a writer waits, the rest is read ahead."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self._open: set[Cursor] = set()
        self._is_watched = False

    def run(self, fetch: Callable[[int, int], Sequence[Row]], page_size: int) -> Iterator[Row]:
        access = self._access
        cursor = Cursor(fetch, page_size, access.turn, self._end)
        rows = iter(cursor)
        try:
            with access.reading(), access.turn:
                self._open.add(cursor)
                access.extend_read(cursor)
                first = next(rows, None)
                if self._open and not self._is_watched:
                    threading.Thread(target=self._watch, daemon=True).start()
                    self._is_watched = True
            if first is not None:
                yield first
                yield from rows
        finally:
            self._end(cursor)

    def finish(self) -> None:
        """With the connection's turn: fetch what is left, because the index is about to change."""
        for cursor in self._open.copy():
            cursor.read_ahead()

    def _end(self, cursor: Cursor) -> None:
        self._open.discard(cursor)
        self._access.end_read(cursor)

    def _watch(self) -> None:
        access, was_awaited = self._access, False
        while True:
            time.sleep(_WATCH_SECONDS)
            is_awaited = access.lock.is_awaited()
            with access.turn:
                if access.closed or not self._open:
                    self._is_watched = False
                    return
                if was_awaited and is_awaited and not access.lock.exclusive:
                    with suppress(LaurusError):  # The scan's own next page will meet it too.
                        self.finish()
            was_awaited = is_awaited
