"""`/regex/`: the syntax that Lucene and automata share, checked and put in one spelling."""

import re

from laurus_dsl.diagnostics import Span, quoted, replacement
from laurus_dsl.schema.fields import Field
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.context import Context, Refusal, refusal
from laurus_dsl.semantics.text import phrase
from laurus_dsl.syntax import tree
from laurus_dsl.syntax.quoting import quote

#: In characters, once counted repeats are written out. An automaton grows with this.
MAX_SIZE = 1000
_MAX_DEPTH = 50
_WORD_CLASS_SIZE = 10  # `\w` takes in much of Unicode.
_CLASSES = (r"\d", r"\D", r"\s", r"\S", r"\w", r"\W")
_CHARACTER = rf"{tree.CODE}|\\.|."
_PART = (
    r"(?s)\[(?P<set>(?:[^\]\\]|\\.)*+)\]|(?P<open>\((?:\?:)?)"
    rf"|(?P<repeat>[*+?]|\{{(?P<least>\d{{1,9}})(?:,(?P<most>\d{{0,9}}))?\}})|{_CHARACTER}"
)
_RESERVED = {
    **dict.fromkeys("^$", "is not needed: the pattern always matches a whole word"),
    **dict.fromkeys('~&<>@#"', "is an operator in Lucene's patterns, and is not supported"),
    **dict.fromkeys("[]{})", "is unmatched"),
}


def read_regex(field: Field, value: tree.Regex, clause: tree.Node, context: Context) -> q.Node:
    parts = ["(?si)" if field.analyzer.lowercase else "(?s)"]
    sizes, last, is_literal = [0], 0, True  # The size of each open group, and of the last atom.
    for found in re.compile(_PART).finditer(value.text, 1, len(value.text) - 1):
        part, span = found[0], Span(value.start + found.start(), value.start + found.end())
        if found["repeat"]:
            sizes[-1] += last * (_times(found, last, span) - 1)
            last = 0
        elif found["open"] or part == "|":
            sizes += [0] * (part != "|")
            part, last = part if part == "|" else "(?:", 0
        elif part == ")" and len(sizes) > 1:
            last = sizes.pop() + 1
            sizes[-1] += last
        else:
            if found["set"] is not None:
                part = _set(found["set"], span)
            elif part in _RESERVED:
                raise _reserved(part, span)
            elif part != ".":
                part = _character(part, span)
            last = _WORD_CLASS_SIZE if r"\w" in part.lower() else 1
            sizes[-1] += last
        is_literal = is_literal and _is_literal(found[0])
        parts.append(part)
        if sizes[-1] > MAX_SIZE or len(sizes) > _MAX_DEPTH:
            limits = f"{MAX_SIZE:,} characters with its repeats, or {_MAX_DEPTH} levels"
            raise _bad(value.span, f"This pattern is past the limit of {limits}")
    if len(sizes) > 1:
        raise _bad(value.span, "A `(` in this pattern is never closed")
    if is_literal:
        text = quote(value.content)
        message = f"Slashes make a regular expression: this finds {quoted(value.content[1:-1])}"
        hint = f"Write {quoted(text)} to search for the slashes too."
        context.warn("literal-regex", value.span, message, hint, fix=replacement(value.span, text))
        if field.analyzer.modelled:
            node = phrase(field, value.content[1:-1], 0, clause.start, clause.end)
            return node or q.Nothing(clause.start, clause.end)
    return q.Regex(clause.start, clause.end, field, "".join(parts))


def _is_literal(part: str) -> bool:
    return part not in _CLASSES if part[0] == "\\" else part[0] not in ".[(){|*+?"


def _bad(span: Span, message: str) -> Refusal:
    hint = r"A pattern takes `.`, `[a-z]`, `\d \w \s`, `( | )`, `* + ?` and `{1,3}`."
    return refusal("bad-regex", span, message, hint, "To search for it as text, quote it.")


def _reserved(char: str, span: Span) -> Refusal:
    hint = f"Write `\\{char}` for the character itself."
    fix = replacement(span, "" if char in "^$" else "\\" + char)
    return refusal("bad-regex", span, f"`{char}` {_RESERVED[char]}", hint, fix=fix)


def _times(repeat: re.Match[str], last: int, span: Span) -> int:
    if not last:
        raise _bad(span, f"`{repeat[0]}` has nothing to repeat")
    least = int(repeat["least"] or 1)
    most = int(repeat["most"] or least)
    if most < least or not repeat[0].isascii():
        raise _bad(span, f"`{repeat[0]}` is no range of counts")
    return max(most, 1)


def _escaped(char: str) -> str:
    return "\\" + char if char in r"\.+*?()|[]{}^$#&-~" else char


def _character(typed: str, span: Span) -> str:
    if typed in _CLASSES:
        return typed
    if len(typed) == 2 and typed[1].isascii() and typed[1].isalnum():
        raise _bad(span, f"`{typed}` is not supported in a pattern")
    return _escaped(tree.unescape(typed))


def _set(typed: str, span: Span) -> str:
    members = re.findall(rf"(?s)({_CHARACTER})(?:-({_CHARACTER}))?", typed.removeprefix("^"))
    if not members:
        raise _bad(span, "This set of characters is empty")
    parts = []
    for low, high in members:
        if "[" in (low, high) or (low == "&" and "&&" in typed):
            raise _bad(span, "Sets of characters cannot be nested or combined")
        if low in (r"\W", r"\S"):
            raise _bad(span, f"`{low}` is not supported inside a set")
        if high and ({low, high} & {*_CLASSES} or tree.unescape(low) > tree.unescape(high)):
            raise _bad(span, f"{quoted(f'{low}-{high}')} is no range of characters")
        parts.append("-".join(_character(end, span) for end in (low, high) if end))
    return f"[{'^' * typed.startswith('^')}{''.join(parts)}]"


def set_in_wildcard(brackets: tree.Vector, text: str) -> Refusal | None:
    """The error for `log[0-4]*`, which parses as a word, a vector and a star."""
    word = r"[\w.*?-]{0,100}"
    before = re.search(word + r"\Z", text[max(brackets.start - 100, 0) : brackets.start])
    after = re.compile(word).match(text, brackets.end)
    head, tail = before[0].lstrip("-") if before else "", after[0] if after else ""
    inside = text[brackets.start + 1 : brackets.end - 1]
    is_range = head + tail and re.fullmatch(r"(?:\w-\w)+", inside)
    if len(brackets.items) > 1 or not (is_range or {"*", "?"} & {*head, *tail}):
        return None
    as_regex = str.maketrans({"*": ".*", "?": ".", ".": r"\."})
    inside = "^" + inside[1:] if inside.startswith("!") else inside
    meant = f"/{head.translate(as_regex)}[{inside}]{tail.translate(as_regex)}/"
    span = Span(brackets.start - len(head), brackets.end + len(tail))
    message = "A wildcard has only `*` and `?`, and no sets of characters"
    hint = f"Write the regular expression {quoted(meant)}."
    return refusal("wrong-form", span, message, hint, fix=replacement(span, meant))
