"""Turn a stream of bytes into batches of rows, whatever its format."""

import io
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import PurePath
from typing import BinaryIO, TextIO

from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import DocumentError, UsageError
from laurus_dsl.loading.batches import LONGEST_ROW, Batch, bounded_lines, too_long
from laurus_dsl.loading.json_rows import json_batches
from laurus_dsl.loading.names import ID_NAMES
from laurus_dsl.loading.options import LoadOptions
from laurus_dsl.loading.report import LoadReport
from laurus_dsl.loading.tables import Table

_PEEK = 1 << 16


@dataclass
class Source:
    """Can be iterated once. A bad row goes to the report; a bad file raises `DocumentError`."""

    stream: BinaryIO
    options: LoadOptions
    declared: Collection[str]
    report: LoadReport
    #: A table's separator once reading has begun, or None for JSON.
    separator: str | None = None

    def __iter__(self) -> Iterator[Batch]:
        name, encoding = self.report.source, self.options.encoding
        try:
            text = io.TextIOWrapper(self.stream, encoding=encoding, newline="")
        except LookupError:
            raise UsageError(f"--encoding: there is no encoding {quoted(encoding)}.") from None
        try:
            yield from self._batches(text)
        except UnicodeError:
            raise DocumentError(
                f"{name} is not {encoding.removesuffix('-sig').upper()} text. Save it as CSV or "
                "JSON in UTF-8, or name its encoding, as in --encoding cp1252."
            ) from None
        except OSError as error:
            raise UsageError(f"Cannot read {name}: {error.strerror or error}.") from None
        except DocumentError as error:
            joint = "," if str(error).startswith("line") else ":"
            raise DocumentError(f"{name}{joint} {error}") from None
        finally:
            if not text.closed:
                text.detach()  # The stream is the caller's to close.

    def _batches(self, text: TextIO) -> Iterator[Batch]:
        line = 1
        while (start := text.readline(_PEEK)).isspace():
            line += start.endswith(("\n", "\r"))
        if start.startswith("```"):
            raise DocumentError(f"line {line}: remove the Markdown code fence around the data.")
        suffix = PurePath(self.report.source).suffix.lower()
        if suffix in (".json", ".jsonl", ".ndjson") or (
            suffix not in (".csv", ".tsv") and start.lstrip().startswith(("{", "["))
        ):
            return json_batches(start, line, text, self.declared, self.report)
        if not start.endswith(("\n", "\r")):
            start += text.readline(LONGEST_ROW)
        if len(start) > LONGEST_ROW:
            raise too_long(line)
        lines = chain(repeat("\n", line - 1), [start], bounded_lines(text, line + 1))
        id_names = [self.options.id] if self.options.id else ID_NAMES
        table = Table(lines, () if self.options.new_ids else id_names, self.report)
        self.separator = table.separator
        return iter(table)
