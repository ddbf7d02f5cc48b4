"""Split CSV and TSV into rows of cells, as spreadsheets and programs write them."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, compress, islice

from laurus_dsl.errors import DocumentError
from laurus_dsl.loading.batches import BATCH_CHARACTERS, LONGEST_ROW, Dialect, check_width, too_long
from laurus_dsl.loading.options import LoadOptions
from laurus_dsl.loading.report import LoadReport
from laurus_dsl.loading.tables import HEAD_ROWS, Cells, Row, Table, find_header

_SEPARATORS = "\t;,|"
_SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*\s*', re.IGNORECASE)
_is_enclosed = re.compile(r'"(?:[^"]|"")*+"').fullmatch
_opens_a_quote = re.compile(r'(?:^|\t) *"').search
_MOST_LINES_IN_A_CELL = 200


def delimited_table(lines: Iterator[str], options: LoadOptions, report: LoadReport) -> Table:
    """Finds the separator and the header in the first lines."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    head: list[str] = []
    size = 0
    for line in lines:
        head.append(line)
        size += len(line)
        if len(head) >= HEAD_ROWS or size > BATCH_CHARACTERS:
            break
    separators = _SEPARATORS
    if head and (declared := _SEPARATOR_LINE.fullmatch(head[0])):
        separators, head[0] = declared[1], "\n"
    (*_, width), start, separator = max(
        ((*_fit(head, separator, options), separator) for separator in separators),
        key=lambda found: found[0],
    )
    source: Iterable[str] = chain(head, lines)
    if separator == "\t" and options.quotes != "csv" and head:
        # Only a writer that quotes as in CSV would put a column's name in quotes.
        names = () if options.columns else head[start - 1].split("\t")
        if options.quotes or not any(_is_enclosed(name.strip()) for name in names):
            source = _quotes_as_text(source, width, report.tallies, sure=bool(options.quotes))
    rows = _csv_rows(source, separator, start)
    return Table(rows, options.columns, Dialect(False, True, separator), report)


def _fit(
    head: list[str], separator: str, options: LoadOptions
) -> tuple[tuple[bool, bool, int, int], int]:
    """How well `separator` fits the first lines, and the line on which the table starts."""
    lines: Iterable[str] = head
    if separator == "\t" and options.quotes != "csv":
        width = len(options.columns) or max((line.count("\t") + 1 for line in head[:1]), default=0)
        if options.columns or options.quotes or not _opens_a_quote("".join(head[:1])):
            lines = _quotes_as_text(head, width, Counter(), sure=bool(options.quotes))
    rows: list[Row] = []
    # An error means the wrong separator, or a quoted cell that runs on below these lines.
    with suppress(DocumentError):
        rows.extend(_csv_rows(lines, separator))
    if not options.columns:
        return find_header(rows, options)
    fitting = sum(len(cells) == len(options.columns) for _, cells, _ in rows)
    return (bool(fitting), any(cells[1:] for _, cells, _ in rows), fitting, len(options.columns)), 1


def _quotes_as_text(
    source: Iterable[str], width: int, tallies: Counter[str], *, sure: bool
) -> Iterator[str]:
    """Respell TSV, where a quote is a character like any other, for the CSV reader.

    Spreadsheets do enclose a cell that holds a quote, a tab or a line break. Unless `sure` that
    they did not, that is recognised by the doubled quote, or by lines that are not rows otherwise.
    """
    lines = iter(source)
    ahead: deque[str] = deque()

    def following() -> Iterator[str]:
        yield from list(ahead)
        for line in islice(lines, _MOST_LINES_IN_A_CELL - len(ahead)):
            ahead.append(line)
            yield line

    while line := ahead.popleft() if ahead else next(lines, ""):
        if '"' not in line or not _opens_a_quote(line):
            yield line
            continue
        reader = csv.reader(chain([line], following()), delimiter="\t", strict=True)
        row = []
        with suppress(csv.Error):
            if not sure and len(next(reader)) == width:
                row = [line, *islice(ahead, reader.line_num - 1)]
        if any(each.strip() and each.count("\t") + 1 != width for each in row) or (
            row[1:] and not row[-1].strip('"\r\n')
        ):
            yield line
            yield from (ahead.popleft() for _ in row[1:])
            continue
        text = line.rstrip("\r\n")
        cells = [cell.strip(" ") for cell in text.split("\t")]
        kept = [
            cell.startswith('"') and (sure or not (_is_enclosed(cell) and '""' in cell))
            for cell in cells
        ]
        if not sure and any(map(_is_enclosed, compress(cells, kept))):
            tallies["Kept the quotes around a cell as text; --quotes csv removes them"] += 1
        spelled = (_in_quotes(c) if keep else c for c, keep in zip(cells, kept, strict=True))
        yield "\t".join(spelled) + line[len(text) :]


def _csv_rows(source: Iterable[str], separator: str, start: int = 1) -> Iterator[Row]:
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
