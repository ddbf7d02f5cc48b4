"""The typed query: what a query means under a schema, in no engine's spelling.

Every node has the span of the text that it came from.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Self

from msgspec import Struct
from msgspec.structs import replace

from laurus_dsl.diagnostics import Span
from laurus_dsl.schema.fields import Field
from laurus_dsl.semantics.trees import walk

if TYPE_CHECKING:
    from laurus_dsl.semantics.stages import Pipeline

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
    #: How often a parameter's text has it. Only ranking counts that.
    repeats: int = 1


class Forms(Leaf, frozen=True):
    """Any form of a word: the tokens that have this stem in the field's language."""

    token: str
    stem: str
    repeats: int = 1


class Phrase(Leaf, frozen=True):
    """Tokens in order, with up to `slop` others in each gap. Any choice of places will do.

    `words` is given where the index has no stop words and the stored text does. It is the phrase
    with its stop words, which must stand so among `analyzer.split(text)`.
    """

    tokens: Sequence[str]
    slop: int = 0
    words: Sequence[str] = ()
    #: Whether it was typed as one word, like `boundary-layer`. Its parts then rank by themselves.
    is_compound: bool = False


class Unanalysed(Leaf, frozen=True):
    """Text that the engine must analyse itself; `slop` is None if it is a single token."""

    text: str
    slop: int | None = None


class Fuzzy(Leaf, frozen=True):
    """Tokens within `distance` edits. The exact one ranks first, then those with fewer edits."""

    token: str
    distance: int


class Pattern(Leaf, frozen=True):
    """Adjacent tokens, each matching its glob."""

    globs: tuple[Glob, ...]
    #: Whether the stop words of the stored text match too: `th*` on the way to typing "the".
    with_stop_words: bool = False


class Regex(Leaf, frozen=True):
    """Whole tokens that match `pattern`, which Rust's `regex` and Python's `re` read alike.

    It has no back-reference or look-around, so that an automaton can match it in linear time.
    """

    pattern: str


class KeywordRange(Leaf, frozen=True):
    """Keywords between two bounds, None where open, in the order of code points."""

    low: str | None
    high: str | None
    low_inclusive: bool
    high_inclusive: bool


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


class AtLeast(Spanned, frozen=True):
    """Matches where `count` or more of `should` do. Every clause that matches adds to the score."""

    should: Sequence[Node]
    count: int

    @property
    def children(self) -> Sequence[Node]:
        return self.should

    def with_children(self, children: Sequence[Node]) -> Self:
        return replace(self, should=children)


# Plain unions, for `isinstance`.
TextLeaf = Term | Forms | Phrase | Unanalysed | Fuzzy | Pattern | Regex | KeywordRange
Branch = Boost | Bool | AtLeast
type GeoLeaf = Within | Box | Nearest
type Node = (
    TextLeaf | Range | Flag | Exists | GeoLeaf | Similar | Everything | Nothing | Unknown
) | Branch


class TypedQuery(Struct, frozen=True):
    """With vector clauses, `lexical` is the rest of the top-level list, as a `Bool`, or None."""

    lexical: Node | None
    vectors: Sequence[Similar] = ()
    #: Whether a vector clause is required, so that hits must match the lexical part.
    vector_required: bool = False
    #: Whether `lexical` has a distance or nearest clause anywhere.
    has_centres: bool = False
    #: The clauses that the analyzer leaves nothing of, in some default field or in all.
    dropped: Sequence[Span] = ()
    #: What follows the first `|`.
    pipeline: Pipeline | None = None
    #: The words that were given synonyms, each with those synonyms.
    synonyms: Sequence[tuple[Span, Sequence[str]]] = ()


def positive_children(node: Node) -> Sequence[Node]:
    return (*node.must, *node.should) if isinstance(node, Bool) else node.children


def leaves(node: Node, *, positive_only: bool = False) -> Iterator[Node]:
    nodes = walk(node, positive_children) if positive_only else walk(node)
    return (each for each in nodes if not isinstance(each, Branch))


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
    return node.children if isinstance(node, Boost) else ()


def required_nearest(node: Node) -> list[Nearest]:
    """The nearest clauses that every match of `node` must satisfy."""
    return [each for each in walk(node, binding_clauses) if isinstance(each, Nearest)]


def any_of(start: int, end: int, nodes: Sequence[Node]) -> Node:
    if len(nodes) == 1:
        return nodes[0]
    return Bool(start, end, should=nodes) if nodes else Nothing(start, end)
