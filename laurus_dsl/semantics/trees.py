"""One walk and one transform, for any tree whose nodes have `children` and `with_children`."""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter, is_
from typing import Any

_children = attrgetter("children")


def walk[Node](root: Node, children: Callable[[Any], Sequence[Any]] = _children) -> Iterator[Node]:
    """Every node in order, each before its children. `children` can narrow which are visited."""
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(children(node))


def transform[Node](root: Node, function: Callable[[Node], Node]) -> Node:
    """Apply `function` to every node, children first. Unchanged subtrees are not copied."""
    node: Any = root
    if old := node.children:
        new = [transform(child, function) for child in old]
        if not all(map(is_, old, new, strict=True)):
            node = node.with_children(new)
    return function(node)
