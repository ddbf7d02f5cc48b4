"""The syntax tree: a query as it was typed, with a span on every node.

Nothing is tidied or dropped. No stage after the parser changes a node.
"""

import re
from collections.abc import Sequence
from typing import final

from msgspec import Struct

from laurus_dsl.diagnostics import Span

#: Each terminal that opens a bracket, with those that close it.
BRACKETS = {
    "LPAR": ("RPAR",),
    "FUNCTION": ("RPAR",),
    "IN": ("RPAR", "RSQB"),
    "LSQB": ("RSQB", "RBRACE"),
    "LBRACE": ("RSQB", "RBRACE"),
}
CLOSERS = frozenset({"RPAR", "RSQB", "RBRACE"})
#: A character by its code, which past U+FFFF is a pair of UTF-16 surrogates.
CODE = r"\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})|\\u(?i:(?!d[89a-f])[0-9a-f]{4})"


def _unescaped(escape: re.Match[str]) -> str:
    return escape[1] or bytes.fromhex(escape[0].replace("\\u", "")).decode("utf-16-be")


def unescape(text: str) -> str:
    return re.sub(rf"(?s){CODE}|\\(.)", _unescaped, text) if "\\" in text else text


class Node(Struct, gc=False):
    start: int
    end: int

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


class Token(Node):
    """`type` names a terminal of the grammar, and `text` is exactly what was typed."""

    type: str
    text: str


class Word(Token):
    @property
    def content(self) -> str:
        return unescape(self.text)


class Regex(Word):
    """`text` includes the slashes."""


class Quoted(Token):
    @property
    def content(self) -> str:
        return unescape(self.text[1:-1])


class Param(Token):
    """`$name`, or a template's `{value}` or `"{value}"`. A `*` after it makes it a prefix."""

    @property
    def name(self) -> str:
        return self.text[1:].removesuffix("*") if self.text[0] == "$" else f"@{self.start}"


class Call(Node):
    """`function` is the name with its opening parenthesis."""

    function: Token
    arguments: list[Item]

    @property
    def name(self) -> str:
        return self.function.text[:-1]


type Scalar = Word | Quoted | Param
type Item = Scalar | Call


class Range(Node):
    low: Item
    high: Item
    low_inclusive: bool
    high_inclusive: bool


class Comparison(Node):
    operator: Token
    bound: Scalar


class Vector(Node):
    items: list[Item]


class Group(Node):
    """Clauses in parentheses, or the values of an IN list."""

    chains: list[Chain]


type Value = Scalar | Range | Comparison | Call | Vector | Group


class Clause(Node):
    """`prefix` is `+`, `-`, `!` or `NOT`; `field` includes its colon, and the rest their signs."""

    value: Value
    prefix: Token | None = None
    field: Token | None = None
    fuzz: Token | None = None
    boost: Token | None = None

    @property
    def field_name(self) -> str | None:
        return None if self.field is None else name_in(self.field)

    @property
    def negated(self) -> bool:
        return self.prefix is not None and self.prefix.text != "+"


@final
class And(Node):
    operands: list[Clause]
    operators: list[Token]


class Or(Node):
    operands: list[Clause | And]
    operators: list[Token]


type Chain = Clause | And | Or


class Term(Node):
    """One of a stage's arguments: `-year`, `count as n`, or with an `extra` word, `tag 5`."""

    value: Item
    sign: Token | None = None
    alias: Scalar | None = None
    extra: Scalar | None = None

    @property
    def is_negated(self) -> bool:
        return self.sign is not None and self.sign.text == "-"


class Stage(Node):
    """From its `|` on. `keys` are the terms after `by`, and only `where` has a `query`."""

    keyword: Token
    terms: Sequence[Term] = ()
    keys: Sequence[Term] = ()
    query: Query | None = None

    @property
    def name(self) -> str:
        return self.keyword.text.casefold()


class Query(Node):
    """The span is that of the search, without its stages. `text` is the whole pipeline's."""

    text: str
    chains: list[Chain]
    stages: Sequence[Stage] = ()

    @property
    def searches(self) -> list[Query]:
        """This query and that of each `where`."""
        return [self, *(stage.query for stage in self.stages if stage.query)]


def name_in(field: Token) -> str:
    """The name in a FIELD token, which ends in a colon or, before IN, in a space."""
    name = field.text[:-1].rstrip()
    return unescape(name) if "\\" in name else name
