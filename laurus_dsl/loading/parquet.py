"""Read Parquet, a batch at a time."""

from collections.abc import Collection, Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any, BinaryIO

import polars as pl

from laurus_dsl.errors import DocumentError
from laurus_dsl.frames import polars_values
from laurus_dsl.loading.batches import BATCH_ROWS, LONGEST_ROW, Batch, check_width
from laurus_dsl.loading.json_rows import batch_of, flat_row


def parquet_batches(stream: BinaryIO, declared: Collection[str]) -> Iterator[Batch]:
    row = 1
    try:
        scan = pl.scan_parquet(stream)
        check_width(len(scan.collect_schema()))
        for frame in scan.collect_batches(chunk_size=BATCH_ROWS):
            numbers = list(range(row, row + frame.height))
            row += frame.height
            _check_sizes(frame, numbers)
            columns: dict[str, list[Any]] = {}
            for series in frame:
                values = polars_values(series)
                if not _is_plain(series.dtype):
                    values = list(map(json_value, values))
                if series.dtype == pl.Struct:
                    rows = [flat_row({series.name: value}, declared) for value in values]
                    columns |= batch_of(numbers, rows).columns
                else:
                    columns[series.name] = values
            yield Batch(numbers, columns)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        reason = str(error).strip().partition("\n")[0]
        raise DocumentError(f"it is damaged or not a Parquet file ({reason}).") from None


def _check_sizes(frame: pl.DataFrame, numbers: list[int]) -> None:
    if frame.estimated_size() > LONGEST_ROW:  # Otherwise no one row can be.
        for position, number in enumerate(numbers):
            if frame.slice(position, 1).estimated_size() > LONGEST_ROW:
                raise DocumentError(f"row {number}: a row may have at most {LONGEST_ROW:,} bytes.")


def _is_plain(dtype: Any) -> bool:
    if isinstance(dtype, pl.List | pl.Array):
        return _is_plain(dtype.inner)
    return bool(dtype.is_integer() or dtype.is_float() or dtype in (pl.String, pl.Boolean))


def json_value(value: Any) -> Any:
    """A value as JSON would give it: dates and times as text, decimals as numbers."""
    match value:
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case Decimal():
            if value == value.to_integral_value():
                return int(value)
            return float(value) if Decimal(repr(float(value))) == value else str(value)
        case list():
            return list(map(json_value, value))
        case dict():
            return {str(key): json_value(item) for key, item in value.items()}
    return value
