"""Fetching the first hits by a value or by distance, without fetching every match."""

from collections.abc import Callable, Iterator
from itertools import islice
from math import floor, inf
from typing import TYPE_CHECKING

from laurus_dsl.engines.laurus.lowering.ranges import LOWEST
from laurus_dsl.execute.engine import Source
from laurus_dsl.execute.rows import (
    Row,
)
from laurus_dsl.execute.sorting import Measure, distance_measure, sort_value
from laurus_dsl.plan.steps import (
    Action,
    NearestFirst,
    Sort,
)
from laurus_dsl.schema.dates import SECOND
from laurus_dsl.schema.fields import ORDERED_KINDS
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q

if TYPE_CHECKING:
    from laurus_dsl.engines.laurus.retrieval.reader import Reader
    from laurus_dsl.execute.run import Run

_ROUNDS = 16

#: Makes a clause that matches at least the documents that measure up to a bound.
type _Within = Callable[[float], q.Node]


def can_narrow(order: Sort | NearestFirst) -> bool:
    if isinstance(order, NearestFirst) or not order.wanted:
        return bool(order.wanted)
    field = order.keys[0].field
    return field.kind in ORDERED_KINDS and field.indexed and field.addressable


class Contenders(Source, frozen=True):
    """Matches that include the first few in `order`, and not many others.

    We look for a bound that holds enough of them, but no more than one request returns. For the
    cheapest 11: any 100 matches show that 11 cost at most 40, which is `enough`. If 100 or more
    cost at most 40, the 11th of those gives a lower bound still, and then we go below it in
    growing strides. Once a bound holds too few, it is the `floor`, and we bisect.
    """

    query: q.Node
    order: Sort | NearestFirst

    def describe(self) -> Iterator[Action]:
        yield Action("Fetch the matches that can come first, by narrowing a bound")

    def rows(self, run: Run[Reader]) -> Iterator[Row]:
        order, wanted = self.order, self.order.wanted or 0
        measure, within = _by_value(order) if isinstance(order, Sort) else _by_distance(order)
        floor = None if isinstance(order, Sort) else 0.0
        size = max(100, 4 * wanted)
        bound: float | None = None
        enough: float | None = None
        stride = 0.0

        def up_to(bound: float | None) -> q.Node:
            return self.query if bound is None else q.Bool(0, 0, [self.query, within(bound)])

        first_read = len(run.reader.reads)
        for _ in range(_ROUNDS):
            last_round = len(run.reader.reads)
            rows = list(islice(run.rows(up_to(bound), first_page=size), size))
            limit = inf if bound is None else bound
            values = sorted(m for row in rows if (m := measure(row)) is not None and m <= limit)
            if len(rows) < size and (bound is None or len(values) >= wanted):
                del run.reader.reads[first_read:last_round]  # This round proves itself.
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
        return run.rows(up_to(enough))


def _by_distance(order: NearestFirst) -> tuple[Measure, _Within]:
    def within(radius: float) -> q.Node:
        if radius == inf:
            return q.any_of(0, 0, [q.Exists(*each.span, each.field) for each in order.centres])
        radius = max(radius, 0) * (1 + 1e-9) + 1e-3  # The margin covers the engine's rounding.
        return q.any_of(0, 0, [q.Within(*c.span, c.field, c.centre, radius) for c in order.centres])

    return distance_measure(order.centres), within


def _by_value(order: Sort) -> tuple[Measure, _Within]:
    (field, descending), value = order.keys[0], sort_value(order.keys[0])
    unit = SECOND if field.kind == FieldType.DATETIME else 1

    def measure(row: Row) -> float | None:
        # The value as the engine indexes it.
        number = value(row)
        indexed = number and float(number // unit if unit > 1 else number)
        return -indexed if indexed and descending else indexed

    def within(bound: float) -> q.Node:
        if bound == inf:
            return q.Exists(0, 0, field)
        # A float that another tool wrote can come back a digit off what was indexed.
        bound = max(LOWEST, min(-LOWEST, bound + abs(bound) * 1e-14))
        bound = bound if field.kind == FieldType.FLOAT else floor(bound)
        if descending:
            return q.Range(0, 0, field, -bound * unit, None)
        return q.Range(0, 0, field, None, bound * unit + unit - 1 if unit > 1 else bound)

    return measure, within
