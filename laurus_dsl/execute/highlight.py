"""Finding the words of a stored text that a query matched, and the snippets round them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from laurus_dsl.diagnostics import Span
from laurus_dsl.schema import universal
from laurus_dsl.schema.fields import Field
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.matching import counts_stop_words, matched_places, token_tests

# Highlights are a reading aid, so they must not make a page of huge documents or clauses slow.
_LONGEST_TEXT = 100_000
_MOST_TESTS = 50_000
_SNIPPET_LENGTH = 160
_MOST_SNIPPETS = 3
_TOKENIZER: Any = universal.DEFINITION["tokenizer"]
#: Its tokens before the text is folded, each with the marks that belong to it.
_UNIVERSAL_PIECES = rf"(?:{_TOKENIZER['pattern']})[\p{{M}}ﾞﾟ]*"


class Snippet(Struct, frozen=True):
    """A piece of a stored text, as it was written. `matches` are offsets into `text`."""

    text: str
    matches: list[Span]
    #: Where `text` starts in the whole value, and which item that is if the value is a list.
    start: int = 0
    item: int = 0


class Highlighter:
    def __init__(self, query: q.TypedQuery) -> None:
        self._fields: dict[str, Field] = {}
        self._terms: dict[str, set[str]] = defaultdict(set)
        self._others: dict[str, list[q.TextLeaf]] = defaultdict(list)
        for leaf in q.leaves(query.lexical, positive_only=True) if query.lexical else ():
            if isinstance(leaf, q.TextLeaf):
                self._fields[leaf.field.name] = leaf.field
                if isinstance(leaf, q.Term):
                    self._terms[leaf.field.name].add(leaf.token)
                else:
                    self._others[leaf.field.name].append(leaf)

    def snippets(
        self, name: str, value: object, length: int = _SNIPPET_LENGTH, most: int = _MOST_SNIPPETS
    ) -> list[Snippet]:
        """Those with the most different matches, in the order of the text."""
        found = [
            snippet
            for item, text in enumerate(value if isinstance(value, list) else [value])
            if isinstance(text, str)
            for snippet in _snippets(text, self.spans(name, text, len(text)), length, item)
        ]
        found.sort(key=lambda each: -len({each.text[a:b].casefold() for a, b in each.matches}))
        return sorted(found[:most], key=lambda each: (each.item, each.start))

    def spans(self, name: str, text: str, longest: int = _LONGEST_TEXT) -> list[Span]:
        """The matched parts of one field's text, in order. They may overlap."""
        if name not in self._fields:
            return []
        tokens = list(_tokens(self._fields[name], text[:longest]))
        found = {span for token, span in tokens if token in self._terms[name]}
        for leaf in self._others[name][: 1 + _MOST_TESTS // (1 + len(tokens))]:
            found.update(_matched_spans(leaf, tokens))
        return sorted(found)


def _snippets(text: str, spans: list[Span], length: int, item: int) -> Iterator[Snippet]:
    """Pieces of about `length` characters that cover the matches, cut at spaces where possible."""
    groups: list[list[Span]] = []
    for span in spans:
        if groups and span.start < (last := groups[-1][-1]).end:
            groups[-1][-1] = Span(last.start, max(last.end, span.end))
        elif groups and (len(text) <= length or span.end - groups[-1][0].start <= length * 3 // 4):
            groups[-1].append(span)
        else:
            groups.append([span])
    end = 0
    for place, group in enumerate(groups, 1):
        first, past = group[0].start, group[-1].end
        margin = max(0, length - (past - first)) // 2
        start = max(end, min(first, first - margin, len(text) - length))
        end = min(
            max(past, start + length), groups[place][0].start if place < len(groups) else len(text)
        )
        if start and (space := text.find(" ", start - 1, first)) >= 0:
            start = space + 1
        if end < len(text) and (space := text.rfind(" ", past, end + 1)) >= 0:
            end = space
        yield Snippet(text[start:end], [Span(a - start, b - start) for a, b in group], start, item)


def _tokens(field: Field, text: str) -> Iterator[tuple[str, Span]]:
    analyzer = field.analyzer
    if field.is_keyword:
        yield from ((token, Span(0, len(text))) for token in analyzer.split(text))
        return
    import regex  # Unlike those of `re`, its words take in combining marks.

    pieces = r"\S+" if analyzer.tokenizer == "whitespace" else r"\w+"
    if analyzer.tokenizer == "universal":
        pieces = _UNIVERSAL_PIECES
    # An analyzer gives no offsets, so it is given one word at a time.
    split = analyzer.split if analyzer.modelled else analyzer.tokens
    for word in regex.finditer(pieces, text, regex.V1):
        tokens = split(word[0]) if analyzer.has_tokens else [word[0].lower()]
        yield from ((token, Span(*word.span())) for token in tokens)


def _matched_spans(leaf: q.TextLeaf, tokens: list[tuple[str, Span]]) -> Iterator[Span]:
    part = _inner_text(leaf)
    if part:
        for token, span in tokens:
            if (at := token.find(part)) >= 0:
                is_as_long = len(token) == span.end - span.start
                yield Span(span.start + at, span.start + at + len(part)) if is_as_long else span
    else:
        if not counts_stop_words(leaf):
            tokens = [each for each in tokens if each[0] not in leaf.field.analyzer.stop_words]
        places = matched_places([token for token, _ in tokens], *token_tests(leaf))
        yield from (tokens[place][1] for place in places)


def _inner_text(leaf: q.TextLeaf) -> str | None:
    """For `*東京*`, only 東京 is highlighted: a run of CJK text is one long token."""
    match leaf:
        case q.Pattern(globs=[("", "*", part, "*", "")]) | q.Unanalysed(text=part):
            return part if part.isalnum() and not part.isascii() else None
    return None
