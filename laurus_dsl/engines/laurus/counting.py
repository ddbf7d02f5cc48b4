"""Counting hits on an engine that has no count."""

from collections.abc import Callable, Iterable

from laurus_dsl.execute.rows import (
    Row,
)

#: The hits for a limit and an offset.
type Fetch = Callable[[int, int], Iterable[Row]]

_FEW = 500


def count_hits(fetch: Fetch) -> int:
    """Search for the last hit, since skipping one costs a hundredth of reading it.

    The answer comes from one request that holds the end, so a commit meanwhile cannot skew it.
    """

    def length(limit: int, offset: int) -> int:
        return len(list(fetch(limit, offset)))

    while (low := length(_FEW, 0)) == _FEW:
        low, high = low - 1, low * 8
        while length(1, high):
            low, high = high, high * 8
        while high - low > _FEW:
            middle = (low + high) // 2
            low, high = (middle, high) if length(1, middle) else (low, middle)
        if 0 < (last := length(2 * _FEW, low)) < 2 * _FEW:
            return low + last
    return low
