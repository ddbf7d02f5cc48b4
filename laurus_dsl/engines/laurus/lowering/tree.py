"""The clauses that laurus runs correctly, as leaves of the lowered tree."""

from collections.abc import Sequence

from laurus_dsl.plan.tree import Bool, Boosted, Checked, Native, Node


class Token(Native, frozen=True):
    """One indexed token that can be written without quotes."""

    token: str


class Tokens(Native, frozen=True):
    """Indexed tokens in sequence, or one that needs quotes."""

    tokens: Sequence[str]
    slop: int = 0


class Spelled(Native, frozen=True):
    """A value in the engine's syntax that only its parser can read, such as `rus*`."""

    value: str


class Between(Native, frozen=True):
    """An inclusive range; at least one side is closed."""

    low: float | None
    high: float | None


class Shape(Native, frozen=True):
    function: str
    arguments: tuple[float, ...]


class Unresolved(Native, frozen=True):
    """A clause that has no spelling before its look-up."""


def is_flat(node: Node) -> bool:
    """Whether all hits get one score."""
    if type(node) is Bool:
        return not node.should and all(map(is_flat, node.must))
    if type(node) is Boosted:
        return node.factor == 0 or is_flat(node.node)
    return is_flat(node.rough) if type(node) is Checked else type(node) is Between
