"""The first hits by field values or by distance, without fetching every match."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from math import inf
from typing import Any

from laurus_dsl.backends.base import Row
from laurus_dsl.lowering.geo import distance_between, lower_has_point, lower_within
from laurus_dsl.lowering.ranges import LOWEST, ordinals
from laurus_dsl.lowering.sorting import SortKey
from laurus_dsl.lowering.tree import Between, Node, any_of
from laurus_dsl.running.finishing import unranked_matches
from laurus_dsl.running.run import Run
from laurus_dsl.schema.dates import SECOND
from laurus_dsl.semantics import query as q

_ROUNDS = 16
_BATCH = 5_000

#: A hit's place on a scale where less comes first; None if it has no value.
Measure = Callable[[Row], float | None]


def distance_measure(centres: Sequence[q.Within]) -> Measure:
    """Metres to the nearest of `centres`, which have been looked up."""
    points: list[tuple[str, Any]] = [(each.field.name, each.centre) for each in centres]

    def measure(row: Row) -> float | None:
        document = row.document
        return min(
            (
                distance_between(centre, document[name])
                for name, centre in points
                if name in document
            ),
            default=None,
        )

    return measure


def nearest_rows(
    run: Run, node: Node, centres: Sequence[q.Within], wanted: int | None
) -> list[Row]:
    """The first `wanted` matches (None for all), nearest first."""
    measure = distance_measure(centres)

    def within(radius: float) -> Node:
        if radius == inf:
            return any_of([lower_has_point(each.field) for each in centres])
        # The margin covers the engine's rounding.
        radius = max(radius, 0) * (1 + 1e-9) + 1e-3
        spheres = (q.Within(c.start, c.end, c.field, c.centre, radius) for c in centres)
        return any_of([lower_within(sphere, run.target) for sphere in spheres])

    rows = _contenders(run, node, wanted, measure, within, floor=0.0)
    return _first(rows, wanted, [(measure, False)])


def sorted_rows(run: Run, node: Node, keys: Sequence[SortKey], wanted: int | None) -> list[Row]:
    """The first `wanted` matches (None for all) by `keys`, then by id. No value comes last."""
    (field, descending), value = keys[0], _sort_value(keys[0])
    order = [(_sort_value(key), key.descending) for key in keys]
    if field.kind in ("Text", "Boolean") or not (field.indexed and field.addressable):
        return _first(unranked_matches(run, node), wanted, order)
    unit = SECOND if field.kind == "DateTime" else 1

    def measure(row: Row) -> float | None:
        # The value as the engine indexes it.
        number = value(row)
        indexed = number and float(number // unit if unit > 1 else number)
        return -indexed if indexed and descending else indexed

    def within(bound: float) -> Node:
        # A float that another tool wrote can come back a digit off what was indexed.
        bound = max(LOWEST, min(-LOWEST, bound + abs(bound) * 1e-14))
        return Between(field.name, -bound, None) if descending else Between(field.name, None, bound)

    return _first(_contenders(run, node, wanted, measure, within), wanted, order)


def _sort_value(key: SortKey) -> Callable[[Row], Any]:
    field, name = key.field, key.field.name
    if name == "_id":
        return lambda row: row.id
    if field.kind != "DateTime" and not field.options.get("multi_valued"):
        return lambda row: row.document.get(name)
    pick = max if key.descending else min
    return lambda row: (
        pick(ordinals(field, row.document[name]), default=None) if name in row.document else None
    )


def _first(
    rows: Iterable[Row], wanted: int | None, order: Sequence[tuple[Callable[[Row], Any], bool]]
) -> list[Row]:
    """Sort by each (value, descending) in turn, holding no more rows than a batch and a page."""
    best: list[Row] = []
    rows = iter(rows)
    while batch := list(islice(rows, wanted and max(wanted, _BATCH))):
        best = sorted(best + batch, key=lambda row: row.id)
        for value, descending in reversed(order):
            pairs = [(value(row), row) for row in best]
            valued = [pair for pair in pairs if pair[0] is not None]
            valued.sort(key=lambda pair: pair[0], reverse=descending)
            best = [row for _, row in valued] + [row for found, row in pairs if found is None]
        best = best[:wanted]
    return best


def _contenders(
    run: Run,
    node: Node,
    wanted: int | None,
    measure: Measure,
    within: Callable[[float], Node],
    floor: float | None = None,
) -> Iterator[Row]:
    """Matches that include the first `wanted` by `measure`, and few others.

    `within(bound)` matches at least the documents that measure up to `bound`. We look for a bound
    that holds enough of them, but no more than one request returns: each sample's own hits give a
    bound that is `enough`, and between that and one with too few (`floor`) we bisect.
    """
    if wanted is None:
        return unranked_matches(run, node)
    size = max(100, 4 * wanted)
    bound: float | None = None
    enough: float | None = None
    stride = 0.0
    first_read = len(run.reads)
    for _ in range(_ROUNDS):
        last_round = len(run.reads)
        clauses = [node] if bound is None else [node, within(bound)]
        rows = list(islice(unranked_matches(run, *clauses, first_page=size), size))
        limit = inf if bound is None else bound
        values = sorted(m for row in rows if (m := measure(row)) is not None and m <= limit)
        if len(rows) < size and (bound is None or len(values) >= wanted):
            del run.reads[first_read:last_round]  # This round proves itself.
            return iter(rows)
        if len(values) >= wanted:
            first_sample, enough = enough is None, values[wanted - 1]
            if first_sample:
                bound = enough
                continue
            stride = max(stride * 8, 4 * (values[-1] - values[0]), 1e-3)
        elif bound is None:
            bound = inf  # Most have no value.
            continue
        elif enough is None or len(rows) == size:
            break
        else:
            floor = bound
        bound = enough - stride if floor is None else floor / 2 + enough / 2
        if floor is not None and enough - floor < stride / 1e4:
            break  # Many documents tie here.
    return unranked_matches(run, *([node] if enough is None else [node, within(enough)]))
