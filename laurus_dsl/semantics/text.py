"""Clauses on text: words, phrases, wildcards and fuzzy words, under the field's analyzer."""

import re
from typing import Any

from msgspec.structs import replace

from laurus_dsl.diagnostics import Span, quoted, replacement
from laurus_dsl.schema.analysis import Analyzer
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.languages import has_forms, stems_of
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.context import Context, refusal, shown
from laurus_dsl.semantics.numbers import read_whole
from laurus_dsl.syntax import tree

_glob_parts = re.compile(r"((?:\\.|[^*?\\])*+)([*?]*+)", re.DOTALL).findall
_MOST_SPELLINGS = 16
words_in = re.compile(r'[^\s()\[\]{}"“”「」^~]+').findall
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


def is_question(word: str) -> bool:
    """Whether the word's only wildcard is a `?` that ends it, and so is punctuation."""
    return "?" in word and re.fullmatch(r"[^*?]*+\?[.,;:!'’]*+", word) is not None


def has_wildcard(word: str) -> bool:
    return ("*" in word or "?" in word) and any(wild for _, wild in _glob_parts(word))


def word(field: Field, text: str, start: int, end: int) -> q.Node | None:
    """The clause for a word, or None if the analyzer leaves nothing of it."""
    analyzer = field.analyzer
    if analyzer.language and len(tokens := analyzer.tokens(text)) == 1 and has_forms(tokens[0]):
        return q.Forms(start, end, field, tokens[0], stems_of(analyzer.language)[tokens[0]])
    if analyzer.tokenizer != "opaque" and text.isascii() and text.isalnum():  # Most words.
        token = text.lower() if analyzer.lowercase else text
        return None if token in analyzer.stop_words else q.Term(start, end, field, token)
    if analyzer.tokenizer == "opaque":
        return _unanalysed(field, text, None, start, end)
    tokens = analyzer.tokens(text)
    if analyzer.tokenizer == "words" and not text.isascii() and any(map(has_cjk, tokens)):
        globs = tuple(("", "*", t, "*", "") if has_cjk(t) else (t,) for t in tokens)
        return q.Pattern(start, end, field, globs)
    if len(tokens) > 1 and text.isascii():
        return q.Phrase(start, end, field, tokens, is_compound=True)
    return _sequence(field, text, tokens, 0, start, end)


def phrase(field: Field, text: str, slop: int, start: int, end: int) -> q.Node | None:
    analyzer = field.analyzer
    if analyzer.tokenizer == "opaque":
        return _unanalysed(field, text, slop, start, end) if text.strip() else None
    words = analyzer.split(text)
    tokens = analyzer.without_stop_words(words)
    if tokens and len(words) > 1 and analyzer.stop_words and field.stored:
        return q.Phrase(start, end, field, tokens, slop, words)
    return _sequence(field, text, tokens, slop, start, end)


def _unanalysed(field: Field, text: str, slop: int | None, start: int, end: int) -> q.Node | None:
    """Text whose tokens would change if they were analysed again, so it is sent as it is.

    As a phrase it is right however it splits, so only a known single token is a word.
    """
    if (pipeline := field.analyzer.pipeline) is None:
        return q.Unanalysed(start, end, field, text, slop)
    if not (tokens := pipeline.tokens(text)):
        return None
    if len(tokens) > 1 or not pipeline.is_exact:
        slop = (slop or 0) + pipeline.slack
    return q.Unanalysed(start, end, field, text, slop)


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
        return _sequence(field, text, analyzer.tokens(text), 0, start, end)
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
    return _glob_clause(field, glob[:-1], start, end)


def prefix(field: Field, text: str, start: int, end: int) -> q.Node | None:
    """The clause for the start of a word. It also finds all that the whole word would."""
    analyzer = field.analyzer
    node = _glob_clause(field, [text, "*", ""], start, end) if text else None
    if type(node) is q.Pattern and field.stored and len(node.globs) == 1:
        begun = node.globs[0][0]
        node = replace(node, with_stop_words=any(w.startswith(begun) for w in analyzer.stop_words))
    if node and field.is_analysed and (has_cjk(text) or not analyzer.modelled):
        return q.any_of(start, end, [*filter(None, (node, word(field, text, start, end)))])
    return node


def _glob_clause(field: Field, glob: list[str], start: int, end: int) -> q.Node | None:
    analyzer = field.analyzer
    if analyzer.tokenizer in ("whole", "opaque"):
        globs = [tuple(map(analyzer.fold, glob))]
    else:
        globs = _split_glob(glob, analyzer)
    if all(len(piece) == 1 for piece in globs):
        return _sequence(field, "*", [piece[0] for piece in globs], 0, start, end)
    spellings = _with_either_sigma(globs) if analyzer.lowercase else [globs]
    return q.any_of(start, end, [q.Pattern(start, end, field, tuple(each)) for each in spellings])


def _with_either_sigma(globs: list[q.Glob]) -> list[list[q.Glob]]:
    """Σ is ς at the end of a word and σ inside it, and beside a wildcard it may be either."""
    spellings = [globs]
    for at, glob in enumerate(globs):
        for place in range(0, len(glob), 2):
            part = glob[place]
            is_open = place + 1 < len(glob) or (place > 0 and len(part) == 1)
            if is_open and part.endswith(("σ", "ς")) and len(spellings) < _MOST_SPELLINGS:
                other = part[:-1] + ("σ" if part[-1] == "ς" else "ς")
                for each in [list(spelling) for spelling in spellings]:
                    each[at] = (*each[at][:place], other, *each[at][place + 1 :])
                    spellings.append(each)
    return spellings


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


def further_tokens(node: q.Node | None) -> int:
    """How many tokens past the first a word or phrase became. Each costs as much as a clause."""
    if type(node) is q.Term:
        return 0
    match node:
        case q.Phrase():
            return len(node.tokens) - 1
        case q.Pattern():
            return len(node.globs) - 1
        case q.Bool():
            return sum(1 + further_tokens(each) for each in (*node.must, *node.should)) - 1
    return 0


def read_fuzz(token: tree.Token, is_phrase: bool, context: Context) -> int:
    """The slop of a phrase or the edit distance of a word."""
    if token.text == "~":
        return 0 if is_phrase else 2
    amount = context.amount(token)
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
