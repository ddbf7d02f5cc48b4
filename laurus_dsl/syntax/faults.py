"""Syntax errors in the words of the query's author."""

from laurus_dsl.diagnostics import Diagnostic, Fix, Span, closest, quoted, replacement
from laurus_dsl.syntax.builder import TwoPrefixes
from laurus_dsl.syntax.functions import FUNCTIONS, METRES_PER_UNIT
from laurus_dsl.syntax.quoting import quote
from laurus_dsl.syntax.runtime import END, Stuck, runtime
from laurus_dsl.syntax.stages import STAGES
from laurus_dsl.syntax.tree import BRACKETS, CLOSERS, Token

_CLOSING = {"(": ")", "[": "]", "{": "}"}
_QUOTES = {'"': '"', "“": "”", "「": "」"}
_AS_TEXT = "To search for it as text, put it in double quotes."
_OTHER_NAMES = {"head": "limit", "keep": "fields", "filter": "where", "order": "sort"}
_RANGES = "A range is written `[1 TO 5]`, `[* TO 5]` or `>=1`."


def _error(span: Span, message: str, *hints: str, fix: Fix | None = None) -> Diagnostic:
    return Diagnostic("syntax-error", "error", span, message, hints, fix)


def unknown_function(function: Token) -> Diagnostic:
    name = function.text[:-1]
    span = Span(function.start, function.end - 1)
    meant = "NOT " if name.lower() == "not" else closest(name, FUNCTIONS)
    hints = [f"Did you mean `{meant.strip()}`?"] if meant else []
    hints.append("Put a space before `(` to start a group, or quote the text to search for it.")
    fix = replacement(span, meant) if meant else None
    message = f"There is no function {quoted(name)}"
    return Diagnostic("unknown-function", "error", span, message, tuple(hints), fix)


def describe(text: str, spelled: str, fault: Stuck | TwoPrefixes) -> Diagnostic:
    """`text` is what the lexer read, and `spelled` is how messages show it."""
    if isinstance(fault, TwoPrefixes):
        return _two_prefixes(fault.span)
    position = len(text) - len(text[fault.position :].lstrip())
    if found := runtime().token_at(text, position):
        found.text = spelled[found.start : found.end]
    # Finished constructs have become nodes, so the tokens left on the stack are still open.
    pending = [value for value in fault.state.value_stack if isinstance(value, Token)]
    last = pending[-1] if pending and pending[-1].end == fault.position else None
    opener = _innermost_open(pending)
    if last and last.type == "PIPE":
        return _unknown_stage(text, last, position)
    if keyword := next((token for token in pending if token.type == "STAGE"), None):
        if opener and position == len(text):
            return _unclosed(text, opener)
        return _inside_stage(keyword, found.span if found else Span(position, position + 1), text)
    if found and found.type == "PIPE" and not pending:
        fix = replacement(Span(position, position), "* ")
        return _error(found.span, "A pipeline starts with a search", "`*` matches all.", fix=fix)
    if opener and opener.type == "FUNCTION" and opener.text[:-1].lower() not in FUNCTIONS:
        return unknown_function(opener)
    if found is None:
        return _unreadable(text, position)
    if opener and opener.type != "LPAR" and found.type != END:
        return _inside_brackets(opener, found, last)
    if last and last.type in ("AND", "OR", "PREFIX", "LOWER_NOT", "FIELD", "COMPARE", "WHERE"):
        return _nothing_after(last, found)
    if found.type == END:
        if opener is None:
            return _error(Span(0, len(text)), "The query is empty", "`*` matches every document.")
        return _unclosed(text, opener)
    return _out_of_place(found, last)


def _unknown_stage(text: str, pipe: Token, position: int) -> Diagnostic:
    word = next(iter(text[position : position + 100].split()), "")
    span = Span(position, position + len(word))
    meant = _OTHER_NAMES.get(word) or closest(word, STAGES)
    if meant and word.islower() and abs(len(meant) - len(word)) < 3:
        hint, fix = f"Did you mean `{meant}`?", replacement(span, meant)
    else:
        hint = f"The stages are {', '.join(STAGES)}. For either of two words, write `OR`."
        fix = replacement(Span(pipe.start, position), "")
    if not word:
        return _error(pipe.span, "`|` needs a stage after it", hint, fix=fix)
    return _error(span, f"There is no stage {quoted(word)}", hint, fix=fix)


def _inside_stage(keyword: Token, span: Span, text: str) -> Diagnostic:
    name = keyword.text.lower()
    hint = f"Write `{STAGES[name].signature}`, as in `{STAGES[name].example}`."
    if span.start == len(text) or text[span.start] == "|":
        return _error(keyword.span, f"This `{name}` is unfinished", hint)
    return _error(span, f"{quoted(text[slice(*span)])} does not fit in `{name}`", hint)


