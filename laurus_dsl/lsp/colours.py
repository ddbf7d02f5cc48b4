"""Syntax colours as the protocol's semantic tokens."""

from collections.abc import Iterator

from laurus_dsl.editor.highlighting import highlight
from laurus_dsl.lsp.document import Document
from laurus_dsl.schema.model import Schema
from laurus_dsl.syntax.files import Passage

_TOKEN_TYPES = {
    "field": "property",
    "operator": "operator",
    "modifier": "operator",
    "function": "function",
    "wildcard": "regexp",
    "string": "string",
    "number": "number",
    "date": "number",
    "boolean": "keyword",
    "parameter": "parameter",
    "comment": "comment",
}
LEGEND = list(dict.fromkeys(_TOKEN_TYPES.values()))

#: The line within its passage, the column, the length and the place in `LEGEND`.
_Token = tuple[int, int, int, int]


class Painter:
    """Colours one file again after each edit, working only on the passages that changed."""

    def __init__(self, schema: Schema | None) -> None:
        self._schema = schema
        self._by_source: dict[str, list[_Token]] = {}

    def semantic_tokens(self, document: Document) -> list[int]:
        known, self._by_source = self._by_source, {}
        data: list[int] = []
        last_line = last_column = 0
        for passage in document.passages:
            tokens = known.get(passage.source) or list(self._tokens(document, passage))
            self._by_source[passage.source] = tokens
            for below, column, length, kind in tokens:
                lines = passage.line - 1 + below - last_line
                data += (lines, column - (0 if lines else last_column), length, kind, 0)
                last_line, last_column = last_line + lines, column
        return data

    def _tokens(self, document: Document, passage: Passage) -> Iterator[_Token]:
        for holder, first, past, kind in _colours(passage, self._schema):
            start, end = document.position(holder, first), document.position(holder, past)
            below, length = start.line + 1 - passage.line, end.character - start.character
            yield below, start.character, length, LEGEND.index(_TOKEN_TYPES[kind])


def _colours(passage: Passage, schema: Schema | None) -> list[tuple[Passage, int, int, str]]:
    """The coloured parts of a passage in order, each within one line."""
    parts = [
        (Passage(line, text, text), 0, len(text), "comment") for line, text in passage.comments()
    ]
    for start, end, kind in highlight(passage.query, schema):
        for piece in passage.query[start:end].split("\n") if kind in _TOKEN_TYPES else ():
            parts.append((passage, start, start + len(piece), kind))
            start += len(piece) + 1
    return sorted(parts, key=lambda part: part[0].position(part[1]))
