"""A table as a data frame, and as HTML."""

from html import escape
from importlib import import_module
from typing import TYPE_CHECKING, Any

import msgspec

from laurus_dsl.diagnostics import counted
from laurus_dsl.errors import UsageError
from laurus_dsl.index.results import Table
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics.stages import SCALAR_KINDS

if TYPE_CHECKING:
    import polars

_SHOWN_ROWS = 50
_SHOWN_CHARACTERS = 200
#: pandas' usual integers and booleans cannot be missing.
_NULLABLE = {FieldType.INTEGER: "Int64", FieldType.BOOLEAN: "boolean"}


def to_polars(table: Table) -> polars.DataFrame:
    import polars

    return polars.DataFrame([_series(f, [row[f.name] for row in table.rows]) for f in table.fields])


def _series(field: Field, values: list[Any]) -> polars.Series:
    import polars

    from laurus_dsl.execute.frames import to_series

    if field.kind == FieldType.UNKNOWN:
        values = [None if value is None else _text(value) for value in values]
    if field.kind not in SCALAR_KINDS:
        return polars.Series(field.name, values)
    series = to_series(field, values).alias(field.name)
    if field.kind == FieldType.DATETIME and (bucket := field.options.get("bucket")):
        return series.dt.convert_time_zone(bucket.zone)
    return series


def to_pandas(table: Table) -> Any:
    """Column by column, since Polars' own conversion would need pyarrow too."""
    try:
        pandas = import_module("pandas")
    except ImportError:
        raise UsageError("`to_pandas` needs pandas: pip install pandas") from None
    columns = {}
    for field, series in zip(table.fields, to_polars(table), strict=True):
        if zone := getattr(series.dtype, "time_zone", None):
            moments = pandas.Series(series.to_numpy()).dt.tz_localize("UTC")
            columns[field.name] = moments.dt.tz_convert(zone)
            continue
        needs_nulls = series.has_nulls() and not field.multi_valued
        dtype = _NULLABLE.get(field.kind) if needs_nulls else None
        columns[field.name] = pandas.Series(series.to_list(), dtype=dtype)
    return pandas.DataFrame(columns)


def html_table(table: Table) -> str:
    def line(tag: str, values: Any) -> str:
        return f"<tr>{''.join(f'<{tag}>{_cell(value)}</{tag}>' for value in values)}</tr>"

    body = "".join(line("td", row.values()) for row in table.rows[:_SHOWN_ROWS])
    notes = [counted(len(table.rows), "row"), *(found.message for found in table.diagnostics)]
    if len(table.rows) > _SHOWN_ROWS:
        notes[0] = f"The first {_SHOWN_ROWS} of {notes[0]}"
    # The classes keep a notebook from typesetting the text between two dollar signs.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<table><thead>{line('th', table.columns)}</thead><tbody>{body}</tbody></table>"
        f"<small>{escape('. '.join(notes))}</small></div>"
    )


def _text(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _cell(value: Any) -> str:
    text = "" if value is None else _text(value)
    return escape(text[:_SHOWN_CHARACTERS] + "…" * (len(text) > _SHOWN_CHARACTERS))
