"""The typed query: what a query means under a schema, in no engine's spelling.

Every node has the span of the text that it came from.
"""

from collections.abc import Iterator, Sequence
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from laurus_dsl.diagnostics import Span
from laurus_dsl.schema.fields import Field
from laurus_dsl.semantics.trees import walk

#: A wildcard pattern for one token: literal text at the even places, runs of `*` and `?` at the
#: odd ones. `rus*` is `("rus", "*", "")`.
type Glob = tuple[str, ...]


class Spanned(Struct, frozen=True, gc=False):
    start: int
    end: int

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def children(self) -> Sequence[Node]:
        return ()


class Leaf(Spanned, frozen=True):
    field: Field


class Term(Leaf, frozen=True):
    """One analysed token, or the exact value of a keyword field."""

    token: str


class Phrase(Leaf, frozen=True):
    """Tokens in order, with up to `slop` others in each gap."""

    tokens: Sequence[str]
    slop: int = 0


class Unanalysed(Leaf, frozen=True):
    """Text for an analyzer that only the engine can run; `slop` is None unless it is a phrase."""

    text: str
    slop: int | None = None


class Fuzzy(Leaf, frozen=True):
    token: str
    distance: int


class Pattern(Leaf, frozen=True):
    """Adjacent tokens, each matching its glob."""

    globs: tuple[Glob, ...]


class Range(Leaf, frozen=True):
    """Inclusive bounds, None where open. Dates are nanoseconds since 1970."""

    low: float | None
    high: float | None


class Flag(Leaf, frozen=True):
    value: bool


class Exists(Leaf, frozen=True):
    pass


class DocumentValue(Spanned, frozen=True):
    """`doc("id")`: that document's value of the clause's field."""

    id: str


type Point = tuple[float, ...]


class Within(Leaf, frozen=True):
    """Within `radius` metres of a point: over the ground for Geo, in a straight line for Geo3d."""

    centre: Point | DocumentValue
    radius: float


class Box(Leaf, frozen=True):
    """Between two corners. A Geo box whose low longitude is the greater crosses the date line."""

    low: Point
    high: Point


class Nearest(Leaf, frozen=True):
    centre: Point | DocumentValue
    count: int


class Similar(Leaf, frozen=True):
    """A vector clause. It stands in `TypedQuery.vectors`, never in the lexical tree."""

    source: Sequence[float] | str | DocumentValue
    weight: float = 1.0


class Everything(Spanned, frozen=True):
    pass


class Nothing(Spanned, frozen=True):
    pass


class Unknown(Spanned, frozen=True):
    """A clause with an error, or with a parameter that has no value yet. It is never lowered."""


class Boost(Spanned, frozen=True):
    node: Node
    factor: float

    @property
    def children(self) -> Sequence[Node]:
        return (self.node,)

    def with_children(self, children: Sequence[Node]) -> Self:
        return replace(self, node=children[0])


class Bool(Spanned, frozen=True):
    """Matches all of `must`; failing those, any of `should`; failing those, every document.

    Then whatever any of `must_not` matches is taken out.
    """

    must: Sequence[Node] = ()
    should: Sequence[Node] = ()
    must_not: Sequence[Node] = ()

    @property
    def children(self) -> Sequence[Node]:
        return (*self.must, *self.should, *self.must_not)

    def with_children(self, children: Sequence[Node]) -> Self:
        a, b = len(self.must), len(self.must) + len(self.should)
        return replace(self, must=children[:a], should=children[a:b], must_not=children[b:])


TextLeaf = Term | Phrase | Unanalysed | Fuzzy | Pattern  # A plain union, for `isinstance`.
type GeoLeaf = Within | Box | Nearest
type Node = (
    TextLeaf | Range | Flag | Exists | GeoLeaf | Similar | Everything | Nothing | Unknown
) | (Boost | Bool)


class TypedQuery(Struct, frozen=True):
    """With vector clauses, `lexical` is the rest of the top-level list, as a `Bool`, or None."""

    lexical: Node | None
    vectors: Sequence[Similar] = ()
    #: Whether a vector clause is required, so that hits must match the lexical part.
    vector_required: bool = False
    #: Whether `lexical` has a distance or nearest clause anywhere.
    has_centres: bool = False


def positive_children(node: Node) -> Sequence[Node]:
    return (*node.must, *node.should) if isinstance(node, Bool) else node.children


def leaves(node: Node, *, positive_only: bool = False) -> Iterator[Node]:
    nodes = walk(node, positive_children) if positive_only else walk(node)
    return (each for each in nodes if not isinstance(each, (Bool, Boost)))


def ranks_by_text(node: Node) -> bool:
    """Whether some clause that can make `node` match is on analysed text."""
    return any(
        isinstance(leaf, TextLeaf) and leaf.field.is_analysed
        for leaf in leaves(node, positive_only=True)
    )


def binding_clauses(node: Node) -> Sequence[Node]:
    """The children that every match must satisfy: the required ones, or a lone optional one."""
    if isinstance(node, Bool):
        return node.must or (node.should if len(node.should) == 1 else ())
    return node.children


def required_nearest(node: Node) -> list[Nearest]:
    """The nearest clauses that every match of `node` must satisfy."""
    return [each for each in walk(node, binding_clauses) if isinstance(each, Nearest)]


def any_of(start: int, end: int, nodes: Sequence[Node]) -> Node:
    if len(nodes) == 1:
        return nodes[0]
    return Bool(start, end, should=nodes) if nodes else Nothing(start, end)
