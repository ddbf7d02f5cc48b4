"""Read one sheet of a workbook. That needs the `excel` extra."""

import zipfile
from collections.abc import Iterator
from datetime import timedelta
from itertools import chain, islice
from typing import Any, BinaryIO

from laurus_dsl.diagnostics import quoted
from laurus_dsl.display.problems import listed
from laurus_dsl.errors import DocumentError, UsageError
from laurus_dsl.loading.batches import Dialect
from laurus_dsl.loading.formats import MEGABYTE, too_large
from laurus_dsl.loading.names import matching
from laurus_dsl.loading.options import LoadOptions
from laurus_dsl.loading.report import LoadReport
from laurus_dsl.loading.tables import HEAD_ROWS, Row, Table, find_header

_EXACT_INTEGERS = 2**53


def sheet_table(stream: BinaryIO, options: LoadOptions, report: LoadReport) -> Table:
    try:
        import python_calamine as calamine
    except ImportError:
        raise UsageError(
            f"Reading {report.source} needs the `excel` extra. "
            'In a clone of laurus-dsl, run: pip install ".[excel]"'
        ) from None
    if _unpacked_size(stream) > options.max_unpacked * MEGABYTE:
        raise too_large(options.max_unpacked)
    stream.seek(0)
    try:
        with calamine.CalamineWorkbook.from_filelike(stream) as workbook:
            visible = [
                sheet.name
                for sheet in workbook.sheets_metadata
                if sheet.visible == calamine.SheetVisibleEnum.Visible
                and sheet.typ == calamine.SheetTypeEnum.WorkSheet
            ]
            name = _chosen_sheet(workbook.sheet_names, visible, options.sheet, report)
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    except calamine.CalamineError as error:
        raise DocumentError(
            f"it is damaged, encrypted, too large or not a workbook ({error})."
        ) from None
    rows = _rows(sheet) if sheet.start else iter(())
    head = list(islice(rows, HEAD_ROWS))
    as_text = [
        (line, [None if c is None else str(c) for c in cells], "") for line, cells, _ in head
    ]
    start = 1 if options.columns else find_header(as_text, options)[1]
    below = chain((row for row in head if row[0] >= start), rows)
    return Table(below, options.columns, Dialect(typed=True, has_header=True), report)


def _unpacked_size(stream: BinaryIO) -> int:
    try:
        with zipfile.ZipFile(stream) as archive:
            return sum(part.file_size for part in archive.infolist())
    except zipfile.BadZipFile:  # An .xls is no zip.
        return 0
    except (NotImplementedError, ValueError) as error:
        raise DocumentError(f"it is a damaged workbook ({error}).") from None


def _chosen_sheet(
    names: list[str], visible: list[str], wanted: str | None, report: LoadReport
) -> str:
    if wanted is None:
        if not visible:
            raise DocumentError("it has no visible sheet. Name one with --sheet.")
        if visible[1:]:
            report.notes.append(
                f"Read the sheet {quoted(visible[0])} and not {listed(visible[1:])}; "
                "--sheet NAME chooses another."
            )
        return visible[0]
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    if found := matching(wanted, names) or numbered.get(wanted):
        return found
    raise UsageError(
        f"--sheet: {report.source} has no sheet {quoted(wanted)}. It has {listed(names)}."
    )


def _rows(sheet: Any) -> Iterator[Row]:
    """The rows that are not empty, numbered as the sheet does."""
    for number, read in enumerate(sheet.iter_rows(preserve_errors=True, empty_as_none=True), 1):
        cells = list(map(_cell, read[-sheet.width :]))
        if cells.count(None) < len(cells):
            yield number, cells, ""


def _cell(value: Any) -> Any:
    kind = type(value)
    if kind is str:
        return value.strip() or None
    if kind is float:  # A sheet has no other numbers.
        return int(value) if value.is_integer() and abs(value) < _EXACT_INTEGERS else value
    if value is None or kind in (int, bool):
        return value
    if kind is timedelta:
        return value.total_seconds()
    # A date or a time; or else an error, which is shown as the sheet shows it: `#DIV/0!`.
    return value.isoformat() if hasattr(value, "isoformat") else value.value
