"""What a query means, apart from how it was typed: a value to compare and to hash."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import astuple, replace

from laurus_dsl.errors import QueryError
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.checker import check
from laurus_dsl.semantics.stages import Where
from laurus_dsl.semantics.trees import transform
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
        return q.Bool, must, should, frozenset(meaning(n, blind=blind) for n in node.must_not)
    if isinstance(node, q.AtLeast):
        return q.AtLeast, node.count, *(meaning(child, blind=blind) for child in node.should)
    if isinstance(node, q.Leaf):
        if isinstance(node, q.Unanalysed) and node.slop is None and not node.text.isalnum():
            node = replace(node, slop=0)
        if isinstance(node, q.Phrase):
            node = replace(node, is_compound=False)
        return type(node), node.field.name, node.field.kind, *map(_hashable, astuple(node)[3:])
    return (q.Unknown, node.start) if type(node) is q.Unknown and not blind else (type(node),)


def _hashable(part: object) -> object:
    if isinstance(part, q.DocumentValue):
        return q.DocumentValue, part.id
    return tuple(part) if isinstance(part, list) else part


def whole_meaning(
    text: str, schema: Schema | None, rewrite: Callable[[q.Node], q.Node] = lambda node: node
) -> Meaning | None:
    """The meaning of a query once each node is rewritten, or None if it has an error."""
    try:
        typed, problems = check(parse(text, schema.odd_names if schema else None), schema)
    except QueryError:
        return None
    if any(problem.severity == "error" for problem in problems):
        return None
    lexical, stages = typed.lexical, typed.pipeline.stages if typed.pipeline else ()
    # A vector clause is restricted by the required clauses whether or not it is required itself.
    only_ranked = isinstance(lexical, q.Bool) and lexical.should and not lexical.must
    return (
        lexical and meaning(transform(lexical, rewrite), blind=True),
        *map(meaning, typed.vectors),
        bool(only_ranked and typed.vector_required),
        *(
            meaning(stage.query, blind=True) if isinstance(stage, Where) else repr(stage)
            for stage in stages
        ),
    )
