"""Ordering rows by their values or by distance."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched
from typing import Any

from laurus_dsl.execute.rows import Row, Scored
from laurus_dsl.geodesy import distance_between
from laurus_dsl.plan.columns import SortKey
from laurus_dsl.plan.steps import NearestFirst, Sort
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.matching import ordinals

_BATCH = 5_000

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
    for row in _first(rows, step.wanted, [(measure, False)]):
        # A score that falls with distance, for callers that merge or sort by it.
        metres = measure(row)
        yield Scored(row.id, 0.0 if metres is None else 1 / (1 + metres / 1000), row.document)


def sort(rows: Iterable[Row], step: Sort) -> list[Row]:
    return _first(rows, step.wanted, [(sort_value(key), key.descending) for key in step.keys])


def sort_value(key: SortKey) -> Callable[[Row], Any]:
    field, name = key.field, key.field.name
    if field.kind != FieldType.DATETIME and not field.multi_valued:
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
    for batch in batched(rows, max(wanted, _BATCH), strict=False) if wanted else [rows]:
        best = sorted([*best, *batch], key=lambda row: row.id)
        for value, descending in reversed(order):
            pairs = [(value(row), row) for row in best]
            valued = [pair for pair in pairs if pair[0] is not None]
            valued.sort(key=lambda pair: pair[0], reverse=descending)
            best = [row for _, row in valued] + [row for found, row in pairs if found is None]
        best = best[:wanted]
    return best
