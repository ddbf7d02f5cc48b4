"""A typed query's lexical tree to a lowered tree."""

from itertools import combinations
from math import comb
from typing import assert_never

from laurus_dsl.diagnostics import incomplete
from laurus_dsl.engines.laurus.lowering import geo, ranges, text
from laurus_dsl.engines.laurus.lowering.leaves import Target
from laurus_dsl.engines.laurus.lowering.tree import Spelled
from laurus_dsl.plan.tree import (
    EVERYTHING,
    NOTHING,
    Bool,
    Boosted,
    Checked,
    Node,
    any_of,
    boosted,
)
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.matching import is_testable

# Past this many combinations, "at least so many" cannot be sent as a list of them.
_MOST_COMBINATIONS = 500


def lower_query(query: q.Node, target: Target) -> Node:
    """The tree for the engine. If `target.check` is then set, its hits must pass that too."""
    target.may_overmatch = is_testable(query, target.schema)
    node = lower_node(query, target)
    if target.check:
        target.check = Checked(query, target.check.defect, EVERYTHING, EVERYTHING)
    return node


def lower_node(node: q.Node, target: Target, negated: bool = False) -> Node:
    """`negated` is true anywhere below a prohibited clause."""
    if type(node) is q.Term:
        return text.lower_term(node, target)
    if type(node) is q.Bool:
        return _lower_list(node, target, negated)
    if type(node) is q.Range:
        return ranges.lower_range(node, target)
    if type(node) is q.Phrase:
        return text.lower_phrase(node, target, negated)
    if type(node) is q.Boost:
        inner = lower_node(node.node, target, negated)
        return inner if _is_negation(inner) else boosted(inner, node.factor)
    match node:  # This is slower, so the commonest clauses come before it.
        case q.Forms():
            return text.lower_forms(node, target)
        case q.Pattern():
            return text.lower_pattern(node, target)
        case q.Fuzzy():
            return text.lower_fuzzy(node, target, negated)
        case q.Regex() | q.KeywordRange():
            return target.checked(node, None, Spelled(node.field.key, "*"), EVERYTHING)
        case q.AtLeast():
            return _lower_at_least(node, target, negated)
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
        case q.Polygon():
            return geo.lower_polygon(node, target)
        case q.Altitude():
            return geo.lower_altitude(node, target)
        case q.Exists():
            if node.field.is_vector:
                return target.checked(node, None, EVERYTHING, EVERYTHING)
            if node.field.kind == FieldType.TEXT:
                return text.lower_has_text(node, target)
            is_point = node.field.kind in (FieldType.GEO, FieldType.GEO3D)
            return (geo.lower_has_point if is_point else ranges.lower_has_number)(node.field)
        case q.Everything():
            return EVERYTHING
        case q.Nothing():
            return NOTHING
        case q.Term() | q.Bool() | q.Range() | q.Phrase() | q.Boost() | q.Similar() | q.Unknown():
            raise AssertionError(f"{type(node).__name__} is not lowered here")
    assert_never(node)


def _lower_at_least(group: q.AtLeast, target: Target, negated: bool) -> Node:
    either = _lower_list(q.Bool(*group.span, should=group.should), target, negated)
    if is_testable(group, target.schema):
        return target.overmatching(group, None, either, negated)
    if comb(len(group.should), group.count) > _MOST_COMBINATIONS:
        reason = "too many of these clauses can combine, and not all their fields are stored"
        target.warnings.append(incomplete(group.span, reason))
        return either
    ways = [Bool(must=chosen) for chosen in combinations(either.should, group.count)]
    return Bool(should=either.should, filter=[any_of(ways)])


def _is_negation(node: Node) -> bool:
    return type(node) is Bool and not (node.must or node.should or node.filter)


def _lower_list(group: q.Bool, target: Target, negated: bool) -> Bool:
    """The engine scores "everything but" above the rarest word; it should add nothing."""
    must: list[Node] = []
    filters: list[Node] = []
    should, must_not = [], []
    for child in group.must:
        node = lower_node(child, target, negated)
        if type(node) is Boosted and not node.factor:
            filters.append(node.node)
        else:
            (filters if type(node) is Bool and _is_negation(node) else must).append(node)
    for child in group.should:
        node = lower_node(child, target, negated)
        should.append(Boosted(node, 0.0) if type(node) is Bool and _is_negation(node) else node)
    for child in group.must_not:
        must_not.append(lower_node(child, target, True))
    return Bool(must, should, must_not, filters)
