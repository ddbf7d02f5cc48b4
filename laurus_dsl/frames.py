"""The rows of a pandas, Polars or Arrow frame as documents. Imports only what made the frame."""

import sys
from typing import TYPE_CHECKING, Any, Protocol, TypeIs

from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import DocumentError

if TYPE_CHECKING:
    import polars as pl

_ID_COLUMNS = ("_id", "id")
#: 0001-01-01 and 9999-12-31, in days from 1970.
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896
_PER_DAY = {"ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}


class Frame(Protocol):
    """All three libraries' frames offer the Arrow stream interface."""

    def __arrow_c_stream__(self) -> object: ...


def is_frame(value: object) -> TypeIs[Frame]:
    return hasattr(type(value), "__arrow_c_stream__")


def frame_documents(frame: Any) -> list[tuple[Any, dict[str, Any]]]:
    """`(id, fields)` for each row. A missing value (null, NaN, NaT or NA) is no value."""
    pandas = sys.modules.get("pandas")
    is_pandas = pandas is not None and isinstance(frame, pandas.DataFrame)
    columns = _pandas_columns(frame) if is_pandas else _arrow_columns(frame)
    id_column = next((name for name in _ID_COLUMNS if name in columns), None)
    if id_column is None:
        raise DocumentError("The frame needs an `id` column. Rename the column that has the ids.")
    ids = columns.pop(id_column)
    if missing := [row for row, id in enumerate(ids) if id is None]:
        raise DocumentError(f"Row {missing[0]} of the frame, counting from 0, has no id.")
    return [
        (id, {name: value for name, value in zip(columns, row, strict=True) if value is not None})
        for id, *row in zip(ids, *columns.values(), strict=True)
    ]


def _pandas_columns(frame: Any) -> dict[str, list[Any]]:
    """Not through Arrow, which pandas may lack, and which refuses columns of mixed objects."""
    if frame.index.name in _ID_COLUMNS and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    if frame.columns.has_duplicates:
        raise DocumentError("The frame has two columns of one name.")
    return {
        name: [None if gap else value for value, gap in zip(each.array, each.isna(), strict=True)]
        for name, each in frame.items()
    }


def _arrow_columns(frame: Any) -> dict[str, list[Any]]:
    import polars as pl

    try:
        return {series.name: polars_values(series) for series in pl.DataFrame(frame)}
    except pl.exceptions.PolarsError as error:
        raise DocumentError(f"Cannot read the frame: {error}") from None


def polars_values(series: pl.Series) -> list[Any]:
    """A column's values, with None for NaN and for a struct whose members are all null."""
    import polars as pl

    if series.dtype == pl.Float32:  # Keeps 0.1 from becoming 0.10000000149.
        series = series.cast(pl.String).cast(pl.Float64)
    if series.dtype.is_float():
        series = series.fill_nan(None)
    if _has_unfit_time(series):
        raise _unfit_time(series)
    try:
        values = series.to_list()
    except ValueError, OverflowError:  # Its time zone moves a time past the first or last day.
        raise _unfit_time(series) from None
    if series.dtype == pl.Struct:
        return [v if v and any(item is not None for item in v.values()) else None for v in values]
    return values


def _unfit_time(series: pl.Series) -> DocumentError:
    return DocumentError(f"The column {quoted(series.name)} has a time outside years 1 to 9999.")


def _has_unfit_time(series: pl.Series) -> bool:
    """Databases export infinity as the largest time. Polars panics on making a date of it."""
    import polars as pl

    match series.dtype:
        case pl.List() | pl.Array():
            return _has_unfit_time(series.explode(empty_as_null=False))
        case pl.Struct():
            return any(map(_has_unfit_time, series.struct.unnest()))
        case pl.Datetime(time_unit=unit) | pl.Duration(time_unit=unit):
            days = series.to_physical() // _PER_DAY[unit]
        case pl.Date():
            days = series.to_physical()
        case _:
            return False
    return not days.is_between(_FIRST_DAY, _LAST_DAY).all()
