"""One request to the engine, in no particular spelling."""

from collections.abc import Sequence

from msgspec import Struct

from laurus_dsl.engines.laurus.lowering.tree import (
    Shape,
    Token,
    Tokens,
    is_flat,
)
from laurus_dsl.plan.fusion import Fusion
from laurus_dsl.plan.tree import (
    NOTHING,
    Boosted,
    Node,
)


class QueryVector(Struct, frozen=True):
    """A vector to look near, or text that the field's own embedder turns into one."""

    field: str
    value: Sequence[float] | str
    weight: float = 1.0


class Search(Struct, frozen=True):
    """A lexical query, a vector query or, with both, the engine's fusion of the two."""

    query: Node | None
    limit: int
    offset: int = 0
    #: False when only the number of hits matters, which saves the rank guard.
    ranked: bool = True
    vectors: Sequence[QueryVector] = ()
    #: Restricts the vector hits. Only where `Backend.runs_beside_vectors` allows it.
    filter: Node | None = None
    fusion: Fusion | None = None


def needs_rank_guard(node: Node) -> bool:
    """Whether the engine may stop before it has seen the best hits (`early-stop`).

    Inside a group, terms score above the bounds that the engine prunes by. A guard is an optional
    clause that matches nothing and raises those bounds.
    """
    if type(node) is Boosted:
        node = node.node
    return not (type(node) in (Token, Tokens, Shape) or node is NOTHING or is_flat(node))
