"""Finding the words of a stored text that a query matched."""

from collections import defaultdict
from collections.abc import Iterator

from laurus_dsl.diagnostics import Span
from laurus_dsl.schema.fields import Field
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.matching import counts_stop_words, matched_places, token_tests

# Highlights are a reading aid, so they must not make a page of huge documents or clauses slow.
_LONGEST_TEXT = 100_000
_MOST_TESTS = 50_000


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

    def spans(self, name: str, text: str) -> list[Span]:
        """The matched parts of one field's text, in order. They may overlap."""
        if name not in self._fields:
            return []
        tokens = list(_tokens(self._fields[name], text[:_LONGEST_TEXT]))
        found = {span for token, span in tokens if token in self._terms[name]}
        for leaf in self._others[name][: 1 + _MOST_TESTS // (1 + len(tokens))]:
            found.update(_matched_spans(leaf, tokens))
        return sorted(found)


def _tokens(field: Field, text: str) -> Iterator[tuple[str, Span]]:
    analyzer = field.analyzer
    if field.is_keyword:
        yield from ((token, Span(0, len(text))) for token in analyzer.split(text))
        return
    import regex  # Unlike those of `re`, its words take in combining marks.

    for word in regex.finditer(r"\S+" if analyzer.tokenizer == "whitespace" else r"\w+", text):
        token = analyzer.fold(word[0]) if analyzer.modelled else word[0].lower()
        yield token, Span(*word.span())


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
