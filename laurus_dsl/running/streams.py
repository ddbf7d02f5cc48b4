"""The hits of a query that the engine runs by itself, in one order whatever the page.

Which tied hits make the engine's cut depends on the limit (`unstable-ties`). So the limits that
we ask for are fixed: the order is the hits of the first tier, then the new hits of the second, and
so on. That costs what the page needs, however many documents tie.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from laurus_dsl.backends.base import Row
from laurus_dsl.lowering.search import Search
from laurus_dsl.lowering.tree import Node, is_flat
from laurus_dsl.running.run import SCAN_BUDGET, Run, key_of, keyed

# One past each common page size, so that the same request shows whether more hits follow.
TIERS = (11, 51, 201, 1_001, 4_001, 10_001, 50_000, SCAN_BUDGET)
_FEW_ENOUGH_TO_FETCH = 500


def by_score_then_id(row: Row) -> tuple[float, str]:
    return -row.score, row.id


def engine_rows(run: Run, node: Node, first_page: int = TIERS[0]) -> Iterator[Row]:
    """Every hit, best first, fetched as it is read."""
    return paged_rows(run, node, first_page) if is_flat(node) else tiered_rows(run, node)


def tiered_rows(
    run: Run, node: Node, tiers: Sequence[int] = TIERS, ties_by_id: bool = True
) -> Iterator[Row]:
    seen: set[object] = set()
    for limit in tiers:
        fresh = rows = run.fetch(Search(node, limit))
        if seen:
            new = {key: row for key, row in keyed(rows) if key not in seen}
            fresh = list(new.values())
        yield from sorted(fresh, key=by_score_then_id) if ties_by_id else fresh
        if len(rows) < limit:
            return
        seen.update(new if seen else (key for key, _ in keyed(rows)))
    run.out_of_budget(tiers[-1])


def paged_rows(run: Run, node: Node, first_page: int) -> Iterator[Row]:
    """The hits of a flat query, a page at a time, holding only a number for each past hit.

    Once segments have been merged, the engine's pages overlap and skip (`shuffled-pages`). Its
    first n hits are always the same n, so a page that repeats nothing has skipped nothing.
    """
    # A hit's vectors come with it, and take a hundred times the memory of the rest.
    largest = 2_000 if run.schema.vector_fields else 10_000
    seen: Counter[int] = Counter()
    offset, limit = 0, min(first_page, largest)
    while offset < run.budget:
        rows = run.fetch(Search(node, limit, offset))
        keys = _fingerprints(rows) if offset else []
        if not seen.keys().isdisjoint(keys):
            yield from _after_shuffle(run, node, seen, largest)
            return
        yield from rows
        if len(rows) < limit:
            return
        seen.update(keys or _fingerprints(rows))
        offset += limit
        limit = min(max(limit * 5, 200), largest)
    run.out_of_budget(run.budget)


def _fingerprints(rows: Sequence[Row]) -> list[int]:
    return [hash(key_of(row)) for row in rows]


def _after_shuffle(run: Run, node: Node, seen: Counter[int], largest: int) -> Iterator[Row]:
    """The hits that are not in `seen`: paged by id if the backend can sort, else from the top."""
    by_id = run.backend.sorts
    offset, limit, unmet = 0, max(seen.total() * 4, 200), seen.copy()
    while seen.total() < run.budget:
        search = (
            Search(node, min(limit, largest), offset, by_id=True) if by_id else Search(node, limit)
        )
        rows = run.fetch(search)
        for key, row in zip(_fingerprints(rows), rows, strict=True):
            if unmet.get(key):
                unmet[key] -= 1
            else:
                seen[key] += 1
                yield row
        if len(rows) < search.limit:
            return
        offset, limit = offset + len(rows), limit * 4
        unmet = unmet if by_id else seen.copy()
    run.out_of_budget(run.budget)


def has_more_than(run: Run, node: Node, number: int) -> bool:
    return bool(run.fetch(Search(node, 1, number, ranked=False)))


def engine_count(run: Run, node: Node) -> int:
    """The release has no count, but skipping a hit costs a hundredth of fetching it."""
    low = len(run.fetch(Search(node, _FEW_ENOUGH_TO_FETCH, ranked=False)))
    if low < _FEW_ENOUGH_TO_FETCH:
        return low
    high = low * 8
    while has_more_than(run, node, high):
        low, high = high, high * 8
    while high - low > _FEW_ENOUGH_TO_FETCH:
        middle = (low + high) // 2
        low, high = (middle, high) if has_more_than(run, node, middle) else (low, middle)
    return low + len(run.fetch(Search(node, high - low, low, ranked=False)))
