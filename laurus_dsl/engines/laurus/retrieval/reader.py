"""The requests of one run, and whether they all saw the same documents."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from msgspec import Struct

from laurus_dsl.engines.laurus.backend import ALL, Backend
from laurus_dsl.engines.laurus.lowering.search import Search
from laurus_dsl.engines.laurus.lowering.spelling import sent_request
from laurus_dsl.engines.laurus.retrieval.frequencies import (
    Leaf,
    Shares,
    find_share,
    find_shares_together,
    indexed_as,
)
from laurus_dsl.engines.laurus.stored_schema import StoredSchema
from laurus_dsl.execute.rows import (
    Row,
    key_of,
)
from laurus_dsl.plan.steps import (
    SentRequest,
)
from laurus_dsl.plan.tree import (
    NOTHING,
    Node,
)

if TYPE_CHECKING:
    from laurus_dsl.engines.laurus.cache.keeper import ColumnCache


class _Tally(Struct):
    """Stands for the ids that a scan has given so far."""

    rows: int = 0
    digest: int = 0

    def add(self, row: Row) -> Row:
        self.rows += 1
        self.digest += hash(row.id)
        return row


class Reader:
    log: list[SentRequest] | None = None

    _known_shares: dict[tuple[str, str], float] | None = None
    #: Kept only for a server.
    _last_hits: Sequence[Row] = ()

    def __init__(
        self, backend: Backend, schema: StoredSchema, cache: ColumnCache | None, shares: Shares
    ) -> None:
        self._shares = shares
        self.backend = backend
        self.schema = schema
        self.cache = cache
        #: As of the start, so that one run's own requests do not add up to building the cache.
        self.missed = cache.missed if cache else 0.0
        self._generation = backend.generation
        #: The requests that the answer rests on, with their hits, where writes cannot be seen.
        self.reads: list[tuple[Search, Sequence[Row] | _Tally]] = []

    def probe(self, search: Search) -> Sequence[Row]:
        """Hits that only steer the run, or else are its whole answer."""
        rows = self.backend.search(search, self.schema)
        if self.log is not None:
            self.log.append(sent_request(search, self.schema, len(rows)))
        return rows

    def fetch(self, search: Search) -> Sequence[Row]:
        rows = self.probe(search)
        if self._generation is None:
            self.reads.append((search, rows))
            self._last_hits = rows or self._last_hits
        return rows

    def scan(self, node: Node) -> Iterator[Row]:
        search, rows = Search(node, ALL), self.backend.scan(node, self.schema)
        if self.log is not None:
            self.log.append(sent_request(search, self.schema, None))
        if self._generation is None:
            self.reads.append((search, tally := _Tally()))
            return map(tally.add, rows)
        return rows

    def shares_holding(self, leaves: Sequence[Leaf]) -> list[float]:
        if (known := self._known_shares) is None:
            state: object = self._generation
            if state is None:
                some_id = self._last_hits[0].id if self._last_hits else ""
                state = self._shares.server_state(self.backend, some_id, self._find_share)
            known = self._known_shares = self._shares.as_of(state)
        keys = list(map(indexed_as, leaves))
        new = {key: leaf for key, leaf in zip(keys, leaves, strict=True) if key not in known}
        if len(new) > 1 and self._last_hits:  # A server spends milliseconds on any request.
            known |= find_shares_together(new.values(), self._last_hits, self.schema, self.probe)
        for key, leaf in new.items():
            if key not in known:
                known[key] = self._find_share(leaf)
        return [known[key] for key in keys]

    def _find_share(self, leaf: Leaf) -> float:
        return find_share(leaf, self.schema, self.probe)

    def forget(self, rows: Sequence[Row]) -> None:
        """The answer no longer rests on these hits."""
        self.reads = [read for read in self.reads if read[1] is not rows]

    def saw_one_state(self) -> bool:
        """Where other clients can write, the requests before the last are sent again.

        If they get the same hits, those also held when the last was answered.
        """
        if self._generation is not None:
            return self._generation == self.backend.generation
        return all(self._is_repeatable(*read) for read in self.reads[:-1])

    def _is_repeatable(self, search: Search, found: Sequence[Row] | _Tally) -> bool:
        if not isinstance(found, _Tally):
            again = self.backend.search(search, self.schema)
            return Counter(map(key_of, found)) == Counter(map(key_of, again))
        tally = _Tally()
        for row in islice(self.backend.scan(search.query or NOTHING, self.schema), found.rows):
            tally.add(row)
        return tally == found
