"""A row's distance and its place in an order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import nsmallest
from math import inf
from typing import Any

from laurus_dsl.execute.rows import Row, Scored
from laurus_dsl.geodesy import distance_between
from laurus_dsl.plan.steps import NearestFirst
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.matching import ordinals
from laurus_dsl.semantics.stages import DISTANCE, SCORE, SortKey

#: A row's place on a scale where less comes first; None if it has no value.
type Measure = Callable[[Row], float | None]


def distance_measure(centres: Sequence[q.Within | q.Nearest]) -> Measure:
    """Metres to the nearest of `centres`, which have been looked up."""
    points: list[tuple[str, Any]] = [(each.field.name, each.centre) for each in centres]

    def measure(row: Row) -> float | None:
        found = row.document
        distances = (distance_between(at, found[name]) for name, at in points if name in found)
        return min(distances, default=None)

    return measure


def nearest_first(rows: Iterable[Row], step: NearestFirst) -> Iterator[Row]:
    measure = distance_measure(step.centres)

    def order(row: Row) -> tuple[float, str]:
        return inf if (metres := measure(row)) is None else metres, row.id

    for row in nsmallest(step.wanted, rows, order) if step.wanted else sorted(rows, key=order):
        # A score that falls with distance, for callers that merge or sort by it.
        yield Scored(row.id, 1 / (1 + order(row)[0] / 1000), row.document)


def measured(rows: Iterable[Row], centres: Sequence[q.Within | q.Nearest]) -> Iterator[Row]:
    measure = distance_measure(centres)
    for row in rows:
        measures = {SCORE.name: row.score, DISTANCE.name: measure(row)}
        yield Scored(row.id, row.score, row.document | measures)


def sort_value(key: SortKey) -> Callable[[Row], Any]:
    field, name = key.field, key.field.name
    if field.kind != FieldType.DATETIME and not field.multi_valued:
        return lambda row: row.document.get(name)
    pick = max if key.descending else min
    return lambda row: (
        pick(ordinals(field, row.document[name]), default=None) if name in row.document else None
    )
