"""Splitting a lowered tree into the part that an engine runs, and the filter that finishes it.

The engine runs and scores the exact clauses of the top-level list. Each other clause is widened
to a filter, then judged on every hit. With `pre*` inexact:

    +rust +pre* -java     engine: +rust -java       filter: pre*
    rust pre*             engine: +* rust           filter: pre*, or a side search finds rust
"""

from collections.abc import Callable, Sequence

from laurus_dsl.plan.steps import Filter, SideSearch, Step
from laurus_dsl.plan.tree import (
    EVERYTHING,
    Bool,
    Boosted,
    Checked,
    Inexact,
    Native,
    Node,
    Separate,
    all_of,
    any_of,
    is_exact,
    unscored,
)
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics.trees import walk


def split(node: Node, schema: Schema, fetch_all: Callable[[Node], Step]) -> tuple[Node, Filter]:
    """`fetch_all` makes the engine's step for every hit of an exact tree."""
    root = _flattened(node)
    (must, loose_must), (filters, loose_filters) = _sorted(root.must), _sorted(root.filter)
    (should, loose_should), (must_not, loose_not) = _sorted(root.should), _sorted(root.must_not)
    wide = [widened(child) for child in (*loose_must, *loose_filters)]
    if loose_should and not (root.must or root.filter):
        # The engine adds the exact clauses' scores; here they only count as a match.
        options = Bool(should=[*loose_should, *([Boosted(any_of(should), 0)] if should else [])])
        loose_must, loose_should, wide = [options], [], [widened(options)]
    narrowing = [child for child in (*filters, *wide) if child is not EVERYTHING]
    if not (must or narrowing) and (wide or filters or not should):
        narrowing = [
            EVERYTHING
        ]  # Without a required clause, the optional ones would have to match.
    main = Bool(must, should, must_not, narrowing)
    required = [child for child in (*must, *filters) if child is not EVERYTHING]

    def side_search(exact: Node, scored: bool) -> SideSearch:
        unstored = {f.key for f in schema.fields.values() if not schema.is_always_stored(f)}
        on_stored = not any(isinstance(n, Native) and n.field in unstored for n in walk(exact))
        among = required if on_stored else [main]
        search = Bool(must=[exact], filter=among) if scored else unscored(exact, *among)
        return SideSearch(fetch_all(search), on_stored)

    test = _list_test(Bool(loose_must, loose_should, loose_not, loose_filters), True, side_search)
    if loose_should and not (loose_must or loose_filters):  # They are optional here too.
        test = Bool(must=[Bool()], should=test.should, must_not=test.must_not)
    inexact = {id(each): each for each in walk(node) if isinstance(each, Inexact)}
    blind = any(isinstance(each, SideSearch) and not each.on_stored for each in walk(test))
    return main, Filter(test, list(inexact.values()), fetch_all(main) if blind else None)


type _Side = Callable[[Node, bool], SideSearch]


def _test(node: Node, scored: bool, side_search: _Side) -> Node:
    """`node` with a side search in the place of each exact part."""
    if isinstance(node, Checked):
        return node
    if isinstance(node, Boosted):
        return Boosted(_test(node.node, scored and node.factor > 0, side_search), node.factor)
    if isinstance(node, Bool) and not is_exact(node):
        return _list_test(node, scored, side_search)
    return side_search(node.rough if isinstance(node, Separate) else node, scored)


def _list_test(group: Bool, scored: bool, side_search: _Side) -> Bool:
    def tests(
        nodes: Sequence[Node], join: Callable[[list[Node]], Node], scored: bool
    ) -> list[Node]:
        exact, loose = _sorted(nodes)  # Exact siblings share one side search.
        return [
            _test(each, scored, side_search) for each in ([*loose, join(exact)] if exact else loose)
        ]

    return Bool(
        tests(group.must, all_of, scored),
        tests(group.should, any_of, scored),
        tests(group.must_not, any_of, False),
        tests(group.filter, all_of, False),
    )


def widened(node: Node) -> Node:
    """An exact query that matches all that `node` does."""
    if isinstance(node, Inexact):
        return node.wide if isinstance(node, Checked) else EVERYTHING
    if isinstance(node, Boosted):
        return widened(node.node)
    if not isinstance(node, Bool) or is_exact(node):
        return node
    required = [widened(child) for child in (*node.must, *node.filter)]
    if not required and node.should:
        options = [widened(child) for child in node.should]
        required = [EVERYTHING if any(each is EVERYTHING for each in options) else any_of(options)]
    required = [child for child in required if child is not EVERYTHING]
    prohibited = [child for child in node.must_not if is_exact(child)]
    return Bool(required, (), prohibited) if required or prohibited else EVERYTHING


def _sorted(nodes: Sequence[Node]) -> tuple[list[Node], list[Node]]:
    """The exact nodes, and the others."""
    exact: list[Node] = []
    loose: list[Node] = []
    for node in nodes:
        (exact if is_exact(node) else loose).append(node)
    return exact, loose


def _flattened(node: Node) -> Bool:
    """`node` as a list, with the inexact lists that it requires merged in.

    `+a +(+b +pre* -c)` becomes `+a +b +pre* -c`, which leaves the engine more to narrow by.
    """
    if not isinstance(node, Bool):
        return Bool(must=[node])
    if not (node.must or node.filter):
        return node
    must: list[Node] = []
    filters: list[Node] = []
    prohibited = list(node.must_not)
    for children, scored in ((node.must, True), (node.filter, False)):
        for child in children:
            inner = _flattened(child) if not is_exact(child) else None
            if inner is None or (inner.should and (scored or not (inner.must or inner.filter))):
                if inner and not scored:
                    # Its exact prohibitions are better left to the engine.
                    prohibited += inner.must_not
                    child = Bool(should=inner.should)
                (must if scored else filters).append(child)
            else:
                (must if scored else filters).extend(inner.must)
                filters += inner.filter
                prohibited += inner.must_not
    return Bool(must, node.should, prohibited, filters if must or filters else [EVERYTHING])
