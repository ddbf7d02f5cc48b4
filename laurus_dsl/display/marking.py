"""Finding the words of a stored text that a query matched."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from laurus_dsl.diagnostics import Span
from laurus_dsl.lowering.text import glob_test
from laurus_dsl.schema.fields import Field
from laurus_dsl.semantics import query as q

# Marks are a reading aid, so they must not make a page of huge documents or clauses slow.
_LONGEST_TEXT = 100_000
_MOST_TESTS = 50_000


class _Wanted(NamedTuple):
    """Tokens that pass `tests` in order. `part` is all that is marked of a longer token."""

    tests: list[Callable[[str], object]]
    slop: int = 0
    part: str = ""


class Marker:
    def __init__(self, query: q.TypedQuery) -> None:
        self._leaves: dict[str, list[q.TextLeaf]] = defaultdict(list)
        for leaf in q.leaves(query.lexical, positive_only=True) if query.lexical else ():
            if isinstance(leaf, q.TextLeaf):
                self._leaves[leaf.field.name].append(leaf)
        self._wanted = {
            name: [
                _wanted(leaf)
                for leaf in leaves
                if not isinstance(leaf, (q.Term, q.Regex, q.KeywordRange))
            ]
            for name, leaves in self._leaves.items()
        }
        self._terms = {
            name: {leaf.token for leaf in leaves if isinstance(leaf, q.Term)}
            for name, leaves in self._leaves.items()
        }

    def marks(self, name: str, text: str) -> list[Span]:
        """The matched parts of one field's text, in order. They may overlap."""
        if name not in self._leaves:
            return []
        tokens = list(_tokens(self._leaves[name][0].field, text[:_LONGEST_TEXT]))
        found = {span for token, span in tokens if token in self._terms[name]}
        for wanted in self._wanted[name][: 1 + _MOST_TESTS // (1 + len(tokens))]:
            found.update(_sequences(wanted, tokens))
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


def _wanted(leaf: q.Phrase | q.Unanalysed | q.Fuzzy | q.Pattern) -> _Wanted:
    if isinstance(leaf, q.Phrase):
        return _Wanted([token.__eq__ for token in leaf.tokens], leaf.slop)
    if isinstance(leaf, q.Fuzzy):
        from rapidfuzz.distance.OSA import distance

        return _Wanted([lambda token: distance(token, leaf.token) <= leaf.distance])
    if isinstance(leaf, q.Unanalysed):
        # Only the engine knows this analyzer's tokens; CJK text has no spaces to go by.
        words = re.findall(r"\w+", leaf.text.lower())
        if len(words) == 1 and not words[0].isascii():
            return _Wanted([lambda token: words[0] in token], part=words[0])
        return _Wanted([word.__eq__ for word in words])
    first = leaf.globs[0]
    inside = len(leaf.globs) == 1 and len(first) == 5 and not (first[0] or first[4])
    part = first[2] if inside and not first[2].isascii() else ""
    return _Wanted([glob_test(glob) for glob in leaf.globs], part=part)


def _sequences(wanted: _Wanted, tokens: list[tuple[str, Span]]) -> Iterator[Span]:
    if not wanted.tests:
        return
    first, *rest = wanted.tests
    reach = min(wanted.slop, 100) + 2
    for place, (token, span) in enumerate(tokens):
        if not first(token):
            continue
        if wanted.part and len(token) == span.end - span.start:
            start = span.start + token.find(wanted.part)
            yield Span(start, start + len(wanted.part))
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
