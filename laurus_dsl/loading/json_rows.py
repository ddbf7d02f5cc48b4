"""Read JSON Lines, a JSON array, or objects one after another, in bounded memory."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, TextIO

from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import DocumentError
from laurus_dsl.loading.batches import (
    BATCH_CHARACTERS,
    BATCH_ROWS,
    LONGEST_ROW,
    Batch,
    bounded_lines,
    check_width,
    too_long,
)
from laurus_dsl.loading.geojson import (
    Features,
    is_collection,
    is_feature,
    point_kind,
    require_wgs84,
)
from laurus_dsl.loading.report import LoadReport
from laurus_dsl.nesting import NestingError, check_nesting, parse_json, parse_json_at
from laurus_dsl.schema.fields import Field

type Value = tuple[int, Any, int]  # Its first line, the value, and its length in characters.

#: How much of its first line tells what a file holds.
PEEK = 1 << 16
_CHUNK = 1 << 18
_SPACE = re.compile(r"[ \t\r\n]*")
_WRAPPERS = {"fields": {"id", "fields"}, "document": {"id", "score", "distance", "document"}}
# An object with none of these keys is a row as it stands.
_TELLING_KEYS = frozenset({*_WRAPPERS, "results", "features", "geometry"})
_may_be_collection = re.compile(r'"FeatureCollection"|"features"\s*:\s*\[\s*\{').search


def json_batches(
    start: str, line: int, text: TextIO, declared: Mapping[str, Field], report: LoadReport
) -> Iterator[Batch]:
    """`start` is what has been read of line `line`. Objects in `declared` fields stay whole."""
    features = Features(declared, report)
    lines: list[int] = []
    rows: list[dict[str, Any]] = []
    size = 0
    for number, value, length in _values(start, line, text, report):
        size += length
        is_plain = type(value) is dict and _TELLING_KEYS.isdisjoint(value)
        for record in (value,) if is_plain else _records(value):
            try:
                if not is_plain:
                    if is_collection(value) and not is_feature(record):
                        raise DocumentError('A feature needs "type": "Feature" and a `geometry`.')
                    record = features.record(record) if is_feature(record) else _unwrapped(record)
                rows.append(flat_row(record, declared))
            except DocumentError as error:
                report.refuse(number, str(error))
                continue
            lines.append(number)
            if len(rows) >= BATCH_ROWS or size > BATCH_CHARACTERS:
                yield batch_of(lines, rows)
                lines, rows, size = [], [], 0
    yield batch_of(lines, rows)


def _records(value: Any) -> Iterable[Any]:
    if is_collection(value):
        require_wgs84(value)
        return list(value["features"])
    return value["results"] if _is_search_output(value) else (value,)


def _is_search_output(value: Any) -> bool:
    """Whether this is what `search --format json` prints."""
    hits = value.get("results") if type(value) is dict and "id" not in value else None
    return type(hits) is list and all(type(hit) is dict and "document" in hit for hit in hits)


def batch_of(lines: list[int], rows: list[dict[str, Any]]) -> Batch:
    names = dict.fromkeys(chain.from_iterable(rows))
    check_width(len(names))
    return Batch(lines, {name: [row.get(name) for row in rows] for name in names})


def _unwrapped(record: Any) -> dict[str, Any]:
    if type(record) is not dict:
        raise DocumentError('A row must be a JSON object, such as {"id": "1", "title": "…"}.')
    for key, keys in _WRAPPERS.items():
        if type(record.get(key)) is dict and record.keys() <= keys:
            fields = record[key]
            if "id" in record:
                fields["_id"] = record["id"]
            return fields  # type: ignore[no-any-return]
    return record


def flat_row(record: dict[str, Any], declared: Collection[str]) -> dict[str, Any]:
    """`record` with a dotted key for each value of its nested objects."""
    if dict not in map(type, record.values()):
        return record
    row: dict[str, Any] = {}
    _flatten(record, "", declared, row)
    return row


def _flatten(
    record: dict[str, Any], prefix: str, declared: Collection[str], row: dict[str, Any]
) -> None:
    for key, value in record.items():
        name = prefix + key
        if type(value) is dict and name not in declared and not point_kind(value):
            _flatten(value, f"{name}.", declared, row)
        elif name in row:
            raise DocumentError(f"The row gives {quoted(name)} twice.")
        else:
            row[name] = value


def _values(start: str, line: int, text: TextIO, report: LoadReport) -> Iterator[Value]:
    # A feature collection is often one huge line, which must not be read whole.
    if start.lstrip().startswith("{") and (len(start) < PEEK or not _may_be_collection(start)):
        if not start.endswith(("\n", "\r")):
            start += text.readline(LONGEST_ROW)
        if _is_whole(start):
            return _one_a_line(chain([start], bounded_lines(text, line + 1)), line, report)
    return iter(_Stream(start, line, text))


def _is_whole(line: str) -> bool:
    """Whether the line holds one whole value. One that is too deep is a bad row, not a bad file."""
    try:
        parse_json(line, json.loads)
    except ValueError as error:
        return isinstance(error, NestingError)
    return True


def _one_a_line(lines: Iterator[str], first: int, report: LoadReport) -> Iterator[Value]:
    for number, line in enumerate(lines, first):
        try:
            value = parse_json(line)
        except ValueError:
            if line.isspace():
                continue
            try:
                # This says more about a fault, and reads NaN, so that its field can be named.
                value = parse_json(line, json.loads)
            except ValueError as error:
                report.refuse(number, _fault(error))
                continue
        yield number, value, len(line)


def _fault(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        rest = error.doc[error.pos : error.pos + 30].strip().partition("\n")[0]
        where = f"at {quoted(rest)}" if rest else "at the end"
        return f"Not valid JSON {where}: {error.msg.removesuffix(' at').lower()}."
    if isinstance(error, NestingError):
        return f"{error}."
    return "A number has too many digits."


class _Stream:
    """Values that may span lines or share one, and the items of those that are arrays."""

    def __init__(self, start: str, line: int, text: TextIO) -> None:
        self._buffer, self._position, self._line, self._text = start, 0, line, text
        self._decode = json.JSONDecoder().raw_decode

    def __iter__(self) -> Iterator[Value]:
        first = True
        while following := self._peek():
            if following == "[":
                for _ in self._items("]"):
                    yield self._value()
            elif following == "{" and first:
                yield from self._object()
            else:
                yield self._value()
            first = False

    def _items(self, closing: str) -> Iterator[None]:
        """Stops before each item of the array or object that opens here, for it to be read."""
        self._position += 1
        while self._peek() != closing:
            yield
            following = self._peek()
            if following == ",":
                self._position += 1
            elif following != closing:
                noun = "array" if closing == "]" else "object"
                raise DocumentError(
                    f"line {self._line}: the {noun} needs a comma or its closing bracket here."
                )
        self._position += 1

    def _object(self) -> Iterator[Value]:
        """The object that opens here. The features of a collection come first, one at a time."""
        line, size = self._line, 0
        members: dict[str, Any] = {}
        for _ in self._items("}"):
            _, key, _ = self._value()
            if type(key) is not str or self._peek() != ":":
                raise DocumentError(f'line {self._line}: Not valid JSON: expecting "key": value.')
            self._position += 1
            if self._peek() == "[" and key == "features":
                require_wgs84(members)
                members[key] = []
                # With sorted keys, `type` comes only after the features.
                kind = members.get("type", None if "id" in members else "FeatureCollection")
                for _ in self._items("]"):
                    found = self._value()
                    if is_feature(found[1]) and kind == "FeatureCollection":
                        yield found
                    else:
                        members[key].append(found[1])
                        size = self._grown(size + found[2], line)
            else:
                _, members[key], length = self._value()
                size = self._grown(size + length, line)
        try:
            check_nesting(members)
        except NestingError as error:
            raise DocumentError(f"line {line}: {_fault(error)}") from None
        yield line, members, size

    @staticmethod
    def _grown(size: int, line: int) -> int:
        if size > LONGEST_ROW:
            raise too_long(line)
        return size

    def _read_more(self) -> bool:
        rest = self._buffer[self._position :]
        more = self._text.read(max(_CHUNK, len(rest)))
        self._buffer, self._position = rest + more, 0
        return bool(more)

    def _advance(self, end: int) -> None:
        self._line += self._buffer.count("\n", self._position, end)
        self._position = end

    def _peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            space = _SPACE.match(self._buffer, self._position)
            assert space
            self._advance(space.end())
            if self._position < len(self._buffer) or not self._read_more():
                return self._buffer[self._position : self._position + 1]

    def _value(self) -> Value:
        while True:
            try:
                value, end = parse_json_at(self._buffer, self._position, self._decode)
                break
            except json.JSONDecodeError as error:
                cut_short = error.pos > len(self._buffer) - 12 or "Unterminated" in error.msg
                line = self._line + self._buffer.count("\n", self._position, error.pos)
                if cut_short and len(self._buffer) - self._position > LONGEST_ROW:
                    raise too_long(self._line) from None
                if not (cut_short and self._read_more()):
                    raise DocumentError(f"line {line}: {_fault(error)}") from None
            except ValueError as error:
                raise DocumentError(f"line {self._line}: {_fault(error)}") from None
        found = self._line, value, end - self._position
        self._advance(end)
        return found
