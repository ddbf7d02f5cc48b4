"""A pipeline's table in every format. On a terminal, one key and one number get bars."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from math import inf
from typing import Any
from zoneinfo import ZoneInfo

from laurus_dsl.display.cells import Cell, short_date, value_text
from laurus_dsl.display.grid import Column, print_grid, terminal_width
from laurus_dsl.display.records import FOR_PEOPLE, diagnostic_records, print_json
from laurus_dsl.display.summaries import bars, print_table
from laurus_dsl.index.results import Table
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics.stages import Bucket

_NUMBERS = (FieldType.INTEGER, FieldType.FLOAT)
#: With more buckets than this, the empty ones would bury the rest.
_MOST_BUCKETS = 400

type _Rows = list[Sequence[Any]]


def print_rows(table: Table, format: str, offset: int = 0) -> str:
    """Print a table, and return a remark if the terminal was too narrow for it."""
    rows: _Rows = [list(row.values()) for row in table.rows]
    if format == "json":
        state = {"more": table.more, "complete": table.complete}
        warnings = diagnostic_records(table.diagnostics)
        print_json({"columns": table.columns, "rows": table.rows, **state, "diagnostics": warnings})
    elif format not in FOR_PEOPLE:
        print_table(table.columns, rows, format)
    elif rows:
        fields, on_terminal = table.fields, terminal_width() is not None
        has_one_key = len(fields) == 2 or table.columns == ["field", "value", "count"]
        is_chart = on_terminal and format == "table" and has_one_key and fields[-1].kind in _NUMBERS
        if (
            is_chart
            and table.is_grouped
            and (bucket := fields[0].options.get("bucket"))
            and bucket.unit
        ):
            rows = _with_empty_buckets(rows, bucket)
        values = list(zip(*rows, strict=True))
        columns = [_column(*pair, on_terminal) for pair in zip(fields, values, strict=True)]
        if is_chart and all(0 <= (number or 0) < inf for number in values[-1]):
            columns.append(bars(values[-1]))
        return print_grid(columns, vertical=format == "vertical", first=offset + 1)
    return ""


def _column(field: Field, values: Sequence[Any], rounded: bool) -> Column:
    def text(value: Any) -> str:
        if rounded and type(value) is float:
            return f"{value:.6g}" if abs(value) < 1e5 else f"{value:.0f}"
        is_date = field.kind == FieldType.DATETIME
        return short_date(value_text(value)) if is_date else value_text(value)

    is_number = field.kind in _NUMBERS
    return Column(
        field.name, [Cell(text(v)) for v in values], is_number, field.kind == FieldType.TEXT
    )


def _with_empty_buckets(rows: _Rows, bucket: Bucket) -> _Rows:
    """`rows` are in order of time. An empty bucket has no number: 0 suits only a count."""
    dated = [row for row in rows if row[0] is not None]
    filled: _Rows = dated[:1]
    for row in dated[1:]:
        before, after = (datetime.fromisoformat(each[0]) for each in (filled[-1], row))
        for start in _starts_between(before, after, bucket):
            filled.append((start.isoformat(), None))
            if len(filled) > _MOST_BUCKETS:
                return rows
        filled.append(row)
    return filled + rows[len(dated) :]


def _starts_between(before: datetime, after: datetime, bucket: Bucket) -> Iterator[datetime]:
    zone, width = ZoneInfo(bucket.zone), int(bucket.width)
    start = before.astimezone(zone)
    while True:
        if bucket.unit in "My":
            months = start.month - 1 + width * (12 if bucket.unit == "y" else 1)
            start = start.replace(year=start.year + months // 12, month=months % 12 + 1)
        else:
            unit = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
            # By the clock on the wall. The trip through UTC steps over a time that never was.
            start = (
                (start + timedelta(**{unit[bucket.unit]: width})).astimezone(UTC).astimezone(zone)
            )
        if start >= after:
            return
        yield start
