"""Lower-case `and` and `or`: operators in a formula, and words in a sentence."""

import re
from collections.abc import Iterator, Sequence

from laurus_dsl.syntax.tree import BRACKETS, CLOSERS, Token

# `re` is quickest with a pattern that starts with a literal.
_has_and = re.compile(r"nd\b(?<=\b[Aa]nd)").search
_has_or = re.compile(r"r\b(?<=\b[Oo]r)").search
_BEFORE_VALUE = ("PREFIX", "LOWER_NOT", "FIELD", "COMPARE")

#: What stands in a list of clauses, as a letter, with its first token: `o` an operator, `f` a
#: field or a group, `-` any other prohibited clause, `n` the word "not", and `w` the rest.
type _Part = tuple[str, Token]


def has_lower_operator(text: str) -> bool:
    return bool(
        ("nd" in text and _has_and(text)) or (("or" in text or "Or" in text) and _has_or(text))
    )


def without_prose_operators(text: str, tokens: Sequence[Token]) -> str:
    """`text` with letters in place of each `and` and `or` that is a word.

    They are operators in a list that is a pure chain, such as `rust and go -java`, and beside a
    field or a group. So they are words in `heat transfer and flutter models`.
    """
    letters = list(text)
    for parts in _lists(tokens):
        shape = "".join(letter for letter, _ in parts)
        if not re.search("[^o][wfn]", shape.replace("onw", "ow")):
            continue
        for place, (letter, token) in enumerate(parts):
            is_lower = letter == "o" and token.text.isalpha() and not token.text.isupper()
            if is_lower and "f" not in shape[place - 1 : place + 2]:
                letters[token.start : token.end] = "x" * len(token.text)
    return "".join(letters)


def _lists(tokens: Sequence[Token]) -> Iterator[list[_Part]]:
    lists: list[list[_Part]] = [[]]
    brackets, last = 0, ""
    for token in tokens:
        kind, parts = token.type, lists[-1]
        if brackets:
            brackets += (kind in BRACKETS) - (kind in CLOSERS)
        elif kind == "PIPE":
            yield lists.pop()
            lists.append([])
        elif kind == "RPAR":
            yield lists.pop()
        elif kind not in ("FUZZ", "BOOST", "WHERE"):
            if last not in _BEFORE_VALUE:
                parts.append((_letter(token), token))
            if kind in ("FIELD", "LPAR"):
                parts[-1] = "f", parts[-1][1]
            if kind == "LPAR":
                lists.append([])
            elif kind in BRACKETS:
                brackets = 1
        last = kind
    yield from lists


def _letter(token: Token) -> str:
    if token.type in ("AND", "OR"):
        return "o"
    if token.type in ("PREFIX", "LOWER_NOT"):
        return "w" if token.text == "+" else "-"
    return "n" if token.text in ("not", "Not") else "w"
