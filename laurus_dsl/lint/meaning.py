"""What a query means, apart from how it was typed: a value to compare and to hash."""

import sys
from typing import Any

from msgspec.structs import astuple

from laurus_dsl.errors import QueryError
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.checker import check
from laurus_dsl.syntax.parser import parse

Meaning = tuple[Any, ...]
EVERYTHING: Meaning = (q.Everything,)


def meaning(node: q.Node, *, blind: bool = False) -> Meaning:
    """Equal for clauses with the same hits and scores.

    A clause that could not be read equals no other, unless `blind` lets all such be alike.
    """
    if type(node) is q.Term:
        return q.Term, node.field.name, node.token
    if isinstance(node, q.Boost):
        inner = meaning(node.node, blind=blind)
        inner, factor = inner[1:] if inner[0] is q.Boost else (inner, 1.0)
        factor = float(f"{factor * node.factor:.12g}")
        return inner if factor == 1 or inner == EVERYTHING else (q.Boost, inner, factor)
    if isinstance(node, q.Bool):
        must = tuple(meaning(child, blind=blind) for child in node.must)
        should = tuple(meaning(child, blind=blind) for child in node.should)
        return _list(must, should, frozenset(meaning(n, blind=blind) for n in node.must_not))
    if isinstance(node, q.Leaf):
        return _leaf(node)
    return (q.Unknown, node.start) if type(node) is q.Unknown and not blind else (type(node),)


def _list(must: Meaning, should: Meaning, must_not: frozenset[Meaning]) -> Meaning:
    """The cases here and in `_leaf` are the longer spellings that the bare engine needs."""
    if not (must or should) and must_not == {(q.Term, "_id", "")}:
        return EVERYTHING
    if len(must) == len(must_not) == 1 and not should:
        (since,), (excluded,) = must, must_not
        if since[0] is q.Range and since[:4] == excluded[:4] and since[2:4] == ("DateTime", None):
            return (*since[:3], excluded[4] - 1, since[4])
    return q.Bool, must, should, must_not


def _leaf(node: q.Leaf) -> Meaning:
    name = node.field.name
    if isinstance(node, q.Range):
        if node.low == -sys.float_info.max and node.high is None:
            return q.Exists, name
        return q.Range, name, node.field.kind, node.high, node.low
    if isinstance(node, q.Unanalysed) and node.slop is None and not node.text.isalnum():
        return q.Unanalysed, name, node.text, 0
    if isinstance(node, q.Box) and node.low[1] > node.high[1]:
        east = (q.Box, name, node.low, (node.high[0], 180.0))
        return _list((), (east, (q.Box, name, (node.low[0], -180.0), node.high)), frozenset())
    return (type(node), name, *map(_hashable, astuple(node)[3:]))


def _hashable(part: object) -> object:
    if isinstance(part, q.DocumentValue):
        return q.DocumentValue, part.id
    return tuple(part) if isinstance(part, list) else part


def whole_meaning(text: str, schema: Schema | None) -> Meaning | None:
    """The meaning of a query, or None if it has an error."""
    try:
        typed, problems = check(parse(text), schema)
    except QueryError:
        return None
    if any(problem.severity == "error" for problem in problems):
        return None
    lexical = typed.lexical
    # A vector clause is restricted by the required clauses whether or not it is required itself.
    only_ranked = isinstance(lexical, q.Bool) and lexical.should and not lexical.must
    return (
        lexical and meaning(lexical, blind=True),
        *map(meaning, typed.vectors),
        bool(only_ranked and typed.vector_required),
    )
