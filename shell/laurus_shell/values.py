"""Real values of keyword fields, fetched in the background so that no keystroke waits."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from laurus_dsl.errors import LaurusError
from laurus_shell.session import Session

if TYPE_CHECKING:
    from laurus_dsl.index.index import Index

_KEPT_VALUES = 1000
_SAMPLE = 10_000
_SAMPLE_BYTES = 32 << 20
_LONGEST_PREFIX = 40
_LONGEST_VALUE = 200
type _Key = tuple[str, str]


class KeywordValues:
    """A `ValueSource` that answers from what it has, and calls `on_arrival` when it has more."""

    def __init__(self, session: Session, on_arrival: Callable[[], None]) -> None:
        self._session, self._on_arrival = session, on_arrival
        #: By field and prefix: values with their counts, and whether they are all there are.
        self._known: dict[_Key, tuple[Sequence[tuple[str, int]], bool]] = {}
        #: The next (field, prefix) to fetch. A later keystroke replaces it.
        self._wanted: deque[_Key] = deque(maxlen=1)
        self._schema_is_stale = False
        self._wake = threading.Event()
        self._working = threading.Lock()
        threading.Thread(target=self._serve, name="keyword-values", daemon=True).start()

    def __call__(self, field: str, prefix: str) -> Sequence[tuple[str, int]]:
        prefix, known = prefix[:_LONGEST_PREFIX], self._known
        keys = ((field, prefix[:size]) for size in range(len(prefix), -1, -1))
        nearest = next(filter(known.__contains__, keys), None)
        values, whole = known[nearest] if nearest else ((), False)
        if not whole and nearest != (field, prefix):
            self._wanted.append((field, prefix if nearest else ""))
            self._wake.set()
        return values

    def refresh(self) -> None:
        """Forget the values and look at the schema again: any client may have changed them."""
        self._known = {}
        self._schema_is_stale = True
        self._wake.set()

    def release(self) -> None:
        """Leave the index alone, so that it can be closed."""
        self._wanted.clear()
        self._schema_is_stale = False
        if self._working.acquire(timeout=1):
            self._working.release()

    def _serve(self) -> None:
        while self._wake.wait():
            self._wake.clear()
            session, known = self._session, self._known
            with self._working, suppress(LaurusError, IndexError):
                if (index := session.index) is None:
                    continue
                if self._schema_is_stale:
                    self._schema_is_stale = False
                    schema = index.refresh_schema()
                    if session.index is index:
                        session.schema = schema
                key = self._wanted.pop()
                if key not in known:
                    known[key] = _fetch(index, *key)
                    self._on_arrival()


def _fetch(index: Index, field: str, prefix: str) -> tuple[list[tuple[str, int]], bool]:
    """The commonest values in a sample of the documents. Counts are 0 unless they are exact."""
    spellings = dict.fromkeys((prefix, prefix.lower(), prefix.upper(), prefix.title()))
    escaped = ("".join(c if c.isalnum() else f"\\{c}" for c in each) for each in spellings)
    query = " ".join(f"{field}:{each}*" for each in escaped) if prefix else "*"
    results = index.search(query, limit=20)
    if results.more:
        # The engine sends whole documents, so large ones get a smaller sample.
        size = len(msgspec.json.encode(results.hits)) // 20 + 1
        limit = max(20, min(_SAMPLE, _SAMPLE_BYTES // size))
        results = index.search(query, limit=limit, fields=[field])
    found = (hit.id if field == "_id" else hit.fields.get(field) for hit in results.hits)
    counts = Counter(v for v in found if isinstance(v, str) and 0 < len(v) <= _LONGEST_VALUE)
    exact = results.complete and not results.more
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:_KEPT_VALUES]
    return [(value, count * exact) for value, count in ranked], exact and len(ranked) == len(counts)