def _innermost_open(pending: list[Token]) -> Token | None:
    opened: list[Token] = []
    for token in pending:
        if token.type in BRACKETS:
            opened.append(token)
        elif token.type in CLOSERS and opened:
            opened.pop()
    return opened[-1] if opened else None


def _two_prefixes(span: Span) -> Diagnostic:
    hint = "Use parentheses, as in `NOT (-a)`, or double quotes if the sign is text."
    return _error(span, "A clause takes only one of `+`, `-` and `NOT`", hint)


def _unclosed(text: str, opener: Token) -> Diagnostic:
    closer = _CLOSING[opener.text[-1]]
    end = len(text.rstrip())
    fix = replacement(Span(end, end), closer) if opener.type == "LPAR" else None
    span = Span(opener.end - 1, opener.end)
    return _error(span, f"This `{opener.text[-1]}` is never closed", f"Add `{closer}`.", fix=fix)


def _unreadable(text: str, position: int) -> Diagnostic:
    char = text[position]
    span = Span(position, position + 1)
    if char in _QUOTES:
        # With the stars blanked out, a phrase that failed only for its `*` reads whole.
        phrase = runtime().token_at(text.replace("*", " "), position, ["QUOTED"])
        if phrase:
            hint = 'Put the wildcard on a bare word, as in `"big bad" AND wo*`.'
            return _error(Span(phrase.end, phrase.end + 1), "A phrase cannot end in `*`", hint)
        hint = f"Add `{_QUOTES[char]}`, or write `\\{char}` for the character itself."
        fix = replacement(Span(len(text), len(text)), _QUOTES[char])
        return _error(span, "This quote is never closed", hint, fix=fix)
    if char == "\\":
        return _error(span, "Nothing follows this backslash", "Write `\\\\` for a backslash.")
    if char in _QUOTES.values():
        return _error(span, f"This `{char}` closes a quote that was never opened")
    return _error(span, "A word touches `(` here", "Put a space before the `(`.", _AS_TEXT)


def _inside_brackets(opener: Token, found: Token, last: Token | None) -> Diagnostic:
    what = quoted(found.text)
    if opener.type == "IN":
        return _error(found.span, f"Expected a value, not {what}", "Write `state IN (open, held)`.")
    if opener.type != "FUNCTION":
        hints = (_RANGES, 'Quote a date that has a space: `"2024-03-05 12:00"`.', _AS_TEXT)
        return _error(found.span, f"These brackets cannot hold {what} here", *hints)
    function = FUNCTIONS[opener.text[:-1].lower()]
    unit = found.text.partition(",")[0]
    if last and last.type == "ITEM" and unit in METRES_PER_UNIT:
        fix = replacement(Span(last.end, found.start), "")
        hint = f"Write {quoted(last.text + unit)}."
        return _error(found.span, "A unit must touch its number", hint, fix=fix)
    wanted = "an argument" if last and last.type in ("COMMA", "FUNCTION") else "`,` or `)`"
    return _error(found.span, f"Expected {wanted}, not {what}", f"Write `{function.signature}`.")


def _nothing_after(last: Token, found: Token) -> Diagnostic:
    if found.type == "PREFIX":
        return _two_prefixes(found.span)
    if last.type == "FIELD":
        hint = f"{quoted(last.text + '*')} matches the documents that have a value."
        return _error(last.span, f"{quoted(last.text)} needs a value after it", hint)
    if last.type == "COMPARE":
        return _error(last.span, f"`{last.text}` needs a value after it", _AS_TEXT)
    return _lone_operator(last, "after")


def _lone_operator(operator: Token, side: str) -> Diagnostic:
    hint = f"Remove it, or write `{quote(operator.text)}` to search for it."
    message = f"`{operator.text}` needs a clause {side} it"
    return _error(operator.span, message, hint, fix=replacement(operator.span, ""))


def _out_of_place(found: Token, last: Token | None) -> Diagnostic:
    if found.type in ("AND", "OR"):
        return _lone_operator(found, "before")
    if found.type == "RPAR" and last and last.type == "LPAR":
        span = Span(last.start, found.end)
        return _error(span, "These parentheses are empty", fix=replacement(span, ""))
    if found.type in CLOSERS:
        message = f"This `{found.text}` closes nothing"
        return _error(found.span, message, _AS_TEXT, fix=replacement(found.span, ""))
    if found.text.startswith("~"):
        hint = 'It comes before any boost: `roam~1^2`, `"cute kitten"~2`.'
        return _error(found.span, "`~` goes right after a word, a phrase or a group", hint)
    if found.text.startswith("^"):
        return _error(found.span, "A boost goes once, right after a clause", "As in `rust^2`.")
    if found.type in ("FUNCTION", "VALUE", "ITEM"):
        return _error(found.span, "A word touches `(` here", "Put a space before it.", _AS_TEXT)
    return _error(found.span, f"{quoted(found.text)} does not fit here", _AS_TEXT)
