"""Tidying a query: spacing, indentation and the spelling of operators, and nothing else."""

from itertools import pairwise

from laurus_dsl.syntax.parser import parse, tokens_of
from laurus_dsl.syntax.tree import BRACKETS, CLOSERS, Token

_INDENT = "    "
_OPERATORS = frozenset({"AND", "OR", "LOWER_NOT", "TO"})
_KEYWORDS = frozenset({"STAGE", "WHERE", "BY", "AS"})
_TOUCHES_NEXT = {*BRACKETS, "FIELD", "COMPARE", "SIGN"}
_TOUCHES_LAST = CLOSERS | {"COMMA", "FUZZ", "BOOST"}


def format_query(text: str) -> str:
    """`text` tidied, with its line breaks kept. Raises `QueryError` if it does not parse."""
    parse(text)
    tokens = tokens_of(text)
    tidy = _print(text, tokens)
    if tidy == text:
        return text
    # Closing a gap can join two tokens into another, as in `> =5`.
    is_same = list(map(_identity, tokens_of(tidy))) == list(map(_identity, tokens))
    return tidy if is_same else text.lstrip()


def _identity(token: Token) -> tuple[str, str]:
    if token.type == "FIELD":
        return "FIELD", token.text[:-1].rstrip()
    if token.type in _OPERATORS:
        return token.type.replace("LOWER_NOT", "PREFIX"), token.text.upper()
    if token.type in _KEYWORDS:
        return token.type, token.text.lower()
    return token.type, token.text[-1] if token.type == "IN" else token.text


def _print(text: str, tokens: list[Token]) -> str:
    pieces = [_spelled(tokens[0], text)]
    depth = 0
    for last, token in pairwise(tokens):
        depth += (last.type in BRACKETS) - (token.type in CLOSERS)
        if breaks := text.count("\n", last.end, token.start):
            # Only `)` may continue a query from the margin.
            pieces.append("\n" * breaks + _INDENT * max(depth, token.type != "RPAR"))
        elif not _touch(last, token):
            pieces.append(" ")
        pieces.append(_spelled(token, text))
    return "".join(pieces)


def _touch(last: Token, token: Token) -> bool:
    if last.type == "PREFIX":
        return last.text != "NOT"
    if last.type == "FIELD" and (token.type == "IN" or token.text.startswith("//")):
        return False
    return last.type in _TOUCHES_NEXT or token.type in _TOUCHES_LAST


def _spelled(token: Token, text: str) -> str:
    if token.type in _OPERATORS:
        return token.text.upper()
    if token.type in _KEYWORDS:
        return token.text.lower()
    if token.type not in ("FIELD", "IN") or "\n" in token.text:
        return token.text
    if token.type == "IN":
        return f"IN {token.text[-1]}"
    name = token.text[:-1].rstrip()
    if token.text[-1].isspace():
        return name
    # A space before the colon and none after it is kept: `--target raw` fixes write it.
    deliberate = token.text == f"{name} :" and not text[token.end].isspace()
    return token.text if deliberate else f"{name}:"
