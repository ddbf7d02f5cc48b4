"""Changing query files: in place, or shown as a diff."""

import os
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from laurus_dsl.errors import QueryError, UsageError
from laurus_dsl.lint.linter import Finding, unreadable
from laurus_dsl.syntax.files import NotUtf8, Passage, read_passages, split_lines
from laurus_dsl.syntax.printer import format_query

#: Each passage of a file, before and after.
type Changes = list[tuple[str, str]]

_CONTEXT = 3


def formatted(text: str) -> tuple[Changes, list[Finding]]:
    """The changes that tidy a file, and the faults of the queries that could not be tidied."""
    changes: Changes = []
    faults: list[Finding] = []
    try:
        for passage in read_passages(split_lines(text)):
            changes.append((passage.source, _tidied(passage, faults)))
    except NotUtf8 as error:
        return [(text, text)], [unreadable(error)]
    return changes, faults


def _tidied(passage: Passage, faults: list[Finding]) -> str:
    try:
        if not passage.query or (tidy := format_query(passage.query)) == passage.query:
            return passage.source
        if changed := passage.rewritten(tidy):
            return changed.source
    except QueryError as error:
        faults += (Finding(passage, found) for found in error.diagnostics)
    # Left indented, the query would become part of the tidied one above it.
    return passage.source.lstrip()


def count_changes(changes: Changes) -> int:
    return sum(old != new for old, new in changes)


def result(changes: Changes) -> str:
    return "".join(new for _, new in changes)


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def write_out(text: str) -> None:
    """Print a file's text byte for byte."""
    sys.stdout.flush()
    sys.stdout.buffer.write(_encoded(text))


def save(path: str, changes: Changes) -> None:
    """Replace a file in one step, unless it was edited meanwhile. A symbolic link stays one."""
    from laurus_dsl.atomic import replace_file

    file = Path(path).resolve()
    try:
        if not (file.is_file() and os.access(file, os.W_OK)):
            raise UsageError(f"Cannot write {path}: it is read-only, or not a regular file.")
        if file.read_bytes() != _encoded("".join(old for old, _ in changes)):
            raise UsageError(f"{path} changed while it was being read, so it is left as it is.")
        replace_file(file, _encoded(result(changes)))
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def diff(name: str, changes: Changes) -> Iterator[str]:
    """A unified diff. The passages are already paired, which difflib would take long to redo."""
    rows = list(_rows(changes))
    changed = [at for at, (sign, _) in enumerate(rows) if sign != " "]
    shown = {near for at in changed for near in range(at - _CONTEXT, at + _CONTEXT + 1)}
    if changed:
        yield f"--- {name}\n+++ {name}\n"
    old_line = new_line = 1
    for is_shown, run in groupby(enumerate(rows), lambda row: row[0] in shown):
        hunk = [row for _, row in run]
        old_count = sum(sign != "+" for sign, _ in hunk)
        new_count = sum(sign != "-" for sign, _ in hunk)
        if is_shown:
            yield f"@@ -{old_line},{old_count} +{new_line},{new_count} @@\n"
            for sign, line in hunk:
                yield sign + line + ("" if line[-1] == "\n" else "\n\\ No newline at end of file\n")
        old_line, new_line = old_line + old_count, new_line + new_count


def _rows(changes: Changes) -> Iterator[tuple[str, str]]:
    old = new = ""
    for at, (before, after) in enumerate(changes, 1):
        old, new = old + before, new + after
        # A byte order mark is a passage of its own, but no line of its own.
        if before != "\ufeff" or at == len(changes):
            for sign, text in ((" ", old),) if old == new else (("-", old), ("+", new)):
                yield from ((sign, line) for line in split_lines(text))
            old = new = ""
