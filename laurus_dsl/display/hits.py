"""Hits in every format."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import to_builtins

from laurus_dsl.diagnostics import Span
from laurus_dsl.display.cells import Cell, length_text, short_date, value_text
from laurus_dsl.display.grid import Column, print_grid, terminal_width
from laurus_dsl.display.records import (
    FOR_PEOPLE,
    csv_lines,
    diagnostic_records,
    json_lines,
    print_json,
    write_out,
)
from laurus_dsl.execute.highlight import Highlighter, Snippet
from laurus_dsl.index.results import Hit, Results
from laurus_dsl.schema.fields import RESERVED_NAMES, Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.types import FieldType

_LATE_KINDS = (FieldType.GEO, FieldType.GEO3D, FieldType.BYTES)


def in_order(fields: dict[str, Any]) -> dict[str, Any]:
    """The engine gives fields in an order that changes from one call to the next."""
    return dict(sorted(fields.items()))


def hit_record(hit: Hit) -> dict[str, Any]:
    distance = {} if hit.distance is None else {"distance": hit.distance}
    record = {"id": hit.id, "score": hit.score, **distance, "document": in_order(hit.fields)}
    return record | {"highlights": to_builtins(hit.highlights)} if hit.highlights else record


def field_order(schema: Schema) -> list[str]:
    """The fields that hits can hold: searched text first, points and vectors last."""

    def rank(field: Field) -> tuple[bool, bool, bool, int]:
        searched = schema.default_fields
        place = searched.index(field.name) if field.name in searched else len(searched)
        return field.is_vector, field.kind in _LATE_KINDS, not field.is_analysed, place

    return [field.name for field in sorted(schema.fields.values(), key=rank) if field.stored]


def hit_lines(
    hits: Iterable[Hit], names: Sequence[str], format: str, measures: Sequence[str] = ()
) -> Iterator[bytes]:
    """Hits as `jsonl` or `csv`. The latter has columns for `measures`, such as `score`."""
    if format == "jsonl":
        return json_lines(map(hit_record, hits))
    return csv_lines(*hit_table(hits, names, measures))


def hit_table(
    hits: Iterable[Hit], names: Sequence[str], measures: Sequence[str] = ()
) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
    """A header, and a row for each hit."""
    rows = (
        (hit.id, *[getattr(hit, name) for name in measures], *map(hit.fields.get, names))
        for hit in hits
    )
    return [*_own_columns(("id", *measures), names), *names], rows


def _own_columns(ours: Iterable[str], names: Sequence[str]) -> list[str]:
    """No field's name starts with `_`, so that marks our column where a field has its name."""
    taken = {name.casefold() for name in names}
    return [f"_{name}" if name in taken else name for name in ours]


def print_results(
    results: Results,
    schema: Schema,
    format: str = "table",
    fields: Sequence[str] | None = None,
    offset: int = 0,
) -> str:
    """Print a page of hits, and return a remark if the terminal was too narrow for it."""
    hits = results.hits
    if format == "json":
        page = {
            "results": list(map(hit_record, hits)),
            "more": results.more,
            "complete": results.complete,
            "diagnostics": diagnostic_records(results.diagnostics),
        }
        print_json(page)
        return ""
    measures = ["score", "distance"] if any(hit.distance is not None for hit in hits) else ["score"]
    return print_hits(hits, schema, format, fields, measures, Highlighter(results.query), offset)


def print_hits(
    hits: Sequence[Hit],
    schema: Schema,
    format: str,
    fields: Sequence[str] | None = None,
    measures: Sequence[str] = (),
    highlighter: Highlighter | None = None,
    offset: int = 0,
) -> str:
    """Print hits in any format but `json`."""
    present = {name: None for hit in hits for name in hit.fields}
    names = [name for name in {**dict.fromkeys(field_order(schema)), **present} if name != "_id"]
    if fields:
        names = [name for name in dict.fromkeys(fields) if name not in RESERVED_NAMES]
    names += dict.fromkeys(
        name
        for hit in hits
        for name in hit.highlights
        if name not in names and format in FOR_PEOPLE
    )
    if format not in FOR_PEOPLE:
        write_out(hit_lines(hits, names, format, measures), format)
        return ""
    if not hits:
        return ""
    whole = terminal_width() is None
    id_name, *titles = _own_columns(("id", *measures), names)
    columns = [Column(id_name, [Cell(hit.id) for hit in hits], style="cyan")]
    for title, measure in zip(titles, measures, strict=True):
        cells = [Cell(_measure_text(hit, measure)) for hit in hits]
        columns.append(Column(title, cells, right=True, style="dim" * (measure == "score")))
    columns += (
        _field_column(
            schema.fields.get(name) or Field(name, FieldType.UNKNOWN, {}), hits, highlighter, whole
        )
        for name in names
        if fields or name in present
    )
    return print_grid(columns, vertical=format == "vertical", first=offset + 1)


def _measure_text(hit: Hit, measure: str) -> str:
    if measure == "score":
        return f"{hit.score:.4f}"
    return "" if hit.distance is None else length_text(hit.distance)


def _snippet_cell(snippets: Sequence[Snippet]) -> Cell:
    text = "… " if snippets[0].start else ""
    marks: list[Span] = []
    for place, snippet in enumerate(snippets):
        text += " … " if place else ""
        marks += (Span(len(text) + start, len(text) + end) for start, end in snippet.matches)
        text += snippet.text
    return Cell(text, marks)


def _field_column(
    field: Field, hits: Sequence[Hit], highlighter: Highlighter | None, whole: bool
) -> Column:
    name, is_vector = field.name, field.is_vector
    texts = [value_text(hit.fields.get(name), is_vector=is_vector, whole=whole) for hit in hits]
    if field.kind == FieldType.DATETIME:
        texts = list(map(short_date, texts))
    if highlighter and not whole:
        cells = [Cell(text, highlighter.spans(name, text)) for text in texts]
    else:
        cells = list(map(Cell, texts))
    cells = [
        _snippet_cell(hit.highlights[name]) if name in hit.highlights else cell
        for hit, cell in zip(hits, cells, strict=True)
    ]
    several = bool(field.options.get("multi_valued"))
    is_number = field.kind in (FieldType.INTEGER, FieldType.FLOAT) and not several
    cuttable = field.kind == FieldType.TEXT or several
    return Column(name, cells, is_number, cuttable, "dim" * is_vector)
