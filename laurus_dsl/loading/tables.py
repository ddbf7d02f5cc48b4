"""Read CSV and TSV as spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain

from laurus_dsl.diagnostics import counted, quoted
from laurus_dsl.display.records import FORMULA, TOTAL, is_label, needs_quotes
from laurus_dsl.errors import DocumentError
from laurus_dsl.loading.batches import (
    BATCH_CHARACTERS,
    BATCH_ROWS,
    LONGEST_ROW,
    MOST_COLUMNS,
    Batch,
    check_width,
    too_long,
)
from laurus_dsl.loading.names import folded
from laurus_dsl.loading.report import LoadReport

#: None is no value, and "" is empty text.
type Cells = list[str | None]
type Row = tuple[int, Cells, str]  # Its first line, its cells, and its text in the file.

_SEPARATORS = "\t;,|"
_HEAD_LINES = 50
_SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*\s*', re.IGNORECASE)
_AMOUNT = re.compile(r"[\W\d]*")


class Table:
    """Finds the separator and the header in the first lines; iterating gives the rows below."""

    def __init__(self, lines: Iterator[str], id_names: Collection[str], report: LoadReport) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
        self._report = report
        head: list[str] = []
        size = 0
        for line in lines:
            head.append(line)
            size += len(line)
            if len(head) >= _HEAD_LINES or size > BATCH_CHARACTERS:
                break
        separators = _SEPARATORS
        if head and (declared := _SEPARATOR_LINE.fullmatch(head[0])):
            separators, head[0] = declared[1], "\n"
        wanted = {folded(name) for name in id_names}
        _, self._header_line, self.separator = max(
            ((*_find_header(head, separator, wanted), separator) for separator in separators),
            key=lambda found: found[0],
        )
        self._rows = _rows(chain(head, lines), self.separator, self._header_line)

    def __iter__(self) -> Iterator[Batch]:
        first = next(self._rows, None)
        if first is None:
            return
        header_line, header, header_text = first
        if header_line > 1:
            self._report.notes.append(f"The header is on line {header_line}; rows start below it.")
        names = _column_names(header, header_line)
        width = len(names)
        lines: list[int] = []
        rows: list[Cells] = []
        size, is_data = 0, False
        quotes_all = _quotes_all(header, header_text)
        for line, cells, text in self._rows:
            # Exports quote an id that would make its row look like the header or like totals.
            quoted_id = text[0] == '"' != header_text[0] and not _quotes_all(cells, text)
            if "" in cells and (quotes_all or _quotes_all(cells, text)):
                cells = [cell or None for cell in cells]
            if cells == header and not quoted_id:  # Files joined end to end repeat it.
                self._report.tallies["Skipped repeats of the header"] += 1
                continue
            if len(cells) != width:
                if len(cells) < width or any(cells[width:]):
                    self._report.refuse(line, self._ragged(len(cells), width, header_line))
                    continue
                del cells[width:]
            if len(rows) >= BATCH_ROWS or size > BATCH_CHARACTERS:
                yield _batch(names, lines, rows)
                lines, rows, size = [], [], 0
            lines.append(line)
            rows.append(cells)
            size, is_data = size + len(text), quoted_id
        if rows and not is_data and _is_totals(rows[-1]):
            rows.pop()
            self._report.refuse(lines.pop(), "This looks like a row of totals. Delete it.")
        yield _batch(names, lines, rows)

    def _ragged(self, cells: int, width: int, header_line: int) -> str:
        hint = f" Put text that holds {quoted(self.separator)} in double quotes."
        return (
            f"The row has {counted(cells, 'cell')}, but the header on line {header_line} "
            f"has {width}.{hint if cells > width else ''}"
        )


def _rows(source: Iterable[str], separator: str, start: int = 1) -> Iterator[Row]:
    """The rows that are not empty, from line `start` on, without spaces around their cells."""
    raw: list[str] = []
    line, size = start, 0

    def recorded() -> Iterator[str]:
        nonlocal size
        for number, text in enumerate(source, 1):
            if number >= start:
                raw.append(text)
                size += len(text)
                if size > LONGEST_ROW:
                    raise too_long(line)
                yield text

    reader = csv.reader(
        recorded(),
        delimiter=separator,
        quoting=csv.QUOTE_NOTNULL,
        skipinitialspace=True,
        strict=True,
    )
    try:
        for read in reader:
            cells: Cells = [cell and (cell.strip() or None) for cell in read]
            text = "".join(raw)
            if cells != read:
                # Spaces inside quotes are meant.
                check_width(len(cells))
                cells = [
                    whole if whole != bare and _in_quotes(whole) in text else bare
                    for whole, bare in zip(read, cells, strict=True)
                ]
            if any(cells):
                yield line, cells, text
            line += len(raw)
            size = 0
            raw.clear()
    except csv.Error:
        raise DocumentError(
            f"line {line}: a cell opens a double quote and does not end by closing it. "
            'Put the whole cell in quotes, and write a quote inside it as "".'
        ) from None


def _in_quotes(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def _quotes_all(cells: Cells, text: str) -> bool:
    """Whether a row's writer quotes every cell, needed or not, so that its `""` is no value."""
    present = [cell for cell in cells if cell is not None]
    return text.count('"') == sum(2 + 2 * cell.count('"') for cell in present) and not all(
        needs_quotes(cell) or is_label(cell) for cell in present
    )


