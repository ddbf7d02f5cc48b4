"""Reading every match from the embedded engine, as of one moment and a page at a time."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import batched

from laurus_dsl import deadline
from laurus_dsl.engines.laurus.backend import ALL
from laurus_dsl.execute.rows import (
    Row,
    key_of,
)


class Cursor:
    """Pages by offset for as long as that is sound, and then fetches all the rest at once.

    It is unsound after a commit, and once merged segments make pages overlap (`shuffled-pages`).
    The engine's first n hits are always the same n, so a page that repeats nothing has skipped
    nothing. `turn` keeps our commits away while a page is fetched. `on_fetched` is called once the
    index is no longer needed.
    """

    def __init__(
        self,
        fetch: Callable[[int, int], Sequence[Row]],
        page_size: int,
        turn: AbstractContextManager[object],
        on_fetched: Callable[[Cursor], object],
    ) -> None:
        self._fetch = fetch
        self._page_size = page_size
        self._turn = turn
        self._on_fetched = on_fetched
        self._seen: Counter[int] = Counter()
        self._rest: Sequence[Row] | None = None

    def __iter__(self) -> Iterator[Row]:
        while page := self._next_page():
            yield from page
        for page in batched(self._rest or (), self._page_size, strict=False):
            deadline.check()
            yield from page

    def read_ahead(self) -> None:
        """Fetch the rest now, because the index is about to change."""
        if self._rest is None:
            rest = []
            for row in self._fetch(ALL, 0):
                if self._seen.get(key := hash(key_of(row))):
                    self._seen[key] -= 1
                else:
                    rest.append(row)
            self._finish(rest)

    def _finish(self, rest: Sequence[Row]) -> None:
        self._rest = rest
        self._on_fetched(self)

    def _next_page(self) -> Sequence[Row]:
        with self._turn:
            if self._rest is not None:
                return ()
            offset = self._seen.total()
            # The engine ranks all the hits before a page again, so pages must grow with the offset.
            size = max(self._page_size, offset // 8)
            page = self._fetch(size, offset)
            if len(page) < size and not offset:
                self._finish(())
                return page
            keys = [hash(key_of(row)) for row in page]
            if not self._seen.keys().isdisjoint(keys):
                self.read_ahead()
                return ()
            self._seen.update(keys)
            if len(page) < size:
                self._finish(())
            return page
