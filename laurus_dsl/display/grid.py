"""Rows and columns as text: fitted to a terminal, and whole anywhere else."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

from laurus_dsl.diagnostics import Span
from laurus_dsl.display.cells import Cell
from laurus_dsl.display.problems import printable, text_width

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

_GAP = "  "
_NARROWEST_TEXT = 14
_LINES_PER_VALUE = 4
_SHORT_VALUE = 26
_MATCH_STYLE = "bold yellow"
_SHOWN_BREAKS = str.maketrans("\n\r\t", "↵  ")


class Column(NamedTuple):
    name: str
    cells: Sequence[Cell]
    right: bool = False
    #: Whether the cells still make sense when they are cut; numbers and points do not.
    cuttable: bool = False
    style: str = ""


def terminal_width() -> int | None:
    """The width of standard output, or None if it is no terminal."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def print_grid(columns: Sequence[Column], *, vertical: bool = False, first: int = 1) -> str:
    """Print a table, or else records numbered from `first`, and return a remark if one is due.

    Records that were asked for with `vertical` are never cut, and have one value a line.
    """
    width = terminal_width()
    if width is None:
        lines = _plain_records(columns, first) if vertical else _plain_table(columns)
        sys.stdout.writelines(f"{line}\n" for line in lines)
        return ""
    from rich.console import Console  # Only terminals pay for this import.

    console = Console(width=width)
    layout = _TerminalLayout(columns, console, whole=vertical)
    widths = None if vertical else layout.widths()
    for text in layout.table(widths) if widths else layout.records(first):
        console.print(text, soft_wrap=True)
    if layout.cut:
        return "… marks a cut. The vertical format shows values whole."
    return "" if widths or vertical else "Too wide for a table. Choose fewer fields to get one."


def _padded(text: str, width: int, right: bool = False) -> str:
    room = " " * (width - text_width(text))
    return room + text if right else text + room


def _plain_table(columns: Sequence[Column]) -> Iterator[str]:
    padded = []
    for column in columns:
        name, *texts = map(printable, (column.name, *(cell.text for cell in column.cells)))
        # One long text must not make every other row as long.
        width = max(text_width(name), min(max(map(text_width, texts), default=0), 80))
        padded.append([_padded(text, width, column.right) for text in (name, "-" * width, *texts)])
    return (_GAP.join(row).rstrip(" ") for row in zip(*padded, strict=True))


def _plain_records(columns: Sequence[Column], first: int) -> Iterator[str]:
    names = [printable(column.name) for column in columns]
    width = max(map(text_width, names))
    for number, row in enumerate(zip(*(column.cells for column in columns), strict=True), first):
        yield f"-- {number} --"
        for name, cell in zip(names, row, strict=True):
            if cell.text:
                yield f"{_padded(name, width)}{_GAP}{printable(cell.text)}"