def _find_header(
    head: list[str], separator: str, id_names: set[str]
) -> tuple[tuple[bool, bool, int, int], int]:
    """How well `separator` fits the first lines, and the line of the header under it.

    The lines `Menu`, `id;name`, `a;tea` give ((True, True, 2, 2), 2) for `;`: the header names
    the id column and has several cells, 2 rows have its width of 2, and it is on line 2.
    """
    rows: list[Row] = []
    # An error means the wrong separator, or a quoted cell that runs on below these lines.
    with suppress(DocumentError):
        rows.extend(_rows(head, separator))
    if not rows:
        return (False, False, 0, 0), 1
    filled = {line: sum(map(bool, cells)) for line, cells, _ in rows}
    usual = Counter(filled.values()).most_common(1)[0][0]
    # A title or a note above the table fills few cells; the header names the id column.
    wide = [row for row in rows if filled[row[0]] * 2 > usual]
    named = [row for row in wide if _names_id(row[1], id_names)]
    if named and any(_could_be_header(row, named[0], filled) for row in wide):
        named = []  # A value such as ID, for Indonesia, under a header with no id column.
    line, header, _ = (named or wide)[0]
    fitting = sum(len(cells) == len(header) for start, cells, _ in rows if start >= line)
    return (bool(named), len(header) > 1, fitting, len(header)), line


def _names_id(cells: Cells, id_names: set[str]) -> bool:
    return any(
        len(cell) < 200 and folded(cell) in id_names for cell in filter(None, cells[:MOST_COLUMNS])
    )


def _could_be_header(row: Row, header: Row, filled: dict[int, int]) -> bool:
    """Whether `row` is above `header`, and too much like it to be a title or a note."""
    (line, cells, _), (header_line, names, _) = row, header
    is_note = filled[line] <= 2 and header_line - 1 not in filled
    as_full = len(cells) == len(names) and filled[line] >= max(2, filled[header_line] - 1)
    return line < header_line and (len(names) == 1 or as_full) and not is_note


def _column_names(header: Cells, line: int) -> list[str]:
    width = max(number for number, name in enumerate(header, 1) if name)
    check_width(width)
    names = [
        _unguarded(name or "").strip() or f"column_{number}"
        for number, name in enumerate(header[:width], 1)
    ]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise DocumentError(f"line {line}: the header names {quoted(name)} more than once.")
    return names


def _unguarded(cell: str) -> str:
    """Exports put an apostrophe before text that a spreadsheet would run as a formula."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _batch(names: list[str], lines: list[int], rows: list[Cells]) -> Batch:
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    return Batch(
        lines,
        {
            name: [_unguarded(cell) if cell and cell[0] == "'" else cell for cell in cells]
            for name, cells in zip(names, columns, strict=True)
        },
    )


def _is_totals(cells: Cells) -> bool:
    label, *rest = filter(None, cells)
    return bool(
        rest and not all(cells) and TOTAL.fullmatch(label) and _AMOUNT.fullmatch("".join(rest))
    )
