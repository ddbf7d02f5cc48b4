"""Rows of cells as a table: its header, its ragged rows and its totals."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import isclose
from typing import Any

from laurus_dsl.diagnostics import counted, quoted
from laurus_dsl.display.records import FORMULA, TOTAL, is_label, needs_quotes
from laurus_dsl.errors import DocumentError, UsageError
from laurus_dsl.loading.batches import (
    BATCH_CHARACTERS,
    BATCH_ROWS,
    MOST_COLUMNS,
    Batch,
    Dialect,
    check_width,
)
from laurus_dsl.loading.names import ID_NAMES, folded
from laurus_dsl.loading.options import DecimalMark, LoadOptions
from laurus_dsl.loading.report import LoadReport
from laurus_dsl.schema.numbers import plain_number

#: None is no value, and "" is empty text. Only a workbook has cells that are not text.
type Cells = list[Any]
type Row = tuple[int, Cells, str]  # Its first line, its cells, and its text if the file has any.

#: How many rows are searched for the header.
HEAD_ROWS = 50
_amount = re.compile(r"[-−]?\d(?:[\d.,\s'’]*\d)?").search
_MARKS: tuple[DecimalMark, ...] = ("point", "comma")


@dataclass
class Table:
    #: The rows that are not empty, from the header on.
    rows: Iterator[Row]
    #: The column names, if no row has them.
    columns: Sequence[str]
    dialect: Dialect
    report: LoadReport

    def batches(self, earlier: Iterable[Batch]) -> Iterator[Batch]:
        """`earlier` gives again the batches that have been yielded."""
        report = self.report
        first = (0, list(self.columns), "") if self.columns else next(self.rows, None)
        if first is None:
            return
        header_line, header, header_text = first
        if header_line > 1:
            report.notes.append(
                f"The header is on {report.unit} {header_line}; rows start below it."
            )
        names = self._column_names(header, header_line)
        width = len(names)
        lines: list[int] = []
        rows: list[Cells] = []
        size, is_data = 0, False
        quotes_all = bool(header_text) and _quotes_all(header, header_text)
        for line, cells, text in self.rows:
            # Exports quote an id that would make its row look like the header or like totals.
            quoted_id = text[:1] == '"' != header_text[:1] and not _quotes_all(cells, text)
            if "" in cells and (quotes_all or _quotes_all(cells, text)):
                cells = [cell or None for cell in cells]
            if cells == header and not quoted_id:  # Files joined end to end repeat it.
                report.tallies["Skipped repeats of the header"] += 1
                continue
            if len(cells) != width:
                if len(cells) < width or any(cell not in (None, "") for cell in cells[width:]):
                    report.refuse(line, self._ragged(len(cells), width, header_line))
                    continue
                del cells[width:]
            if len(rows) >= BATCH_ROWS or size > BATCH_CHARACTERS:
                yield self._batch(names, lines, rows)
                lines, rows, size = [], [], 0
            lines.append(line)
            rows.append(cells)
            size, is_data = size + len(text), quoted_id
        if not rows or is_data or not _is_labelled_total(rows[-1]):
            yield self._batch(names, lines, rows)
            return
        yield self._batch(names, lines[:-1], rows[:-1])
        if _holds_a_sum(dict(zip(names, rows[-1], strict=True)), earlier):
            report.refuse(lines[-1], "This looks like a row of totals. Delete it.")
        else:
            report.notes.append(
                f"Took {report.unit} {lines[-1]} as a row like any other: it is named like a row "
                "of totals, but holds no column's sum."
            )
            yield self._batch(names, lines[-1:], rows[-1:])

    def _ragged(self, cells: int, width: int, header_line: int) -> str:
        names = f"the header on {self.report.unit} {header_line}" if header_line else "--columns"
        separator, hint = self.dialect.separator, ""
        if separator and cells > width:
            hint = f" Put text that holds {quoted(separator)} in double quotes."
        return f"The row has {counted(cells, 'cell')}, but {names} has {width}.{hint}"

    def _column_names(self, header: Cells, line: int) -> list[str]:
        texts = ["" if name is None else _unguarded(str(name)).strip() for name in header]
        named = (number for number, name in enumerate(texts, 1) if name)
        # A sheet's rows are all as wide as its widest, so a column there may lack a name.
        width = max(named, default=1) if line and self.dialect.separator else len(texts)
        check_width(width)
        names = [name or f"column_{number}" for number, name in enumerate(texts[:width], 1)]
        name, count = Counter(names).most_common(1)[0]
        if count > 1:
            repeated = f"names {quoted(name)} more than once."
            if not line:
                raise UsageError(f"--columns {repeated}")
            raise DocumentError(f"{self.report.unit} {line}: the header {repeated}")
        return names

    def _batch(self, names: list[str], lines: list[int], rows: list[Cells]) -> Batch:
        cells = zip(*rows, strict=True) if rows else [()] * len(names)
        columns = (list(each) if self.dialect.typed else _all_unguarded(each) for each in cells)
        return Batch(lines, dict(zip(names, columns, strict=True)))


def _quotes_all(cells: Cells, text: str) -> bool:
    """Whether a row's writer quotes every cell, needed or not, so that its `""` is no value."""
    present = [cell for cell in cells if cell is not None]
    return text.count('"') == sum(2 + 2 * cell.count('"') for cell in present) and not all(
        needs_quotes(cell) or is_label(cell) for cell in present
    )


def find_header(rows: list[Row], options: LoadOptions) -> tuple[tuple[bool, bool, int, int], int]:
    """How much the first rows look like a table, and the line of its header.

    The rows `Menu`, `id;name`, `a;tea` give ((True, True, 2, 2), 2): the header names the id
    column and has several cells, 2 rows have its width of 2, and it is on line 2.
    """
    renamed = [column for column, name in options.rename.items() if name in ID_NAMES]
    wanted = () if options.new_ids else [options.id] if options.id else renamed or ID_NAMES
    id_names = set(map(folded, wanted))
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


def _unguarded(cell: str) -> str:
    """Exports put an apostrophe before text that a spreadsheet would run as a formula."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _all_unguarded(cells: Iterable[str | None]) -> Cells:
    return [_unguarded(cell) if cell and cell[0] == "'" else cell for cell in cells]


def _is_labelled_total(cells: Cells) -> bool:
    label = next((cell for cell in cells if cell not in (None, "")), "")
    return bool(TOTAL.fullmatch(str(label)))


def _holds_a_sum(row: dict[str, Any], above: Iterable[Batch]) -> bool:
    """Whether some cell of `row` is the sum of its column, under either decimal mark."""
    sums = {(name, mark): 0.0 for name in row for mark in _MARKS if _number(row[name], mark)}
    for _, columns in above if sums else ():
        for name, mark in sums:
            sums[name, mark] += sum(_number(cell, mark) for cell in columns[name])
    # A sheet adds up its exact values, and saves them rounded.
    return any(
        isclose(sums[name, mark], _number(row[name], mark), rel_tol=1e-3) for name, mark in sums
    )


def _number(cell: Any, mark: DecimalMark) -> float:
    """A cell's amount without its currency or unit, or 0."""
    if not isinstance(cell, str):
        return float(cell or 0)
    found = _amount(cell)
    return float((found and plain_number(found[0], mark)) or 0)
