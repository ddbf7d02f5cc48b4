"""Output for programs: JSON, JSON Lines and CSV, always in UTF-8."""

import re
import sys
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from laurus_dsl.diagnostics import Diagnostic
from laurus_dsl.display.problems import printable

FORMATS = ("table", "vertical", "json", "jsonl", "csv")
FOR_PEOPLE = FORMATS[:2]

#: Text that a spreadsheet would run. Apostrophes before it count, so that the guard can be undone.
FORMULA = re.compile(r"'*\s*[=+\-@\t\r\n＝＋－＠]")
#: The first cell of a spreadsheet's row of totals.
TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|合計|総計):?", re.IGNORECASE)
#: A row that starts with such a cell could be taken for totals or for a repeat of the header.
is_label = re.compile(f"_?id|{TOTAL.pattern}", re.IGNORECASE).fullmatch
# Spreadsheets in some languages split at `;`, and readers trim spaces that are not in quotes.
needs_quotes = re.compile(r'[",;|\t\r\n]|\A\s|\s\Z|\A\Z').search
_encode = msgspec.json.Encoder().encode
_beyond_ascii = re.compile(r"[^\x00-\x7e]+").sub


def json_text(value: Any) -> bytes:
    return msgspec.json.format(_encode(value)) + b"\n"


def json_lines(values: Iterable[Any]) -> Iterator[bytes]:
    return (_encode(value) + b"\n" for value in values)


def csv_lines(
    header: Sequence[str], rows: Iterable[Iterable[Any]], separator: str = ","
) -> Iterator[bytes]:
    names = list(map(_csv_cell, header))
    cell = _csv_cell if separator == "," else _tsv_cell
    if separator == "\t" and names[1:] and names[-1][0] != '"':
        # In TSV a quote is usually text. One in the header tells a reader that they enclose cells.
        names[-1] = f'"{names[-1]}"'
    yield (separator.join(names) + "\n").encode()
    for row in rows:
        cells = list(map(cell, row))
        if is_label(cells[0]):
            cells[0] = f'"{cells[0]}"'
        yield (separator.join(cells) + "\n").encode()


def _tsv_cell(value: Any) -> str:
    """With tabs nothing tells the decimal mark, so 1.234, which could be 1234, is `1.2340`."""
    text = _csv_cell(value)
    return text + "0" if type(value) is float and text[-4:-3] == "." else text


def _csv_cell(value: Any) -> str:
    kind = type(value)
    if kind is int or kind is float:
        return repr(value)
    if value is None:
        return ""
    if kind is not str:
        value = (b64encode(value) if kind is bytes else _encode(value)).decode()
    if FORMULA.match(value):
        value = "'" + value
    return '"' + value.replace('"', '""') + '"' if needs_quotes(value) else str(value)


def diagnostic_records(diagnostics: Iterable[Diagnostic]) -> list[dict[str, Any]]:
    keys = ("rule", "severity", "span", "message", "hints")
    return [{key: getattr(found, key) for key in keys} for found in diagnostics]


def write_out(chunks: Iterable[bytes], format: str = "json") -> None:
    """Write to standard output. On a terminal, control characters are spelled out."""
    sys.stdout.flush()
    if sys.stdout.isatty():
        chunks = (_escape_controls(chunk.decode(), format).encode() for chunk in chunks)
    sys.stdout.buffer.writelines(chunks)
    sys.stdout.buffer.flush()


def _escape_controls(text: str, format: str) -> str:
    if format == "csv":
        return "\n".join(map(printable, text.split("\n")))
    from json import dumps

    # The encoder has already escaped what lies below the space.
    return _beyond_ascii(lambda run: run[0] if run[0].isprintable() else dumps(run[0])[1:-1], text)


def print_json(value: Any, format: str = "json") -> None:
    """Indented, or on one line for `jsonl`."""
    write_out(json_lines([value]) if format == "jsonl" else [json_text(value)])
