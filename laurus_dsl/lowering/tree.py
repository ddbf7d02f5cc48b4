"""The lowered tree: a query in the terms that the engine runs correctly.

Most nodes go to the engine as they are. A `Deferred` node stands for what the engine gets wrong,
and is settled or finished by `laurus_dsl.running`.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from msgspec import Struct

from laurus_dsl.diagnostics import Span
from laurus_dsl.lowering.workarounds import Workaround
from laurus_dsl.semantics import query as q


class _Node(Struct, frozen=True, gc=False):
    pass


class Token(_Node, frozen=True):
    """One indexed token that can be written without quotes."""

    field: str
    token: str


class Tokens(_Node, frozen=True):
    """Indexed tokens in sequence, or one that needs quotes."""

    field: str
    tokens: Sequence[str]
    slop: int = 0


class Spelled(_Node, frozen=True):
    """A value in the engine's syntax that only its parser can read, such as `rus*`."""

    field: str
    value: str


class Between(_Node, frozen=True):
    """An inclusive range; at least one side is closed."""

    field: str
    low: float | None
    high: float | None


class Shape(_Node, frozen=True):
    field: str
    function: str
    arguments: tuple[float, ...]


class Boosted(_Node, frozen=True):
    node: Node
    factor: float


class Bool(_Node, frozen=True):
    """A list of clauses. A filter is a required clause that adds nothing to the score."""

    must: Sequence[Node] = ()
    should: Sequence[Node] = ()
    must_not: Sequence[Node] = ()
    filter: Sequence[Node] = ()

    @property
    def clauses(self) -> tuple[Node, ...]:
        return (*self.must, *self.should, *self.must_not, *self.filter)


class Deferred(_Node, frozen=True):
    """A clause that takes more than one request to get right.

    `rough` is the closest that one request comes, or None if that needs a look-up first.
    `step` tells `explain` what is done instead, and `workaround` names the reason.
    """

    rough: Node | None
    span: Span
    workaround: Workaround | None
    step: str


class Checked(Deferred, frozen=True):
    """The documents that match `wide` and whose id and stored values pass `test`."""

    wide: Node
    test: Callable[[str, dict[str, Any]], bool]


class Separate(Deferred, frozen=True):
    """A clause that the engine gets right only in a search of its own."""

    node: Node


class Expansion(Deferred, frozen=True):
    """A wildcard, to be replaced by the tokens that it matches if they are few, else by `scan`."""

    pattern: q.Pattern
    accepts: Callable[[str], object]
    scan: Node


class AroundDocument(Deferred, frozen=True):
    """A distance clause whose centre has yet to be looked up."""

    clause: q.Within


class Closest(Deferred, frozen=True):
    """A nearest clause, and the documents among which it chooses."""

    clause: q.Nearest
    among: Node


type Node = Token | Tokens | Spelled | Between | Shape | Boosted | Bool | Deferred

NOTHING = Tokens("_id", ())
EVERYTHING = Bool(must_not=(NOTHING,))


def any_of(nodes: Sequence[Node]) -> Node:
    return NOTHING if not nodes else nodes[0] if len(nodes) == 1 else Bool(should=nodes)


def unscored(*nodes: Node) -> Bool:
    """What all of `nodes` match, every hit scoring zero."""
    return Bool(filter=[node for node in nodes if node is not EVERYTHING] or [EVERYTHING])


def boosted(node: Node, factor: float) -> Node:
    # Of two boosts on one clause the engine keeps only the outer.
    if isinstance(node, Boosted):
        return boosted(node.node, node.factor * factor)
    return node if factor == 1 else Boosted(node, factor)


def deferred_in(node: Node) -> Iterator[Deferred]:
    pending = [node]
    while pending:
        node = pending.pop()
        if isinstance(node, Bool):
            pending += reversed(node.clauses)
        elif isinstance(node, Boosted):
            pending.append(node.node)
        elif isinstance(node, Deferred):
            yield node


def fields_in(node: Node) -> set[str]:
    """The fields that an exact `node` searches."""
    if isinstance(node, Bool):
        return set().union(*map(fields_in, node.clauses))
    return fields_in(node.node) if isinstance(node, Boosted) else {node.field}  # type: ignore[union-attr]


def is_exact(node: Node) -> bool:
    """Whether the engine can be left to run `node` by itself."""
    return next(deferred_in(node), None) is None


def is_flat(node: Node) -> bool:
    """Whether all hits get one score."""
    if isinstance(node, Bool):
        return not node.should and all(map(is_flat, node.must))
    if isinstance(node, Boosted):
        return node.factor == 0 or is_flat(node.node)
    if isinstance(node, Checked) and node.rough:
        return is_flat(node.rough)
    return isinstance(node, Between)