class _TerminalLayout:
    """Lays columns out for one console, and notes whether it had to cut."""

    def __init__(self, columns: Sequence[Column], console: Console, *, whole: bool) -> None:
        self.columns, self.console, self.whole = columns, console, whole
        self.names = [printable(column.name) for column in columns]
        self.cut = False

    def widths(self) -> list[int] | None:
        """Each column's width, the widest texts giving way first; None if no table fits."""
        limit = self.console.width
        wanted, least = [], []
        for name, column in zip(self.names, self.columns, strict=True):
            wanted.append(max(text_width(name), self.widest(column)))
            narrowest = max(text_width(name), _NARROWEST_TEXT)
            least.append(min(wanted[-1], narrowest) if column.cuttable else wanted[-1])
        room = limit - len(_GAP) * (len(wanted) - 1)
        for cap in range(limit, 0, -1):
            widths = [max(low, min(high, cap)) for low, high in zip(least, wanted, strict=True)]
            if sum(widths) <= room:
                return widths
        return None

    def table(self, widths: list[int]) -> Iterator[Text]:
        from rich.text import Text

        sized = list(zip(self.columns, widths, strict=True))
        names = (_padded(n, w, c.right) for n, (c, w) in zip(self.names, sized, strict=True))
        yield Text(_GAP.join(names).rstrip(), "bold")
        yield Text(_GAP.join("─" * width for column, width in sized if column.name), "dim")
        for row in zip(*(column.cells for column in self.columns), strict=True):
            texts = []
            for cell, (column, width) in zip(row, sized, strict=True):
                text = self.text(cell, column, width)
                text.align("right" if column.right else "left", width)
                texts.append(text)
            line = Text(_GAP).join(texts)
            line.rstrip()
            yield line

    def records(self, first: int) -> Iterator[Text]:
        from rich.text import Text

        limit = self.console.width
        indent = min(max(map(text_width, self.names)), limit // 2)
        lines = self.side_by_side(indent)
        for row in range(len(self.columns[0].cells)):
            yield Text(f"── {first + row} ".ljust(limit, "─"), "dim")
            for places in lines:
                line = Text()
                for start, name, column in places:
                    cell = column.cells[row]
                    if cell.text:
                        *wrapped, last = self.labelled(name, indent, cell, column)
                        yield from wrapped
                        line.pad_right(start - line.cell_len)
                        line.append(last)
                if line:
                    yield line

    def side_by_side(self, indent: int) -> list[list[tuple[int, str, Column]]]:
        """Each line of a record as (position, name, column). Short values share a line."""
        limit = self.console.width
        step = limit if self.whole else limit // max(1, limit // (indent + _SHORT_VALUE))
        lines: list[list[tuple[int, str, Column]]] = []
        start = limit
        for name, column in zip(self.names, self.columns, strict=True):
            width = indent + len(_GAP) + self.widest(column)
            if start + width > limit:
                lines.append([])
                start = 0
            lines[-1].append((start, name, column))
            start += ceil((width + len(_GAP)) / step) * step
        return lines

    def widest(self, column: Column) -> int:
        limit = self.console.width
        return max((text_width(_shown(cell.text[: 2 * limit])) for cell in column.cells), default=0)

    def labelled(self, name: str, indent: int, cell: Cell, column: Column) -> Iterator[Text]:
        from rich.text import Text

        width = max(self.console.width - indent - len(_GAP), 2)
        text = self.text(cell, column, None if self.whole else width * _LINES_PER_VALUE)
        for line in [text] if text.cell_len <= width else text.wrap(self.console, width):
            line.rstrip()
            label = Text(name, "bold")
            label.truncate(indent, overflow="ellipsis", pad=True)
            yield Text.assemble(label, _GAP, line)
            name = ""

    def text(self, cell: Cell, column: Column, width: int | None) -> Text:
        """A cell in at most `width` columns, starting late enough to show its first match."""
        from rich.text import Text

        raw, start, end = cell.text, 0, len(cell.text)
        if width is not None:
            if cell.highlights and text_width(_shown(raw[: width + 1])) > width:
                start = _snippet_start(raw, cell.highlights[0], width)
            end = min(end, start + 2 * width)
        text = Text("…" if start else "", column.style)
        position = start
        for match in cell.highlights:
            low, high = max(match.start, position), min(match.end, end)
            if low < high:
                text.append(_shown(raw[position:low]))
                text.append(_shown(raw[low:high]), _MATCH_STYLE)
                position = high
        text.append(_shown(raw[position:end]) + "…" * (end < len(raw)))
        if width is not None and (start or end < len(raw) or text.cell_len > width):
            self.cut = True
            text.truncate(width, overflow="ellipsis")
        return text


def _shown(text: str) -> str:
    return text if text.isprintable() else printable(text.translate(_SHOWN_BREAKS))


def _snippet_start(raw: str, match: Span, width: int) -> int:
    if match.end < width and text_width(_shown(raw[: match.end])) < width:
        return 0
    # Some words before the match, and more of them if the text ends soon after it.
    after = text_width(_shown(raw[match.start : match.start + width]))
    spare = width - 1 - after if after < width else (width - (match.end - match.start)) // 3
    start = match.start
    while start and text_width(_shown(raw[start - 1 : match.start])) <= spare:
        start -= 1
    space = raw.find(" ", max(start - 1, 0), match.start)
    return space + 1 if start and space >= 0 else start
