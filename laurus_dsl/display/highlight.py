"""Finding the words of a stored text that a query matched."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from laurus_dsl.diagnostics import Span
from laurus_dsl.lowering.text import glob_test
from laurus_dsl.schema.fields import Field
from laurus_dsl.semantics import query as q

# Highlights are a reading aid, so they must not make a page of huge documents or clauses slow.
_LONGEST_TEXT = 100_000
_MOST_TESTS = 50_000


class _Matcher(NamedTuple):
    """Matches tokens that pass `tests` in order. With `part`, only that text is highlighted."""

    tests: list[Callable[[str], object]]
    slop: int = 0
    part: str = ""


class Highlighter:
    def __init__(self, query: q.TypedQuery) -> None:
        self._fields: dict[str, Field] = {}
        self._terms: dict[str, set[str]] = defaultdict(set)
        self._matchers: dict[str, list[_Matcher]] = defaultdict(list)
        for leaf in q.leaves(query.lexical, positive_only=True) if query.lexical else ():
            if isinstance(leaf, q.TextLeaf):
                self._fields[leaf.field.name] = leaf.field
                if isinstance(leaf, q.Term):
                    self._terms[leaf.field.name].add(leaf.token)
                else:
                    self._matchers[leaf.field.name].append(_matcher(leaf))

    def spans(self, name: str, text: str) -> list[Span]:
        """The matched parts of one field's text, in order. They may overlap."""
        if name not in self._fields:
            return []
        tokens = list(_tokens(self._fields[name], text[:_LONGEST_TEXT]))
        found = {span for token, span in tokens if token in self._terms[name]}
        for matcher in self._matchers[name][: 1 + _MOST_TESTS // (1 + len(tokens))]:
            found.update(_matched_spans(matcher, tokens))
        return sorted(found)


def _tokens(field: Field, text: str) -> Iterator[tuple[str, Span]]:
    analyzer = field.analyzer
    if field.is_keyword:
        yield from ((token, Span(0, len(text))) for token in analyzer.split(text))
        return
    import regex  # Unlike those of `re`, its words take in combining marks.

    for word in regex.finditer(r"\S+" if analyzer.tokenizer == "whitespace" else r"\w+", text):
        token = analyzer.fold(word[0]) if analyzer.modelled else word[0].lower()
        if token not in analyzer.stop_words:
            yield token, Span(*word.span())


def _matcher(leaf: q.Phrase | q.Unanalysed | q.Fuzzy | q.Pattern) -> _Matcher:
    if isinstance(leaf, q.Phrase):
        return _Matcher([token.__eq__ for token in leaf.tokens], leaf.slop)
    if isinstance(leaf, q.Fuzzy):
        from rapidfuzz.distance.OSA import distance

        return _Matcher([lambda token: distance(token, leaf.token) <= leaf.distance])
    if isinstance(leaf, q.Unanalysed):
        # Only the engine knows this analyzer's tokens; CJK text has no spaces to go by.
        words = re.findall(r"\w+", leaf.text.lower())
        if len(words) == 1 and not words[0].isascii():
            return _Matcher([lambda token: words[0] in token], part=words[0])
        return _Matcher([word.__eq__ for word in words])
    # For `*東京*`, highlight only 東京: a run of CJK text is one long token.
    first = leaf.globs[0]
    inside = len(leaf.globs) == 1 and len(first) == 5 and not (first[0] or first[4])
    part = first[2] if inside and not first[2].isascii() else ""
    return _Matcher([glob_test(glob) for glob in leaf.globs], part=part)


def _matched_spans(matcher: _Matcher, tokens: list[tuple[str, Span]]) -> Iterator[Span]:
    if not matcher.tests:
        return
    first, *rest = matcher.tests
    reach = min(matcher.slop, 100) + 2
    for place, (token, span) in enumerate(tokens):
        if not first(token):
            continue
        if matcher.part and len(token) == span.end - span.start:
            start = span.start + token.find(matcher.part)
            yield Span(start, start + len(matcher.part))
            continue
        spans = [span]
        for test in rest:
            window = range(place + 1, min(place + reach, len(tokens)))
            place = next((later for later in window if test(tokens[later][0])), -1)
            if place < 0:
                break
            spans.append(tokens[place][1])
        else:
            yield from spans
