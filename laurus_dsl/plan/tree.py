"""The lowered tree: lists and boosts, an engine's own clauses, and those that it gets wrong."""

from collections.abc import Sequence
from typing import Self

from msgspec import Struct

from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.trees import walk


class Node(Struct, frozen=True, gc=False):
    @property
    def children(self) -> Sequence[Node]:
        return ()


class Native(Node, frozen=True):
    """A clause that an engine runs exactly. Each engine has its own kinds."""

    field: str


class Boosted(Node, frozen=True):
    node: Node
    factor: float

    @property
    def children(self) -> Sequence[Node]:
        return (self.node,)

    def with_children(self, children: Sequence[Node]) -> Node:
        return boosted(children[0], self.factor)


class Bool(Node, frozen=True):
    """A list of clauses. A filter is a required clause that adds nothing to the score."""

    must: Sequence[Node] = ()
    should: Sequence[Node] = ()
    must_not: Sequence[Node] = ()
    filter: Sequence[Node] = ()

    @property
    def children(self) -> Sequence[Node]:
        return (*self.must, *self.should, *self.must_not, *self.filter)

    def with_children(self, children: Sequence[Node]) -> Self:
        rest = iter(children)
        lists = (self.must, self.should, self.must_not, self.filter)
        return type(self)(*([next(rest) for _ in old] for old in lists))


class Inexact(Node, frozen=True):
    """A clause that the client has to finish, because of the engine's `defect` if it names one."""

    clause: q.Spanned
    defect: str | None
    #: The nearest that the engine comes by itself.
    rough: Node


class Checked(Inexact, frozen=True):
    """The engine finds `wide`, which matches at least as much, and the client tests each hit."""

    wide: Node


class Separate(Inexact, frozen=True):
    """The engine gets `rough` right only in a search of its own."""


NOTHING = Native("_id")
EVERYTHING = Bool(must_not=(NOTHING,))


def any_of(nodes: Sequence[Node]) -> Node:
    return NOTHING if not nodes else nodes[0] if len(nodes) == 1 else Bool(should=nodes)


def all_of(nodes: Sequence[Node]) -> Node:
    return EVERYTHING if not nodes else nodes[0] if len(nodes) == 1 else Bool(must=nodes)


def unscored(*nodes: Node) -> Bool:
    """What all of `nodes` match, every hit scoring zero."""
    return Bool(filter=[node for node in nodes if node is not EVERYTHING] or [EVERYTHING])


def boosted(node: Node, factor: float) -> Node:
    """Nested boosts are multiplied here, so that no engine need get that right."""
    if isinstance(node, Boosted):
        return boosted(node.node, node.factor * factor)
    return node if factor == 1 else Boosted(node, factor)


def is_exact(node: Node) -> bool:
    return not any(isinstance(each, Inexact) for each in walk(node))
