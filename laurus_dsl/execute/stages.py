"""The stages that Polars runs, on rows from an engine or on rows that are columns already."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from laurus_dsl.execute.aggregation import stats, top
from laurus_dsl.execute.frames import (
    BATCH,
    CHUNK,
    PLACE,
    FrameRows,
    column,
    comparable,
    key_for,
    places_in,
    to_frame,
)
from laurus_dsl.execute.masks import column_mask, has_column_test, query_mask
from laurus_dsl.execute.rows import Row, key_of
from laurus_dsl.execute.streaming import matching_rows
from laurus_dsl.plan import steps as s
from laurus_dsl.schema.fields import ID_FIELD
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.stages import SortKey

_TIES = (key_for(ID_FIELD), CHUNK)


def run_stage(rows: Iterator[Row], step: s.Step) -> Iterator[Row]:
    match step:
        case s.Stats():
            return stats(rows, step)
        case s.Top():
            return top(rows, step)
        case s.Sort():
            return _sort(rows, step)
        case s.Where() if isinstance(rows, FrameRows):
            return _where(rows, step.query)
        case s.Collapse() if isinstance(rows, FrameRows):
            return _collapse(rows, step)
    raise AssertionError(f"{step} is run row by row")


def _sort(rows: Iterator[Row], step: s.Sort) -> Iterator[Row]:
    fields = [key.field for key in step.keys]
    if isinstance(rows, FrameRows):
        if step.wanted and len(rows) > 100 * step.wanted:
            rows = rows.take(
                _contenders(rows.columns([key_for(fields[0])]), step.keys[0], step.wanted)
            )
        ties = _TIES if step.by_id else ()
        return rows.take(_order(rows.columns([*map(key_for, fields), *ties]), step))
    best: list[Row] = []
    # With `wanted`, no more is held than one batch and the best so far.
    # Not `batched`, which takes the memory for a whole batch before it has seen a row.
    while batch := list(islice(rows, max(step.wanted, BATCH) if step.wanted else None)):
        best += batch
        frame = to_frame(best, fields).drop(PLACE)
        if step.by_id:
            ids = pl.Series(_TIES[0], [row.id for row in best], pl.String)
            chunks = (
                [key_of(row)[1] for row in best] if ids.n_unique() < len(ids) else [0] * len(ids)
            )
            frame = frame.with_columns(ids, pl.Series(CHUNK, chunks, pl.UInt32))
        best = [best[place] for place in _order(frame, step).to_list()]
    return iter(best)


def _value(key: SortKey) -> pl.Expr:
    """A list sorts by the item that would come first."""
    values = column(key.field)
    if not key.field.multi_valued:
        return values
    return values.list.max() if key.descending else values.list.min()


def _order(frame: pl.DataFrame, step: s.Sort) -> pl.Series:
    ties = _TIES if step.by_id else ()
    order = pl.arg_sort_by(
        [*map(_value, step.keys), *ties],
        descending=[key.descending for key in step.keys] + [False] * len(ties),
        nulls_last=True,
        maintain_order=True,
    )
    places = frame.select(order).to_series()
    return places.head(step.wanted) if step.wanted else places


def _contenders(frame: pl.DataFrame, key: SortKey, wanted: int) -> pl.Series:
    """The places of the rows that the first key alone does not rule out."""
    values = (frame.select(_value(key)) if key.field.multi_valued else frame).to_series()
    if values.count() < wanted:
        return pl.int_range(len(values), dtype=pl.UInt32, eager=True)
    numbers = comparable(values.to_physical())
    if isinstance(numbers, pl.Series):
        last = numbers.top_k(wanted).min() if key.descending else numbers.bottom_k(wanted).max()
        return (numbers >= last if key.descending else numbers <= last).arg_true()
    place = -wanted if key.descending else wanted - 1
    last = np.partition(numbers, place)[place]
    return places_in(numbers >= last if key.descending else numbers <= last)


def _where(rows: FrameRows, query: q.Node) -> Iterator[Row]:
    leaves = [leaf for leaf in q.leaves(query) if isinstance(leaf, q.Leaf)]
    if not all(map(has_column_test, leaves)):
        return matching_rows(rows, query)
    frame = rows.columns(key_for(leaf.field) for leaf in leaves)
    return rows.where(query_mask(query, len(rows), partial(column_mask, frame)))


def _collapse(rows: FrameRows, step: s.Collapse) -> Iterator[Row]:
    is_early = pl.int_range(pl.len()).over(key_for(step.field)) < step.count
    return rows.take(rows.columns([key_for(step.field)]).select(is_early).to_series().arg_true())
