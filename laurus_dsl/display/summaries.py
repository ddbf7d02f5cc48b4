"""A schema, statistics and counts in every format."""

from collections.abc import Sequence
from typing import Any

from laurus_dsl.display.cells import Cell, value_text
from laurus_dsl.display.grid import Column, print_grid, terminal_width
from laurus_dsl.display.records import (
    FOR_PEOPLE,
    csv_lines,
    diagnostic_records,
    json_lines,
    print_json,
    write_out,
)
from laurus_dsl.execute.engine import Stats
from laurus_dsl.index.results import Count, ValueCounts
from laurus_dsl.schema.fields import DEFAULT_OPTIONS, Field
from laurus_dsl.schema.model import Schema

_LONGEST_BAR = 20


def print_schema(schema: Schema, format: str = "table") -> None:
    if format == "json":
        print_json(schema.to_dict())
        return
    searched = {field.name for field in schema.searched_by_default}
    rows = [
        (field.name, field.label, ", ".join(_notes(field, field.name in searched)))
        for field in schema.fields.values()
    ]
    print_table(("field", "type", "notes"), rows, format)


def _notes(field: Field, searched: bool) -> list[str]:
    """What sets a field apart from the usual one of its type."""
    usual = DEFAULT_OPTIONS.get(field.kind, {})
    notes = ["searched by default"] if searched else []
    for key, value in field.options.items():
        if value == usual.get(key) or key == "dimension" or value == "keyword":
            continue
        if isinstance(value, bool):
            notes.append(key if value else f"not {key}")
        else:
            notes.append(f"{key} {value}")
    return notes


def print_stats(stats: Stats, format: str = "table") -> None:
    if format == "json":
        print_json(stats)
        return
    vectors = [
        (name, each.vector_count, each.dimension) for name, each in stats.vector_fields.items()
    ]
    if format not in FOR_PEOPLE:
        total = stats.document_count
        rows: list[Any] = [(total, *row) for row in vectors] or [(total, None, None, None)]
        print_table(("document_count", "field", "vector_count", "dimension"), rows, format)
        return
    print(f"Document count: {stats.document_count}")
    if vectors:
        print_table(("field", "vectors", "dimension"), vectors, format)


def print_count(count: Count, format: str = "table") -> None:
    if format == "json":
        print_json({"count": int(count), **_completeness(count)})
    elif format in FOR_PEOPLE:
        print(int(count))
    else:
        print_table(("count",), [(int(count),)], format)


def print_value_counts(field: str, counts: ValueCounts, format: str = "table") -> None:
    if format == "json":
        values = [{"value": value, "count": count} for value, count in counts.values]
        totals = {"distinct": counts.distinct, "missing": counts.missing}
        print_json({"field": field, "values": values, **totals, **_completeness(counts)})
    elif format not in FOR_PEOPLE:
        print_table(("value", "count"), counts.values, format)
    elif counts.values:
        columns = _columns((field, "count"), counts.values)
        if terminal_width() and format == "table":
            columns.append(bars([count for _, count in counts.values]))
        print_grid(columns, vertical=format == "vertical")


def bars(numbers: Sequence[float | None]) -> Column:
    most = max(number or 0 for number in numbers) or 1
    lengths = (round(_LONGEST_BAR * ((number or 0) / most)) for number in numbers)
    return Column("", [Cell("▇" * length) for length in lengths], style="cyan")


def _completeness(counted: Count | ValueCounts) -> dict[str, Any]:
    return {"complete": counted.complete, "diagnostics": diagnostic_records(counted.diagnostics)}


def _columns(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[Column]:
    columns = []
    for place, name in enumerate(header):
        values = [row[place] for row in rows]
        numbers = all(type(value) in (int, float) for value in values)
        cells = [Cell(value_text(value)) for value in values]
        columns.append(Column(name, cells, right=numbers, cuttable=not numbers))
    return columns


def print_table(header: Sequence[str], rows: Sequence[Sequence[Any]], format: str) -> None:
    """Plain rows in any format; `json` is a list of objects."""
    records = [dict(zip(header, row, strict=True)) for row in rows]
    if format == "json":
        print_json(records)
    elif format in FOR_PEOPLE:
        print_grid(_columns(header, rows), vertical=format == "vertical")
    else:
        write_out(csv_lines(header, rows) if format == "csv" else json_lines(records), format)
