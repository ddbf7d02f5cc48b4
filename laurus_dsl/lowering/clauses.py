"""A typed query's lexical tree to a lowered tree."""

from collections.abc import Sequence
from typing import assert_never

from msgspec.structs import replace

from laurus_dsl.errors import UsageError
from laurus_dsl.lowering import geo, ranges, text
from laurus_dsl.lowering.leaves import Target
from laurus_dsl.lowering.tree import EVERYTHING, NOTHING, Bool, Boosted, Closest, Node, boosted
from laurus_dsl.semantics import query as q


def lower_node(node: q.Node, target: Target, negated: bool = False) -> Node:
    """`negated` is true anywhere below a prohibited clause."""
    if type(node) is q.Term:
        return text.lower_term(node, target)
    if type(node) is q.Bool:
        return _without_scored_negation(lower_group(node, target, negated))
    match node:
        case q.Range():
            return ranges.lower_range(node, target)
        case q.Phrase():
            return text.lower_phrase(node, target)
        case q.Boost():
            inner = lower_node(node.node, target, negated)
            return inner if _is_negation(inner) else boosted(inner, node.factor)
        case q.Pattern():
            return text.lower_pattern(node, target)
        case q.Fuzzy():
            return text.lower_fuzzy(node, target, negated)
        case q.Unanalysed():
            return text.lower_unanalysed(node, target)
        case q.Flag():
            return ranges.lower_flag(node, target)
        case q.Within():
            return geo.lower_within(node, target)
        case q.Box():
            return geo.lower_box(node)
        case q.Nearest():
            return geo.lower_nearest(node, target)
        case q.Exists():
            if node.field.kind == "Text":
                return text.lower_has_text(node, target)
            is_point = node.field.kind in ("Geo", "Geo3d")
            return (geo.lower_has_point if is_point else ranges.lower_has_number)(node.field)
        case q.Everything():
            return EVERYTHING
        case q.Nothing():
            return NOTHING
        case q.Regex() | q.KeywordRange() | q.AtLeast():
            raise UsageError(f"A clause of the kind {type(node).__name__} cannot be run yet.")
        case q.Term() | q.Bool() | q.Similar() | q.Unknown():
            raise AssertionError(f"{type(node).__name__} is not lowered here")
    assert_never(node)


def lower_group(group: q.Bool, target: Target, negated: bool = False) -> Bool:
    """A list, with each lowered clause in the place of its typed one."""
    must, should, must_not = [], [], []
    for child in group.must:
        must.append(lower_node(child, target, negated))
    for child in group.should:
        should.append(lower_node(child, target, negated))
    for child in group.must_not:
        must_not.append(lower_node(child, target, True))
    if target.deferred:
        binding = must or should
        for place, child in enumerate(q.binding_clauses(group)):
            if q.required_nearest(child):
                others = must[:place] + must[place + 1 :]
                binding[place] = _restricted(binding[place], others, must_not)
    return Bool(must, should, must_not)


def _restricted(node: Node, must: Sequence[Node], must_not: Sequence[Node]) -> Node:
    """Pass a list's restrictions in to the nearest clause that `node` requires."""
    if isinstance(node, Closest):
        inner = [] if node.among is EVERYTHING else [node.among]
        if not (inner or must or must_not):
            return node
        return replace(node, among=Bool(filter=[*inner, *must], must_not=must_not))
    if isinstance(node, Boosted):
        return Boosted(_restricted(node.node, must, must_not), node.factor)
    if isinstance(node, Bool) and node.must:
        return replace(node, must=[_restricted(child, must, must_not) for child in node.must])
    if isinstance(node, Bool) and len(node.should) == 1 and not node.filter:
        return replace(node, should=[_restricted(node.should[0], must, must_not)])
    return node


def _is_negation(node: Node) -> bool:
    return type(node) is Bool and not (node.must or node.should or node.filter)


def _without_scored_negation(group: Bool) -> Bool:
    """The engine scores "everything but" above the rarest word; it should add nothing."""
    for child in (*group.must, *group.should):
        if type(child) is Bool and _is_negation(child):
            break
    else:
        return group
    return Bool(
        [child for child in group.must if not _is_negation(child)],
        [Boosted(child, 0.0) if _is_negation(child) else child for child in group.should],
        group.must_not,
        [child for child in group.must if _is_negation(child)],
    )
