"""`stats` and `top`. Each batch is reduced to its groups, so that memory follows the groups."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import polars as pl

from laurus_dsl.execute.frames import (
    FrameRows,
    column,
    frames_of,
    group_rows,
    key_for,
    to_values,
)
from laurus_dsl.execute.rows import Row, Scored
from laurus_dsl.plan.steps import Stats, Top
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics.columns import derived_column
from laurus_dsl.semantics.stages import COUNT, Aggregate, Bucket, GroupKey

_UNITS = {"M": "mo"}
_ROWS_BETWEEN_MERGES = 100_000


class _Reduction(NamedTuple):
    """An aggregate in three parts: of a batch's rows, of several batches, and at the end."""

    partial: list[pl.Expr]
    merge: list[pl.Expr]
    final: pl.Expr


class _Groups:
    def __init__(self, aggregates: Sequence[Aggregate], keys: Sequence[GroupKey]) -> None:
        self._keys = keys
        self._names = [f"key{place}" for place in range(len(keys))]
        self._outputs = [each.output for each in aggregates]
        self._reductions = [_reduction(each, f"{place}") for place, each in enumerate(aggregates)]
        self._only_counts = len(keys) == 1 and [each.field for each in aggregates] == [None]
        self._parts: list[pl.DataFrame] = []
        self._merged = self._added = 0

    def add(self, frame: pl.DataFrame) -> None:
        # Merging only once the new rows outnumber the groups keeps the whole work linear.
        if self._added > max(self._merged, _ROWS_BETWEEN_MERGES):
            merged = self._merge()
            self._parts, self._merged, self._added = [merged], len(merged), 0
        self._parts.append(self._partial(frame))
        self._added += len(frame)

    def result(self) -> pl.DataFrame:
        """One row for each group, in no order."""
        table = self._merge()
        if not self._only_counts:
            finals = (each.final.alias(f"{place}") for place, each in enumerate(self._reductions))
            table = table.select(*self._names, *finals)
        table.columns = list(map(key_for, [*(key.output for key in self._keys), *self._outputs]))
        return table

    def _partial(self, frame: pl.DataFrame) -> pl.DataFrame:
        if self._only_counts and not ((key := self._keys[0]).bucket or key.field.multi_valued):
            # Facets are the commonest question, and this is five times as quick.
            return frame.get_column(key_for(key.field)).alias(self._names[0]).value_counts(name="0")
        rows = frame.lazy()
        for name, key in zip(self._names, self._keys, strict=True):
            rows = rows.with_columns(_key(key).alias(name))
            if key.field.multi_valued:
                rows = rows.explode(name, empty_as_null=True, keep_nulls=True)
        return self._reduce(rows, [e for each in self._reductions for e in each.partial])

    def _merge(self) -> pl.DataFrame:
        if len(self._parts) == 1:
            return self._parts[0]
        merges = [e for each in self._reductions for e in each.merge]
        return self._reduce(pl.concat(self._parts).lazy(), merges)

    def _reduce(self, rows: pl.LazyFrame, parts: list[pl.Expr]) -> pl.DataFrame:
        reduced = rows.group_by(self._names).agg(parts) if self._keys else rows.select(parts)
        return reduced.collect(engine="in-memory")


def _reduction(aggregate: Aggregate, name: str) -> _Reduction:
    field, function, kept = aggregate.field, aggregate.function, pl.col(name)
    if field is None:
        return _Reduction([pl.len().cast(pl.Int64).alias(name)], [kept.sum()], kept)
    values = _items(column(field)) if field.multi_valued else column(field)
    count = values.count().cast(pl.Int64)
    match function:
        case "count":
            return _Reduction([count.alias(name)], [kept.sum()], kept)
        case "min":
            return _Reduction([values.min().alias(name)], [kept.min()], kept)
        case "max":
            return _Reduction([values.max().alias(name)], [kept.max()], kept)
        case "sum" | "avg":
            # A sum of 64-bit integers can need more bits.
            total = (values.cast(pl.Int128) if field.kind == FieldType.INTEGER else values).sum()
            counted = pl.col(f"{name} count")
            final = kept if function == "sum" else kept.cast(pl.Float64) / counted
            partial = [total.alias(name), count.alias(f"{name} count")]
            return _Reduction(
                partial, [kept.sum(), counted.sum()], pl.when(counted > 0).then(final)
            )
        case "distinct":
            unique = values.drop_nulls().unique().implode().alias(name)
            merged = _items(kept).unique().implode()
            return _Reduction([unique], [merged], kept.list.len().cast(pl.Int64))
        case "percentile":
            every = values.drop_nulls().cast(pl.Float64).implode().alias(name)
            quantile = pl.element().quantile(aggregate.percent / 100, "linear")
            return _Reduction([every], [_items(kept).implode()], kept.list.agg(quantile))


def _items(lists: pl.Expr) -> pl.Expr:
    return lists.explode(empty_as_null=False, keep_nulls=False)


def _key(key: GroupKey) -> pl.Expr:
    values, bucket = column(key.field), key.bucket
    if not key.field.multi_valued:
        return _start(values, bucket, key.output) if bucket else values
    starts = values.list.eval(_start(pl.element(), bucket, key.output)) if bucket else values
    return starts.list.unique()


def _start(values: pl.Expr, bucket: Bucket, output: Field) -> pl.Expr:
    """Where each value's bucket starts."""
    width = bucket.width
    if bucket.unit:
        every = f"{width}{_UNITS.get(bucket.unit, bucket.unit)}"
        return (
            values.dt.convert_time_zone(bucket.zone).dt.truncate(every).dt.convert_time_zone("UTC")
        )
    if output.kind == FieldType.INTEGER:
        return values.cast(pl.Int128) // width * width
    # In floats 0.3 / 0.1 is just under 3, and 3 * 0.1 just over 0.3. Both are meant as decimals.
    decimals = max(0, -int(Decimal(repr(width)).as_tuple().exponent))
    nearest = (values / width).round()
    place = nearest - ((nearest * width).round(decimals) > values).cast(pl.Float64)
    return (place * width).round(decimals) + 0.0


def stats(rows: Iterator[Row], step: Stats) -> FrameRows:
    groups = _Groups(step.aggregates, step.keys)
    read = [key.field for key in step.keys] + [a.field for a in step.aggregates if a.field]
    for frame in frames_of(rows, read):
        groups.add(frame)
    keys, table = [key.output for key in step.keys], groups.result()
    if keys:
        table = table.sort(map(key_for, keys), nulls_last=True)
    return group_rows(table, [*keys, *(each.output for each in step.aggregates)])


def top(rows: Iterator[Row], step: Top) -> Iterator[Row]:
    keys = [GroupKey(derived_column("value", field), field) for field in step.fields]
    counters = [_Groups([Aggregate(COUNT, "count")], [key]) for key in keys]
    for frame in frames_of(rows, step.fields):
        for counter in counters:
            counter.add(frame)
    found: list[dict[str, Any]] = []
    for key, counter in zip(keys, counters, strict=True):
        table = counter.result()
        value, count = table.columns
        if table.get_column(value).has_nulls():
            table = table.drop_nulls()
        best = table.sort(count, value, descending=[True, False]).head(step.count)
        pairs = zip(to_values(key.output, best[value]), best[count].to_list(), strict=True)
        found += ({"field": key.field.name, "value": v, "count": n} for v, n in pairs)
    return (Scored("", 0.0, row) for row in found)
