"""Query files: one query a line, `#` comments, and indented lines that continue a query."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from typing import TextIO

from msgspec import Struct

from laurus_dsl.errors import DocumentError, UsageError

_BOM = "\ufeff"


class NotUtf8(DocumentError):
    """A file is binary or UTF-16, so no query in it can be read."""

    def __init__(self, line: int) -> None:
        super().__init__("The file holds NUL bytes, so it is not UTF-8 text. Save it as UTF-8.")
        self.line = line


class Passage(Struct, gc=False):
    """One query, or one line outside any. A file is its passages' sources joined together.

    `query` has a line for each line of `source`, joined by `\\n`; comments are empty lines there.
    Outside a query it is empty.
    """

    line: int
    source: str
    query: str = ""

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column, from 1, of an offset into `query`."""
        query = self.query
        return self.line + query.count("\n", 0, offset), offset - query.rfind("\n", 0, offset)

    def comments(self) -> Iterator[tuple[int, str]]:
        """Each comment line with its number."""
        for number, line in enumerate(split_lines(self.source), self.line):
            if line.lstrip().startswith("#"):
                yield number, line.rstrip()

    def rewritten(self, query: str) -> Passage | None:
        """This passage with another query, or None if a comment or the layout would be lost."""
        old = list(split_lines(self.source))
        endings = [line[len(line.rstrip("\r\n")) :] for line in old]
        gaps = [line for line, kept in zip(old, self.query.split("\n"), strict=True) if not kept]
        new = [line for line in query.split("\n") if not line.isspace()]
        if new.count("") != len(gaps) or not any(new):
            return None
        gaps.reverse()
        inner = endings[:-1] or [endings[0] or "\n"]
        lines = [
            line + inner[min(place, len(inner) - 1)] if line else gaps.pop()
            for place, line in enumerate(new[:-1])
        ]
        read_back = list(read_passages([*lines, new[-1] + endings[-1]]))
        if len(read_back) != 1 or read_back[0].query != "\n".join(new):
            return None
        return Passage(self.line, read_back[0].source, read_back[0].query)


def split_lines(text: str) -> Iterator[str]:
    """The lines of `text` with their endings. Unlike `splitlines`, only CR and LF end one."""
    return io.StringIO(text, newline="")


def read_passages(lines: Iterable[str]) -> Iterator[Passage]:
    """Group lines, given with their endings, holding one query at a time. Raises `NotUtf8`."""
    held: list[str] = []  # The open query's lines, then the comments and blank lines after it.
    first = length = depth = 0
    for number, line in enumerate(lines, 1):
        # UTF-16 shows itself by the first line break. Further down, a NUL is one stray character.
        if number <= 2 and "\0" in line:
            raise NotUtf8(number)
        # Files that were joined together have a byte order mark further down too.
        if line.startswith(_BOM):
            yield from _release(held, first, length)
            yield Passage(number, _BOM)
            line = line[1:]
        body = line.lstrip()
        if not body or body[0] == "#":
            if held:
                held.append(line)
            else:
                yield Passage(number, line)
            continue
        indent = 0 if len(body) == len(line) else len(line[: -len(body)].expandtabs())
        if held and (indent > depth or body[0] == ")" or body.startswith("| ")):
            held.append(line)
            length = len(held)
            continue
        if len(held) == 1:
            yield Passage(first, held[0], held[0].rstrip("\r\n"))
        else:
            yield from _release(held, first, length)
        held, first, length, depth = [line], number, 1, indent
    yield from _release(held, first, length)


def _release(held: list[str], first: int, length: int) -> Iterator[Passage]:
    if held:
        own = held[:length]
        query = "\n".join("" if s.lstrip()[:1] in ("", "#") else s.rstrip("\r\n") for s in own)
        yield Passage(first, "".join(own), query)
        for number, line in enumerate(held[length:], first + length):
            yield Passage(number, line)
        held.clear()


def open_queries(path: str | os.PathLike[str]) -> TextIO:
    """Open a query file, or standard input for `-`, for `read_passages`.

    Bytes that are not UTF-8 are let through, so that the parser can point at them.
    """
    try:
        file = os.dup(sys.stdin.fileno()) if path == "-" else path
        return open(file, encoding="utf-8", errors="surrogateescape", newline="")
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
