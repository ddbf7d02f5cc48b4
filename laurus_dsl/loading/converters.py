"""Read a column's cells for the type of its field."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from operator import is_not
from typing import Any

from laurus_dsl.diagnostics import quoted
from laurus_dsl.loading.cells import LOOSE_BOOLEANS, NO_VALUE
from laurus_dsl.loading.conventions import Conventions
from laurus_dsl.loading.geojson import without_altitude
from laurus_dsl.loading.report import LoadReport
from laurus_dsl.loading.survey import PLAIN_DATE, PLAIN_DECIMAL, PLAIN_INTEGER
from laurus_dsl.nesting import NestingError, parse_json
from laurus_dsl.schema.dates import iso_date
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.numbers import exact_number, plain_number
from laurus_dsl.schema.types import FieldType

#: What is wrong with rows of a batch, by position.
type Faults = dict[int, str]
type Converter = Callable[[list[Any], Faults], list[Any]]


def converter(column: str, field: Field, conventions: Conventions, report: LoadReport) -> Converter:
    """Only text is read here. Other values are left as they are, to be validated."""
    convert = _converter(column, field, conventions, report)
    if field.multi_valued:
        return lambda values, faults: convert(list(map(_items, values)), faults)
    if field.is_vector or field.analyzer.tokenizer == "universal":
        return lambda values, faults: convert(_without_empty_lists(values), faults)
    return convert


def members(key: str) -> Converter:
    """From each list of objects, the list of their values under `key`."""

    def convert(cell: Any) -> Any:
        objects = _items(cell)
        return _items([each.get(key) for each in objects]) if type(objects) is list else None

    return lambda values, faults: list(map(convert, values))


def _without_empty_lists(values: list[Any]) -> list[Any]:
    return [None if value == [] else value for value in values] if [] in values else values


def _items(cell: Any) -> Any:
    """A table holds a list as JSON in a cell. A null among its items is no item."""
    if type(cell) is str and cell.startswith("["):
        with suppress(ValueError):
            cell = parse_json(cell)
    return [item for item in cell if item is not None] if type(cell) is list else cell


def _converter(
    column: str, field: Field, conventions: Conventions, report: LoadReport
) -> Converter:
    # In a keyword field a list's items could never be found, so there validation refuses it.
    if field.is_analysed and not field.multi_valued:
        return lambda values, faults: _texts(column, values, report)
    reading = _reading(column, field, conventions)
    if reading is None:
        return lambda values, faults: values
    read, noun = reading
    if field.kind == FieldType.GEO:
        cells = _cell_reader(column, read, noun, report)
        return lambda values, faults: _without_altitudes(column, cells(values, faults), report)
    return _cell_reader(column, read, noun, report)


def _cell_reader(
    column: str, read: Callable[[str], Any], noun: str, report: LoadReport
) -> Converter:
    def convert(values: list[Any], faults: Faults) -> list[Any]:
        if str not in map(type, values):
            return values
        converted = values.copy()
        for position, text in enumerate(values):
            if type(text) is not str:
                continue
            if text in NO_VALUE:
                converted[position] = None
                if text:
                    report.tallies[f"Took {quoted(text)} in {quoted(column)} as no value"] += 1
                continue
            try:
                converted[position] = value = read(text)
            except NestingError as error:
                converted[position] = value = None
                faults.setdefault(position, f"{quoted(column)}: {error}.")
            except ValueError:
                converted[position] = value = None
            if value is None:
                faults.setdefault(position, f"{quoted(text)} in {quoted(column)} is not {noun}.")
        return converted

    return convert


def _reading(
    column: str, field: Field, conventions: Conventions
) -> tuple[Callable[[str], Any], str] | None:
    """How to read one cell, giving None for a bad one, and what a good one is."""
    if field.kind in (FieldType.INTEGER, FieldType.FLOAT):
        mark = conventions.decimal_mark(column)
        quick, is_plain = int, PLAIN_INTEGER
        if field.kind == FieldType.FLOAT and mark == "point":
            quick, is_plain = float, PLAIN_DECIMAL  # type: ignore[assignment]

        def number(text: str) -> Any:
            if is_plain(text):
                return quick(text)
            plain = plain_number(text.strip(), mark)
            return None if plain is None else exact_number(plain)

        return number, "a number" if mark == "point" else "a number with a decimal comma"
    if field.kind == FieldType.DATETIME:
        order = conventions.date_order(column)
        example = "31/01/2024" if order == "dmy" else "01/31/2024"

        def date(text: str) -> Any:
            if PLAIN_DATE(text):
                return text  # Validation refuses one that does not exist.
            is_epoch_seconds = text.isdecimal() and len(text) >= 9
            return int(text) if is_epoch_seconds else iso_date(text.strip(), order)

        return date, f"a date such as 2024-01-31 or {example}"
    if field.kind == FieldType.BOOLEAN:
        return lambda text: LOOSE_BOOLEANS.get(text.strip().lower()), "true or false"
    if field.kind == FieldType.GEO:
        return _point, 'a point such as {"lat": 35.5, "lon": 139.8}'
    if field.kind == FieldType.GEO3D:
        return _json_object, 'a point such as {"lat": 35.5, "lon": 139.8, "alt": 10}'
    if field.is_vector:
        return _vector, "a JSON list of numbers"
    return None


def _json_object(text: str) -> Any:
    value = parse_json(text)
    return value if isinstance(value, dict | list) else None


def _point(text: str) -> Any:
    if text.startswith(("[", "{")):
        return _json_object(text)
    # Without a point or a space, `35,5` is one number with a decimal comma.
    return text if "." in text or " " in text else None


def _without_altitudes(column: str, points: list[Any], report: LoadReport) -> list[Any]:
    flat = [without_altitude(point) if type(point) is dict else point for point in points]
    if dropped := sum(map(is_not, flat, points, strict=True)):
        report.tallies[f"Left out the altitude in {quoted(column)}, which is 2D"] += dropped
    return flat


def _vector(text: str) -> Any:
    """A vector, or else text to embed."""
    is_list = text.startswith("[") and text[1:].lstrip()[:1] in "-0123456789"
    return parse_json(text) if is_list else text


def _texts(column: str, values: list[Any], report: LoadReport) -> list[Any]:
    if {list, dict}.isdisjoint(map(type, values)):
        return values
    texts = values.copy()
    for position, value in enumerate(values):
        if isinstance(value, list | dict):
            texts[position] = json.dumps(value, ensure_ascii=False, default=str)
            report.tallies[f"Stored lists or objects in {quoted(column)} as JSON text"] += 1
    return texts


def points(
    columns: Sequence[str],
    parts: Sequence[list[Any]],
    kind: FieldType,
    faults: Faults,
    report: LoadReport,
) -> list[Any]:
    """Points from columns of latitudes, longitudes and perhaps altitudes."""
    made: list[Any] = []
    for position, (lat, lon, *altitude) in enumerate(zip(*parts, strict=True)):
        if lat is None or lon is None:
            made.append(None)
            if lat is not lon:
                missing = columns[lat is not None]
                faults.setdefault(position, f"Half a point: {quoted(missing)} has no value.")
        elif kind == FieldType.GEO:
            made.append((lat, lon))
        else:
            if altitude == [None]:
                report.tallies[f"Took an empty {quoted(columns[2])} as an altitude of 0"] += 1
            made.append({"lat": lat, "lon": lon, "alt": next(iter(altitude), None) or 0.0})
    return made
