"""Rows as Polars columns, and back."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import batched
from typing import Any

import numpy as np
import polars as pl
from msgspec import json
from numpy.typing import NDArray

from laurus_dsl.execute.rows import Columnar, Row, Scored
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.types import FieldType

BATCH = 20_000
#: Orders the chunks of one document, which share their id: the second part of `key_of`.
CHUNK = "\0chunk"
#: A row's place among those that a frame was made from.
PLACE = "\0place"
_DATE = pl.Datetime("us", "UTC")
_TYPES: Mapping[FieldType, pl.DataType] = {
    FieldType.TEXT: pl.String(),
    FieldType.INTEGER: pl.Int64(),
    FieldType.FLOAT: pl.Float64(),
    FieldType.BOOLEAN: pl.Boolean(),
    FieldType.DATETIME: pl.String(),
}
_DATE_TEXT = "%Y-%m-%dT%H:%M:%S%.f%:z"


def key_for(field: Field) -> str:
    """A field's name in a frame. Polars would read `*` and `^…$` as patterns."""
    return ":" + field.name


def column(field: Field) -> pl.Expr:
    return pl.col(key_for(field))


def to_series(field: Field, values: Sequence[Any]) -> pl.Series:
    """Stored values as a column. Of points, bytes and vectors it only says that they are there."""
    name, dtype = key_for(field), _TYPES.get(field.kind)
    if dtype is None:
        values, dtype = [None if value is None else True for value in values], pl.Boolean()
    if field.options.get("mixed"):
        values = [v if v is None or type(v) is str else json.encode(v).decode() for v in values]
    if field.multi_valued:
        values = [v if type(v) is list else [] if v is None else [v] for v in values]
    if dtype == pl.Int64 and field.options.get("wide") and any(abs(v or 0) >> 63 for v in values):
        dtype = pl.Int128()
    series = pl.Series(name, values, pl.List(dtype) if field.multi_valued else dtype, strict=False)
    if field.kind != FieldType.DATETIME:
        return series
    parsed = pl.element().str.to_datetime("%+", time_unit="us", time_zone="UTC", strict=False)
    if field.multi_valued:
        return series.list.eval(parsed)
    return series.str.to_datetime("%+", time_unit="us", time_zone="UTC", strict=False)


def to_values(field: Field, series: pl.Series) -> list[Any]:
    """A column of single values as stored ones. A bucket's start is written in its time zone."""
    if series.dtype == _DATE:
        if bucket := field.options.get("bucket"):
            series = series.dt.convert_time_zone(bucket.zone)
        series = series.dt.to_string(_DATE_TEXT)
    return series.to_list()


def to_frame(rows: Sequence[Row], fields: Iterable[Field]) -> pl.DataFrame:
    documents = [row.document for row in rows]
    columns = [pl.int_range(len(rows), dtype=pl.UInt32, eager=True).alias(PLACE)]
    for name, field in {field.name: field for field in fields}.items():
        columns.append(to_series(field, [document.get(name) for document in documents]))
    return pl.DataFrame(columns)


def frames_of(rows: Iterator[Row], fields: Sequence[Field]) -> Iterator[pl.DataFrame]:
    """The columns of `fields`, a batch at a time. There is always at least one batch."""
    if isinstance(rows, FrameRows):
        yield rows.columns([*map(key_for, fields)])
        return
    is_empty = True
    for batch in batched(rows, BATCH, strict=False):
        is_empty = False
        yield to_frame(batch, fields)
    if is_empty:
        yield to_frame((), fields)


class FrameRows(Columnar):
    """The rows of `frame` at `places`, or all of them. `make` turns some of them into rows."""

    def __init__(
        self,
        frame: pl.DataFrame,
        make: Callable[[FrameRows], Iterable[Row]],
        places: pl.Series | None = None,
    ) -> None:
        self.frame, self.places, self._make = frame, places, make
        self._rows: Iterator[Row] | None = None

    def __len__(self) -> int:
        return len(self.frame if self.places is None else self.places)

    def __next__(self) -> Row:
        self._rows = self._rows or self._made()
        return next(self._rows)

    def series(self, name: str) -> pl.Series:
        """Only the columns that a stage reads are gathered. Indexing is quicker than `gather`."""
        whole = self.frame.get_column(name)
        return whole if self.places is None else whole[self.places]

    def columns(self, names: Iterable[str]) -> pl.DataFrame:
        chosen = list(map(self.series, dict.fromkeys(names)))
        return pl.DataFrame(chosen or [pl.int_range(len(self), eager=True)])

    def take(self, places: pl.Series) -> FrameRows:
        kept = places if self.places is None else self.places[places]
        return FrameRows(self.frame, self._make, kept)

    def where(self, mask: NDArray[np.bool_]) -> FrameRows:
        return self.take(places_in(mask))

    def head(self, count: int) -> FrameRows:
        return self._slice(0, count)

    def _slice(self, start: int, count: int) -> FrameRows:
        if self.places is None:
            return FrameRows(self.frame.slice(start, count), self._make)
        return FrameRows(self.frame, self._make, self.places.slice(start, count))

    def _made(self) -> Iterator[Row]:
        start, size = 0, 32
        while start < len(self):
            yield from self._make(self if len(self) <= 32 else self._slice(start, size))
            start, size = start + size, min(size * 16, BATCH)


def comparable(series: pl.Series) -> Any:
    """Numbers without nulls as an array, which costs nothing and saves planning a query."""
    is_plain = series.dtype in (pl.Int64, pl.Float64) and not series.has_nulls()
    return series.to_numpy() if is_plain else series


def places_in(mask: NDArray[np.bool_]) -> pl.Series:
    return pl.Series(np.flatnonzero(mask).astype(np.uint32))


def group_rows(frame: pl.DataFrame, fields: Sequence[Field]) -> FrameRows:
    """The rows of a table whose columns are `fields`."""
    names = [field.name for field in fields]

    def make(rows: FrameRows) -> Iterator[Row]:
        columns = [to_values(field, rows.series(key_for(field))) for field in fields]
        for values in zip(*columns, strict=True):
            yield Scored("", 0.0, dict(zip(names, values, strict=True)))

    return FrameRows(frame, make)
