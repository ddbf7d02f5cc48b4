"""`stats` and `top`. Each batch is reduced to its groups, so that memory follows the groups."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import msgspec
import polars as pl

from laurus_dsl.execute.frames import (
    PLACE,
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
from laurus_dsl.semantics.columns import derived_column, top_columns
from laurus_dsl.semantics.stages import COUNT, Aggregate, Bucket, GroupKey

_UNITS = {"M": "mo"}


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
        self._parts: list[pl.LazyFrame] = []
        self._merged = self._added = 0

    def add(self, frame: pl.DataFrame) -> None:
        # Merging only once the new rows outnumber the groups keeps the whole work linear.
        if self._added > max(self._merged, 100_000):
            merged = self._merge().collect()
            self._parts, self._merged, self._added = [merged.lazy()], len(merged), 0
        rows = frame.lazy()
        for name, key in zip(self._names, self._keys, strict=True):
            rows = rows.with_columns(_key(key).alias(name))
            if key.field.multi_valued:
                rows = rows.explode(name, empty_as_null=True, keep_nulls=True)
        self._parts.append(self._reduce(rows, [e for r in self._reductions for e in r.partial]))
        self._added += len(frame)

    def result(self) -> pl.LazyFrame:
        """One row for each group, in no order."""
        keys = zip(self._names, self._keys, strict=True)
        finals = zip(self._reductions, self._outputs, strict=True)
        return self._merge().select(
            *(pl.col(name).alias(key_for(key.output)) for name, key in keys),
            *(reduction.final.alias(key_for(output)) for reduction, output in finals),
        )

    def _merge(self) -> pl.LazyFrame:
        if len(self._parts) == 1:
            return self._parts[0]
        return self._reduce(pl.concat(self._parts), [e for r in self._reductions for e in r.merge])

    def _reduce(self, rows: pl.LazyFrame, expressions: list[pl.Expr]) -> pl.LazyFrame:
        return (
            rows.group_by(self._names).agg(expressions) if self._keys else rows.select(expressions)
        )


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
    return group_rows(table.collect(), [*keys, *(each.output for each in step.aggregates)])


def top(rows: Iterator[Row], step: Top) -> FrameRows:
    keys = [GroupKey(derived_column("value", field), field) for field in step.fields]
    counters = [_Groups([Aggregate(COUNT, "count")], [key]) for key in keys]
    for frame in frames_of(rows, step.fields):
        for counter in counters:
            counter.add(frame)
    names = list(map(key_for, outputs := top_columns(step.fields)))
    is_mixed = any(field.kind != outputs[1].kind for field in step.fields)
    made: list[Row] = []
    tables = []
    for key, counter in zip(keys, counters, strict=True):
        table = counter.result().drop_nulls().sort(names[:0:-1], descending=[True, False])
        found, counts = table.head(step.count).collect().get_columns()
        values, field = to_values(key.output, found), key.field.name
        for value, count in zip(values, counts.to_list(), strict=True):
            made.append(Scored("", 0.0, {"field": field, "value": value, "count": count}))
        if is_mixed:
            texts = [v if type(v) is str else msgspec.json.encode(v).decode() for v in values]
            found = pl.Series(names[1], texts, pl.String)
        tables.append(
            pl.DataFrame([pl.Series(names[0], [field] * len(values), pl.String), found, counts])
        )
    # The rows keep each value's own type, which one column cannot.
    frame = pl.concat(tables).with_row_index(PLACE)
    return FrameRows(frame, lambda part: [made[at] for at in part.get_column(PLACE).to_list()])
