"""Tidying a query: spacing, indentation and the case of operators, and nothing else."""

from contextlib import suppress
from itertools import pairwise

from laurus_dsl.syntax.builder import TwoPrefixes
from laurus_dsl.syntax.parser import parse
from laurus_dsl.syntax.runtime import Stuck, runtime
from laurus_dsl.syntax.tree import Token

_INDENT = "    "
_OPERATORS = frozenset({"AND", "OR", "LOWER_NOT", "TO"})
_OPENERS = frozenset({"LPAR", "LSQB", "LBRACE", "FUNCTION"})
_CLOSERS = frozenset({"RPAR", "RSQB", "RBRACE"})
_TOUCHES_NEXT = _OPENERS | {"FIELD", "COMPARE"}
_TOUCHES_LAST = _CLOSERS | {"COMMA", "FUZZ", "BOOST"}


def tokens_of(text: str) -> list[Token]:
    """The tokens of a query that is known to parse."""
    tokens: list[Token] = []
    runtime().run(text, tokens.append)
    return tokens


def format_query(text: str) -> str:
    """`text` tidied, with its line breaks kept. Raises `QueryError` if it does not parse."""
    parse(text)
    tokens = tokens_of(text)
    tidy = _print(text, tokens)
    if tidy == text:
        return text
    # Closing a gap can join two tokens into another, as in `> =5`.
    with suppress(Stuck, TwoPrefixes):
        if list(map(_identity, tokens_of(tidy))) == list(map(_identity, tokens)):
            return tidy
    return text.lstrip()


def _identity(token: Token) -> tuple[str, str]:
    if token.type == "FIELD":
        return "FIELD", token.text[:-1].rstrip()
    if token.type in _OPERATORS:
        return token.type.replace("LOWER_NOT", "PREFIX"), token.text.upper()
    return token.type, token.text


def _print(text: str, tokens: list[Token]) -> str:
    pieces = [_spelled(tokens[0], text)]
    depth = 0
    for last, token in pairwise(tokens):
        depth += (last.type in _OPENERS) - (token.type in _CLOSERS)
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
    if last.type == "FIELD" and token.text.startswith("//"):
        return False
    return last.type in _TOUCHES_NEXT or token.type in _TOUCHES_LAST


def _spelled(token: Token, text: str) -> str:
    if token.type in _OPERATORS:
        return token.text.upper()
    if token.type != "FIELD" or "\n" in token.text:
        return token.text
    name = token.text[:-1].rstrip()
    # A space before the colon and none after it is kept: `--target raw` fixes write it.
    deliberate = token.text == f"{name} :" and not text[token.end].isspace()
    return token.text if deliberate else f"{name}:"
