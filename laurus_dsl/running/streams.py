"""The hits of a query that the engine runs by itself, in one order whatever the page.

Which tied hits make the engine's cut depends on the limit (`unstable-ties`). So the limits that
we ask for are fixed: the order is the hits of the first tier, then the new hits of the second, and
so on. That costs what the page needs, however many documents tie.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from laurus_dsl.backends.base import Key, Row, key_of
from laurus_dsl.lowering.search import Search
from laurus_dsl.lowering.tree import Node, is_flat
from laurus_dsl.running.run import SCAN_BUDGET, Run

# One past each common page size, so that the same request shows whether more hits follow.
TIERS = (11, 51, 201, 1_001, 4_001, 10_001, 50_000, SCAN_BUDGET)
_FLAT_TIERS = (201, 2_001)


def by_score_then_id(row: Row) -> tuple[float, str]:
    return -row.score, row.id


def engine_rows(run: Run, node: Node, first_page: int | None = TIERS[0]) -> Iterator[Row]:
    """Every hit, best first, fetched as it is read. No `first_page` means that all are wanted."""
    if not is_flat(node):
        return tiered_rows(run, node)
    larger = (size for size in _FLAT_TIERS if (first_page or 0) < size <= run.budget)
    pages = [first_page, *larger] if first_page else []
    return tiered_rows(run, node, pages, ties_by_id=False, then_scan=True)


def tiered_rows(
    run: Run,
    node: Node,
    tiers: Sequence[int] = TIERS,
    ties_by_id: bool = True,
    then_scan: bool = False,
) -> Iterator[Row]:
    seen: Counter[Key] = Counter()
    last: Sequence[Row] = ()
    for limit in tiers:
        fresh = rows = run.fetch(Search(node, limit))
        if seen:
            fresh = list(_unseen(rows, seen))
            if len(fresh) + seen.total() == len(rows):
                run.forget(last)
        yield from sorted(fresh, key=by_score_then_id) if ties_by_id else fresh
        if len(rows) < limit:
            return
        seen.update(map(key_of, fresh))
        last = rows
    if then_scan:
        rest = _unseen(run.scan(node), seen) if seen else run.scan(node)
        yield from islice(rest, max(0, run.budget - seen.total()))
        if next(rest, None) is None:
            return
    run.out_of_budget(run.budget if then_scan else tiers[-1])


def _unseen(rows: Iterable[Row], seen: Counter[Key]) -> Iterator[Row]:
    left, ids = seen.copy(), {document_id for document_id, _ in seen}
    for row in rows:
        if row.id in ids and left[key := key_of(row)]:
            left[key] -= 1
        else:
            yield row


def has_more_than(run: Run, node: Node, number: int) -> bool:
    rows = run.fetch(Search(node, 1, number, ranked=False))
    run.forget(rows)
    return bool(rows)
