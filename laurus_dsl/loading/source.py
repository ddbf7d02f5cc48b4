"""Turn a stream of bytes into batches of rows, whatever its format."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain, repeat
from typing import BinaryIO, TextIO

from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import DocumentError, UsageError
from laurus_dsl.loading.batches import LONGEST_ROW, RECORDS, Batch, Dialect, bounded_lines, too_long
from laurus_dsl.loading.delimited import delimited_table
from laurus_dsl.loading.formats import Format, format_of, undecodable, unpacked, why_not_text
from laurus_dsl.loading.json_rows import PEEK, json_batches
from laurus_dsl.loading.options import LoadOptions
from laurus_dsl.loading.report import LoadReport
from laurus_dsl.schema.fields import Field


@dataclass
class Source:
    """Can be iterated once. A bad row goes to the report; a bad file raises `DocumentError`."""

    stream: BinaryIO
    options: LoadOptions
    declared: Mapping[str, Field]
    report: LoadReport
    #: The batches given so far, which the caller keeps. A row of totals is checked against them.
    earlier: Iterable[Batch]
    #: Known once reading has begun.
    dialect: Dialect = RECORDS
    _size: int | None = None

    def __iter__(self) -> Iterator[Batch]:
        name = self.report.source
        format, compression = format_of(name, self.options.format)
        try:
            with ExitStack() as stack:
                is_binary = format in (Format.PARQUET, Format.EXCEL)
                if compression or (is_binary and not _size(self.stream)):
                    copy = unpacked(self.stream, compression, self.options.max_unpacked)
                    self.stream = stack.enter_context(copy)
                if is_binary:
                    yield from self._binary(format)
                else:
                    self._size = _size(self.stream)
                    yield from self._text(self._decoded(stack), format)
        except UnicodeError:
            raise DocumentError(f"{name} {undecodable(self.options.encoding)}") from None
        except OSError as error:
            raise UsageError(f"Cannot read {name}: {error.strerror or error}.") from None
        except DocumentError as error:
            joint = "," if str(error).startswith(self.report.unit) else ":"
            raise DocumentError(f"{name}{joint} {error}") from None

    def progress(self, rows: int) -> tuple[int, int | None]:
        """How much is read and how much there is: in bytes where they tell, or else in rows."""
        return (self.stream.tell(), self._size) if self._size else (rows, None)

    def _binary(self, format: Format | None) -> Iterator[Batch]:
        self.report.unit = "row"
        if format == Format.PARQUET:
            from laurus_dsl.loading.parquet import parquet_batches

            return parquet_batches(self.stream, self.declared)
        from laurus_dsl.loading.excel import sheet_table

        table = sheet_table(self.stream, self.options, self.report)
        self.dialect = table.dialect
        return table.batches(self.earlier)

    def _decoded(self, stack: ExitStack) -> TextIO:
        encoding = self.options.encoding
        # The stream is the caller's to close, so both wrappers let go of it.
        buffer = io.BufferedReader(self.stream, PEEK)  # type: ignore[type-var]
        stack.callback(lambda: buffer.closed or buffer.detach())
        if cause := why_not_text(buffer.peek(), encoding):
            raise DocumentError(f"it {cause}")
        try:
            text = io.TextIOWrapper(buffer, encoding=encoding, newline="")
        except LookupError:
            raise UsageError(f"--encoding: there is no encoding {quoted(encoding)}.") from None
        stack.callback(lambda: text.closed or text.detach())
        return text

    def _text(self, text: TextIO, format: Format | None) -> Iterator[Batch]:
        line = 1
        while (start := text.readline(PEEK)).isspace():
            line += start.endswith(("\n", "\r"))
        if start.startswith("```"):
            raise DocumentError(f"line {line}: remove the Markdown code fence around the data.")
        if format == Format.JSON or (format is None and start.lstrip().startswith(("{", "["))):
            return json_batches(start, line, text, self.declared, self.report)
        if not start.endswith(("\n", "\r")):
            start += text.readline(LONGEST_ROW)
        if len(start) > LONGEST_ROW:
            raise too_long(line)
        lines = chain(repeat("\n", line - 1), [start], bounded_lines(text, line + 1))
        table = delimited_table(lines, self.options, self.report)
        self.dialect = table.dialect
        return table.batches(self.earlier)


def _size(stream: BinaryIO) -> int | None:
    with suppress(OSError):
        if stream.seekable():
            return os.fstat(stream.fileno()).st_size
    return None
