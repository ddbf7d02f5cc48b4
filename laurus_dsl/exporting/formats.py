"""The formats of an export, and its bytes in those that are text."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import PurePath
from typing import Any

import msgspec

from laurus_dsl.diagnostics import quoted
from laurus_dsl.display.hits import hit_record, hit_table, in_order
from laurus_dsl.display.records import csv_lines, json_lines
from laurus_dsl.errors import UsageError
from laurus_dsl.geodesy import ecef_to_wgs84
from laurus_dsl.index.results import Hit, Table
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.types import FieldType

_EXTENSIONS = ("jsonl", "json", "csv", "tsv", "parquet", "geojson")
FORMATS = (*_EXTENSIONS, "excel-csv")


def format_for(path: str | None) -> str:
    """The format that a file's extension names. A pipe or a device has none, and gets `jsonl`."""
    extension = PurePath(path or "").suffix.lower().removeprefix(".")
    if extension in ("", "ndjson"):
        return "jsonl"
    if extension not in _EXTENSIONS:
        is_excel = extension.startswith("xls")
        raise UsageError(
            f"Cannot export to a {quoted('.' + extension)} file. "
            + (
                "For Excel, write a .csv file with --format excel-csv."
                if is_excel
                else f"End its name with one of .{', .'.join(_EXTENSIONS)}, or pass --format."
            )
        )
    return extension


def text_chunks(
    hits: Iterable[Hit], schema: Schema, names: Sequence[str], format: str
) -> Iterator[bytes]:
    """`names` are the fields to write, in order."""
    match format:
        case "jsonl":
            return json_lines(map(hit_record, hits))
        case "json":
            return _array(b"[", map(hit_record, hits), b"]")
        case "geojson":
            opening = b'{"type":"FeatureCollection","features":['
            return _array(opening, _features(hits, schema, names), b"]}")
    return _delimited(*hit_table(hits, names), format)


def table_chunks(table: Table, format: str) -> Iterator[bytes]:
    match format:
        case "jsonl":
            return json_lines(table.rows)
        case "json":
            return _array(b"[", table.rows, b"]")
        case "geojson":
            raise UsageError("GeoJSON needs documents, and this pipeline gives a table.")
    return _delimited(table.columns, (row.values() for row in table.rows), format)


def _delimited(header: list[str], rows: Iterable[Iterable[Any]], format: str) -> Iterator[bytes]:
    match format:
        case "excel-csv":  # Without the mark, Excel reads the file in the system's code page.
            return chain([codecs.BOM_UTF8], csv_lines(header, rows))
        case "csv":
            return csv_lines(header, rows)
        case "tsv":
            return csv_lines(header, rows, separator="\t")
    raise UsageError(f"There is no format {quoted(format)}. Choose from {', '.join(FORMATS)}.")


def _array(opening: bytes, items: Iterable[Any], closing: bytes) -> Iterator[bytes]:
    yield opening
    for position, item in enumerate(items):
        yield (b",\n" if position else b"\n") + msgspec.json.encode(item)
    yield b"\n" + closing + b"\n"


def _features(hits: Iterable[Hit], schema: Schema, names: Sequence[str]) -> Iterator[Any]:
    """The first Geo field is the geometry, or else the first Geo3d one."""
    fields = [schema.fields[name] for name in names if not schema.fields[name].multi_valued]
    points = [f for kind in (FieldType.GEO, FieldType.GEO3D) for f in fields if f.kind == kind]
    if not points:
        raise UsageError("GeoJSON needs a Geo or Geo3d field, and this export has none.")
    return (_feature(hit, points[0].name) for hit in hits)


def _feature(hit: Hit, name: str) -> dict[str, Any]:
    properties = in_order(hit.fields)
    point, geometry = properties.get(name), None
    if point and "lat" in point:
        geometry = {"type": "Point", "coordinates": [point["lon"], point["lat"]]}
        del properties[name]
    elif point:  # Converting rounds, so the exact point stays among the properties.
        lat, lon, altitude = ecef_to_wgs84(**point)
        geometry = {"type": "Point", "coordinates": [lon, lat, altitude]}
    return {
        "type": "Feature",
        "id": hit.id,
        "geometry": geometry,
        "geometry_name": name,
        "properties": properties,
    }
