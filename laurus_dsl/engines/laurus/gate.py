"""Keeping apart the calls that would deadlock the engine (`searcher-deadlock`).

A search holds the engine's searcher lock while it waits for a thread pool, whose threads queue on
that lock as soon as anything asks for it exclusively. A write does, and so does the next read,
which rebuilds the searcher. So those run alone, and all other reads side by side.
"""

import threading
import time
from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager

from laurus_dsl.engines.laurus.lowering.search import Search

#: The engine's two searchers, as bits.
LEXICAL, VECTOR = 1, 2


def searchers_of(search: Search) -> int:
    lexical = search.query is not None or search.filter is not None
    return (LEXICAL if lexical else 0) | (VECTOR if search.vectors else 0)


class Gate:
    def __init__(self) -> None:
        self._door = threading.RLock()
        # Threads rather than a count, which an ill-timed Ctrl-C could leave wrong for good.
        self._readers: set[int] = set()
        self._built = 0
        self.writes = 0

    def read[Found: Sized](self, searchers: int, call: Callable[[], Found]) -> Found:
        thread = threading.get_ident()
        try:
            with self._door:
                if searchers & ~self._built:
                    self._await_readers()
                    found = call()
                    if found:  # Without hits, the engine may have skipped a searcher.
                        self._built |= searchers
                    return found
                self._readers.add(thread)
            return call()
        finally:
            self._readers.discard(thread)

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._door:
            self._await_readers()
            self._built = 0
            self.writes += 1
            yield

    def _await_readers(self) -> None:
        while self._readers - {threading.get_ident()}:
            time.sleep(0.0005)
