"""Rows as Polars columns, and back."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import batched
from typing import Any

import polars as pl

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
    if field.multi_valued:
        values = [v if type(v) is list else [] if v is None else [v] for v in values]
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
    """The rows of `frame` at `places`, or all of them. `make` makes the rows of a part of it."""

    def __init__(
        self,
        frame: pl.DataFrame,
        make: Callable[[pl.DataFrame], Iterable[Row]],
        places: pl.Series | None = None,
    ) -> None:
        self.frame, self.places, self._make = frame, places, make
        self._rows: Iterator[Row] | None = None

    def __len__(self) -> int:
        return len(self.frame if self.places is None else self.places)

    def __next__(self) -> Row:
        self._rows = self._rows or self._made()
        return next(self._rows)

    def columns(self, names: Iterable[str]) -> pl.DataFrame:
        """Only the columns that a stage reads are gathered."""
        chosen = list(map(self.frame.get_column, dict.fromkeys(names)))
        if not chosen:
            return pl.int_range(len(self), eager=True).to_frame(PLACE)
        places = self.places
        return pl.DataFrame(chosen if places is None else [each.gather(places) for each in chosen])

    def take(self, places: pl.Series) -> FrameRows:
        kept = places if self.places is None else self.places.gather(places)
        return FrameRows(self.frame, self._make, kept)

    def head(self, count: int) -> FrameRows:
        if self.places is None:
            return FrameRows(self.frame.head(count), self._make)
        return FrameRows(self.frame, self._make, self.places.head(count))

    def _made(self) -> Iterator[Row]:
        start, size = 0, 16
        while start < len(self):
            if self.places is None:
                yield from self._make(self.frame.slice(start, size))
            else:
                yield from self._make(self.frame[self.places.slice(start, size)])
            start, size = start + size, min(size * 16, BATCH)


def group_rows(frame: pl.DataFrame, fields: Sequence[Field]) -> FrameRows:
    """The rows of a table whose columns are `fields`."""
    names = [field.name for field in fields]

    def make(part: pl.DataFrame) -> Iterator[Row]:
        columns = [to_values(field, part.get_column(key_for(field))) for field in fields]
        for values in zip(*columns, strict=True):
            yield Scored("", 0.0, dict(zip(names, values, strict=True)))

    return FrameRows(frame, make)
