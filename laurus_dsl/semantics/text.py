"""Clauses on text: words, phrases, wildcards and fuzzy words, under the field's analyzer."""

import re
from typing import Any

from laurus_dsl.diagnostics import Span, quoted, replacement
from laurus_dsl.schema.analysis import Analyzer
from laurus_dsl.schema.fields import Field
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.context import Context, refusal, shown
from laurus_dsl.semantics.numbers import read_whole
from laurus_dsl.syntax import tree

_glob_parts = re.compile(r"((?:\\.|[^*?\\])*+)([*?]*+)", re.DOTALL).findall
_bound_words = re.compile(r'[^\s()\[\]{}"“”「」^~]+').findall
# Hangul jamo; 々 to 〇; kana to the unified ideographs; Hangul; compatibility and half-width forms.
_CJK = (
    (0x1100, 0x11FF),
    (0x3005, 0x3007),
    (0x3040, 0x9FFF),
    (0xAC00, 0xD7AF),
    (0xF900, 0xFAFF),
    (0xFF66, 0xFFDC),
    (0x20000, 0x323AF),
)


def has_cjk(text: str) -> bool:
    return not text.isascii() and any(
        low <= code <= high for code in map(ord, {*text}) for low, high in _CJK
    )


def has_wildcard(word: str) -> bool:
    return ("*" in word or "?" in word) and any(wild for _, wild in _glob_parts(word))


def word(field: Field, text: str, start: int, end: int) -> q.Node | None:
    """The clause for a word, or None if the analyzer leaves nothing of it."""
    analyzer = field.analyzer
    if analyzer.tokenizer == "opaque":
        return q.Unanalysed(start, end, field, text)
    tokens = analyzer.tokens(text)
    if analyzer.tokenizer == "words" and not text.isascii() and any(map(has_cjk, tokens)):
        globs = tuple(("", "*", t, "*", "") if has_cjk(t) else (t,) for t in tokens)
        return q.Pattern(start, end, field, globs)
    return _sequence(field, text, tokens, 0, start, end)


def phrase(field: Field, text: str, slop: int, start: int, end: int) -> q.Node | None:
    if field.analyzer.modelled:
        return _sequence(field, text, field.analyzer.tokens(text), slop, start, end)
    return q.Unanalysed(start, end, field, text, slop) if text.strip() else None


def _sequence(
    field: Field, text: str, tokens: list[str], slop: int, start: int, end: int
) -> q.Node | None:
    if len(tokens) == 1:
        return q.Term(start, end, field, tokens[0])
    if tokens:
        return q.Phrase(start, end, field, tokens, slop)
    # Dropping `owner:""` would lift a restriction; the empty value is a value like any other.
    return q.Term(start, end, field, "") if field.is_keyword and not text else None


def fuzzy(field: Field, text: str, distance: int, start: int, end: int) -> q.Node | None:
    analyzer = field.analyzer
    # A stop word is not indexed, but words near it are.
    tokens = (analyzer.tokens(text) or analyzer.split(text)) if analyzer.modelled else [text]
    if distance == 0 and analyzer.modelled:
        return phrase(field, text, 0, start, end)
    nodes = [q.Fuzzy(start, end, field, token, distance) for token in tokens]
    return None if not nodes else nodes[0] if len(nodes) == 1 else q.Bool(start, end, nodes)


def pattern(field: Field, typed: str, start: int, end: int) -> q.Node | None:
    """The clause for a word with wildcards; `typed` still has its backslashes."""
    if not typed.strip("*"):
        return q.Exists(start, end, field)
    glob: list[str] = []
    for literal, wildcards in _glob_parts(typed):
        glob += (tree.unescape(literal), "?" * wildcards.count("?") + "*" * ("*" in wildcards))
        if not wildcards:
            break
    glob.pop()
    analyzer = field.analyzer
    if analyzer.tokenizer in ("whole", "opaque"):
        return q.Pattern(start, end, field, (tuple(map(analyzer.fold, glob)),))
    globs = _split_glob(glob, analyzer)
    if any(len(piece) > 1 for piece in globs):
        return q.Pattern(start, end, field, tuple(globs))
    return _sequence(field, typed, [piece[0] for piece in globs], 0, start, end)


def _split_glob(glob: list[str], analyzer: Analyzer) -> list[q.Glob]:
    """Cut a glob where the analyzer would cut the text that it matches."""
    pieces: list[list[str]] = [[]]
    for place, part in enumerate(glob):
        if place % 2:
            pieces[-1].append(part)
            continue
        # A digit at each end shows whether the text starts or ends in mid-token.
        tokens = analyzer.split(f"0{part}0")
        tokens[0] = tokens[0][1:]
        tokens[-1] = tokens[-1][:-1]
        pieces[-1].append(tokens[0])
        pieces += ([token] for token in tokens[1:])
    if len(pieces) > 1:
        # In `c++*` and `(done)?` the wildcard is about punctuation, which is not indexed.
        while pieces and not any(pieces[-1][::2]):
            pieces.pop()
        while pieces and not any(pieces[0][::2]):
            pieces.pop(0)
    return [tuple(p) for p in pieces if len(p) > 1 or p[0] not in analyzer.stop_words]


def read_fuzz(token: tree.Token, is_phrase: bool, context: Context) -> int:
    """The slop of a phrase or the edit distance of a word."""
    amount: Any = token.text[1:]
    if not amount:
        return 0 if is_phrase else 2
    if amount[0] == "$":
        amount = context.bound(tree.Param(token.start + 1, token.end, "PARAM", amount))
    if is_phrase:
        return read_whole(amount, token.span, "The slop of a phrase", 0, 2**32 - 1)
    if isinstance(amount, str) and "." in amount:
        message = f"An edit distance is a number of edits, not a fraction like {quoted(amount)}"
        fix = replacement(token.span, "~1")
        raise refusal("bad-number", token.span, message, "Write `~1` or `~2`.", fix=fix)
    return read_whole(amount, token.span, "An edit distance", 0, 255)


def bound_text(value: Any, span: Span) -> str:
    """A parameter's value as text that the engine can be sent."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, (bytes, dict, list, tuple, set)) or value is None:
        raise refusal("bad-parameter", span, f"Expected text, not {shown(value)}")
    try:
        text = str(value)
        text.encode()
    except ValueError:
        raise refusal("bad-parameter", span, "This value is not valid Unicode text") from None
    return text


def bound_words(field: Field, text: str, distance: int | None, start: int, end: int) -> q.Node:
    """A bound string: any of its words on analysed text, and the exact value on a keyword."""
    words = [text] if field.is_keyword else dict.fromkeys(_bound_words(text))
    nodes = (
        word(field, each, start, end)
        if distance is None
        else fuzzy(field, each, distance, start, end)
        for each in words
    )
    return q.any_of(start, end, [node for node in nodes if node is not None])
