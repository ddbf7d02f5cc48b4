"""Exact hits from a server whose index has an empty segment (`ghosts`).

A merge or a reindexing leaves such a segment when all its documents had been deleted. Asked for
"everything but", it answers with the document numbers 0 to n - 1: deleted documents, second
copies of live ones, and `unknown_0`. A directory is repaired instead (`Segments.drop_empty`).

With `parallel`, a server lists each number once, adds up its scores over the segments, and keeps
ties in order of number. So the real hits are found by two requests:

    number     0      1      2      3   |   4      5        (n = 4; 2 and 5 are real hits)
    score      1      1      2      1   |   -      1
    below n:   the scores above that of number 0
    from n:    all that follows the first n hits
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain

from laurus_dsl.engines.laurus.backend import ALL
from laurus_dsl.engines.laurus.counting import Fetch, count_hits
from laurus_dsl.engines.laurus.lowering.spelling import spell, unquotable
from laurus_dsl.engines.laurus.lowering.tree import (
    Tokens,
)
from laurus_dsl.engines.laurus.server.proto.search_pb2 import SearchRequest
from laurus_dsl.errors import EngineError
from laurus_dsl.execute.rows import (
    Row,
)
from laurus_dsl.plan.tree import (
    EVERYTHING,
    NOTHING,
    Bool,
    Boosted,
    Node,
)

_WINDOW = 16


def matches_blank(node: Node) -> bool:
    """Whether `node` matches a document with no values, as every ghost is to its segment."""
    if type(node) is Boosted:
        return matches_blank(node.node)
    if type(node) is not Bool:
        return False
    if node.must or node.filter:
        positive = all(map(matches_blank, (*node.must, *node.filter)))
    else:
        positive = any(map(matches_blank, node.should)) or not node.should
    return positive and not any(map(matches_blank, node.must_not))


def in_number_order(request: SearchRequest) -> SearchRequest:
    """Sort by a field that no document has, which puts the ghost `unknown_0` first."""
    request.lexical_params.sort_by.field = "_number"
    return request


def is_ghost(row: Row) -> bool:
    """A number without a document, or one that is twice on a page, comes back as unknown."""
    return row.id.startswith("unknown_") and len(row.document) == 1


class GhostFilter:
    """Finds the real hits of queries that match a blank document, in order of number."""

    def __init__(self, send: Callable[[SearchRequest], Iterator[Row]], about: int) -> None:
        """`about` is roughly the number of documents."""
        self._send = send
        # The first guesses at n and at the number of empty segments are the last answers.
        self._about, self._copies = about, 1

    def rows(self, node: Node, limit: int = ALL) -> Iterator[Row]:
        low, high = self._halves(node)
        if limit == ALL:
            # Both are asked for before either is read, to be of one moment.
            return chain(low(ALL, 0), high(ALL, 0))
        rows = list(low(limit, 0))
        return chain(rows, high(limit - len(rows), 0) if len(rows) < limit else ())

    def count(self, node: Node) -> int:
        return sum(map(count_hits, self._halves(node)))

    def _halves(self, node: Node) -> tuple[Fetch, Fetch]:
        level = Bool(must=[EVERYTHING], filter=[node])  # Scores the same for every hit.
        ghost_score = self._ghost_score(level)
        ghosts = cache(self._count_ghosts)
        return (
            lambda limit, offset: self._fetch(level, limit, offset, ghost_score * 1.001),
            lambda limit, offset: self._fetch(Bool(filter=[node]), limit, offset + ghosts()),
        )

    def _ghost_score(self, level: Node) -> float:
        """The score of number 0, which each empty segment lists once."""

        def row_at(offset: int) -> Row | None:
            request = SearchRequest(query=spell(level, ()), limit=1, offset=offset)
            return next(
                (row for row in self._send(in_number_order(request)) if row.id == "unknown_0"), None
            )

        most, row = self._copies, row_at(self._copies - 1)
        if not row or row_at(most):
            while row_at(most):
                most *= 2
            most = bisect_left(range(most), True, key=lambda offset: not row_at(offset))
            self._copies, row = max(1, most), row_at(0)
        return most * row.score if row else 0.0

    def _fetch(self, node: Node, limit: int, offset: int, least: float = 0) -> Iterator[Row]:
        # `parallel` is ignored unless there is a second clause.
        request = SearchRequest(query=f'+{spell(node, ())} (_id:"")', limit=limit, offset=offset)
        request.lexical_params.parallel, request.lexical_params.min_score = True, least
        return self._send(request)

    def _count_ghosts(self) -> int:
        """Find n. Prohibiting a hit's id leaves it in its place only if it is among the first n."""
        low, high = 1, ALL
        place, stride = max(low, self._about - _WINDOW // 2), _WINDOW
        while low < high:
            before = low, high
            ids = [row.id for row in self._fetch(Bool(filter=[EVERYTHING]), _WINDOW, place)]
            named = {id: Tokens("_id", [id]) for id in ids if not unquotable(()).search(id)}
            others = Bool(filter=[Bool(must_not=[NOTHING, *named.values()])])
            left = [row.id for row in self._fetch(others, _WINDOW, place)]
            if len(ids) < _WINDOW:
                high = min(high, place + len(ids))
            for step, id in enumerate(ids):
                if id in named and left[step : step + 1] == [id]:
                    low = max(low, place + step + 1)
                elif id in named:
                    high = min(high, place + step)
            if (low, high) == before:
                raise EngineError(
                    "The server lists deleted documents that cannot be told from live ones. Stop "
                    "it, and open its directory once with laurus-dsl, which repairs the index."
                )
            stride *= 8
            middle = max(low, (low + high - _WINDOW) // 2)
            place = min(max(middle, self._about - stride), max(low, self._about + stride))
        self._about = low
        return low
