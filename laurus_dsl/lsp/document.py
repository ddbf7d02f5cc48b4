"""An open query file, and the way between the editor's positions and offsets into its queries."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate

from lsprotocol import types
from pygls.workspace import PositionCodec

from laurus_dsl.diagnostics import Span
from laurus_dsl.syntax.files import NotUtf8, Passage, read_passages, split_lines


class Document:
    """pygls's own documents end lines at U+2028 and form feeds too, unlike the protocol."""

    def __init__(self, text: str, codec: PositionCodec) -> None:
        self.text = text
        self.lines = list(split_lines(text))
        self._units = codec.client_num_units
        self.passages: list[Passage] = []
        with suppress(NotUtf8):
            self.passages += read_passages(self.lines)

    def _line(self, number: int) -> str:
        return self.lines[number].rstrip("\r\n") if number < len(self.lines) else ""

    def position(self, passage: Passage, offset: int) -> types.Position:
        line, column = passage.position(offset)
        text = self._line(line - 1)
        before = text[: column - 1 + text.startswith("\ufeff")]
        return types.Position(line - 1, len(before) if before.isascii() else self._units(before))

    def range(self, passage: Passage, span: Span) -> types.Range:
        return types.Range(self.position(passage, span.start), self.position(passage, span.end))

    def query_at(self, position: types.Position) -> tuple[Passage, int] | None:
        """The query at the cursor and the offset into it, or None in a comment.

        A line that is still blank counts as the start of whatever is typed on it.
        """
        text = self._line(position.line)
        widths = list(accumulate(map(self._units, text)))
        column = bisect_right(widths, position.character) - text.startswith("\ufeff")
        text = text.removeprefix("\ufeff")
        if text.lstrip().startswith("#") or len(self.passages) == 0 < len(self.lines):
            return None
        passages = self.passages
        if not text.strip():
            begun = [*self.lines[: position.line], text[:column] + "x"]
            passages = list(read_passages(begun))
        at = bisect_right(passages, position.line + 1, key=lambda passage: passage.line)
        passage = passages[at - 1]
        above = passage.query.split("\n")[: position.line + 1 - passage.line]
        offset = sum(len(line) + 1 for line in above) + max(column, 0)
        if not text.strip():
            passage = Passage(passage.line, passage.source, passage.query[:-1])
        return passage, offset

    def replacement(self, passage: Passage, source: str) -> types.TextEdit:
        """The edit that gives a query's lines another text."""
        whole = self.range(passage, Span(0, len(passage.query)))
        return types.TextEdit(whole, source.rstrip("\r\n"))

    def edits(self, changes: Iterable[tuple[str, str]]) -> Iterator[types.TextEdit]:
        for passage, (old, new) in zip(self.passages, changes, strict=False):
            if old != new:
                yield self.replacement(passage, new)
