"""The `\\map` command."""

import shutil
from collections.abc import Iterator, Sequence
from copy import replace
from itertools import islice
from string import ascii_lowercase

from laurus_dsl.diagnostics import counted, quoted
from laurus_dsl.display.answers import note, show_search
from laurus_dsl.display.cells import length_text, value_text
from laurus_dsl.display.hits import field_order
from laurus_dsl.display.maps import map_lines, points_in
from laurus_dsl.display.problems import print_diagnostics, print_lines
from laurus_dsl.errors import UsageError
from laurus_dsl.exporting.export import opened
from laurus_dsl.geodesy import LatLon
from laurus_dsl.index.results import Hit
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q
from laurus_shell.reads import may_write
from laurus_shell.session import Session

MOST_HITS = 100_000
_LONGEST_VALUE = 300
_MARKS = "123456789" + ascii_lowercase
_POINTS = (FieldType.GEO, FieldType.GEO3D)


def draw_map(session: Session, query: str | None = None, output: str | None = None) -> None:
    index, text = session.connected(), query or session.last_query or "*"
    request = replace(session.request(text), fields=None)
    compiled, chosen = index.compile(request), session.settings.fields
    pipeline = compiled.goal.pipeline
    if pipeline.is_table:
        raise UsageError("A map needs documents, and this pipeline gives a table.")
    field = _point_field(compiled.query, index.schema, chosen, pipeline.columns)
    if output and not output.lower().endswith((".html", ".htm")):
        raise UsageError(f"The map is a web page, so end {quoted(output)} with .html.")
    if output and not may_write(session, output):
        return
    names = chosen or field_order(index.schema)
    page = index.search(request)
    # A vector clause ranks every document, so only its page counts as hits.
    scan = None if compiled.query.vectors else index.scan(replace(request, sort=None))
    hits = iter(page.hits if scan is None else scan)
    found = [
        (points_in(hit.fields.get(field.name)), output and _values(hit, names, index.schema))
        for hit in islice(hits, MOST_HITS)
    ]
    if not found:
        show_search(index, request, "table")  # It says why there are none.
        return
    markers = [(point, values or []) for points, values in found for point in points]
    if not markers:
        raise UsageError(f"None of the hits has a {quoted(field.name)}.")
    summary = f"{counted(len(markers), 'point')} of {quoted(field.name)}"
    if output:
        from laurus_dsl.exporting.map_page import map_page

        with opened(output) as file:
            file.write(map_page(f"{text[:200]} · {counted(len(markers), 'point')}", markers))
        note(f"Wrote {summary} to {output}.", "")
    else:
        points = [point for point, _ in markers]
        print_lines(_lines(points, page.hits, field, names, index.schema), stderr=False)
        note(f"{summary}. `\\map --output FILE.html` writes a page with a real map.")
    print_diagnostics(text, page.diagnostics if scan is None else scan.diagnostics)
    if unplaced := sum(not points for points, _ in found):
        note(f"Hits without a point: {unplaced:,}.")
    if next(hits, None) is not None:
        note(f"A map has a limit of {MOST_HITS:,} hits, and the rest are left out.", "yellow")


def _point_field(
    query: q.TypedQuery, schema: Schema, chosen: list[str] | None, kept: Sequence[Field] | None
) -> Field:
    """The first that the setting `fields` or the query names, or else the first 2D one."""
    leaves = q.leaves(query.lexical) if query.lexical else ()
    named = [*(chosen or ()), *(leaf.field.name for leaf in leaves if isinstance(leaf, q.Leaf))]
    fields = [f for kind in _POINTS for f in kept or schema.fields.values() if f.kind == kind]
    stored = {field.name: field for field in fields if field.stored}
    if not stored:
        raise UsageError("A map needs a stored Geo or Geo3d field, and these hits have none.")
    return next(stored[name] for name in (*named, *stored) if name in stored)


def _values(hit: Hit, names: Sequence[str], schema: Schema) -> list[tuple[str, str]]:
    values = [("id", hit.id)]
    if hit.distance is not None:
        values.append(("distance", length_text(hit.distance)))
    for name in names:
        if name in hit.fields and name not in schema.vector_fields:
            text = value_text(hit.fields[name], whole=False)
            values.append((name, text[:_LONGEST_VALUE] + "…" * (len(text) > _LONGEST_VALUE)))
    return values


def _lines(
    points: list[LatLon], page: list[Hit], field: Field, names: Sequence[str], schema: Schema
) -> Iterator[str]:
    """The map, and a key to the hits of the first page."""
    columns, rows = shutil.get_terminal_size()
    placed = (hit for hit in page if hit.fields.get(field.name))
    marked = dict(zip(_MARKS, placed, strict=False))
    marks = {mark: points_in(hit.fields[field.name])[0] for mark, hit in marked.items()}
    yield from map_lines(points, marks, columns, max(rows - len(marks) - 7, 12))
    for mark, hit in marked.items():
        line = "  ".join([mark, *(text for _, text in _values(hit, names, schema)[:3])])
        yield line if len(line) < columns else line[: columns - 2] + "…"
