"""A typed query's lexical tree to a lowered tree."""

from laurus_dsl.engines.opensearch.lowering import geo, ranges, text
from laurus_dsl.engines.opensearch.lowering.tree import AtLeast, Target
from laurus_dsl.plan.post_filter import widened
from laurus_dsl.plan.tree import EVERYTHING, NOTHING, Bool, Checked, Node, boosted, is_exact
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.matching import is_testable


def lower(node: q.Node, target: Target) -> Node:
    match node:
        case q.Bool():
            lists = (node.must, node.should, node.must_not)
            return Bool(*([lower(each, target) for each in one] for one in lists))
        case q.Boost():
            return boosted(lower(node.node, target), node.factor)
        case q.AtLeast():
            return _lower_at_least(node, target)
        case q.Everything():
            return EVERYTHING
        case q.Leaf():
            return _lower_leaf(node, target)
    assert isinstance(node, q.Nothing)
    return NOTHING


def _lower_leaf(leaf: q.Leaf, target: Target) -> Node:
    column = target.column(leaf)
    if not column.is_searchable:
        return target.checked(leaf)
    if isinstance(leaf, q.TextLeaf):
        return text.lower_text(leaf, target)
    match leaf:
        case q.Range():
            return ranges.lower_range(leaf, target)
        case q.Flag():
            return target.term(leaf, leaf.value)
        case q.Exists():
            return _lower_exists(leaf, target)
        case q.Within():
            return geo.lower_within(leaf, target)
        case q.Box():
            return geo.lower_box(leaf, target)
        case q.Nearest():
            return geo.lower_nearest(leaf, target)
    return target.checked(leaf)


def _lower_exists(leaf: q.Exists, target: Target) -> Node:
    column = target.column(leaf)
    if leaf.field.name == "_id":
        return EVERYTHING
    # To the cluster, empty text is a value. Only our own text columns leave it out.
    if column.longest or column.analyzer:
        return target.checked(leaf)
    if leaf.field.is_keyword and column.type != "ip":
        if leaf.field.analyzer.stop_words or column.type != "keyword":
            return target.checked(leaf, EVERYTHING)
        return target.native(leaf, {"range": {column.path: {"gt": ""}}})
    return target.has_value(leaf)


def _lower_at_least(group: q.AtLeast, target: Target) -> Node:
    options = [lower(each, target) for each in group.should]
    if all(map(is_exact, options)):
        return AtLeast(options, group.count)
    wide = AtLeast([*map(widened, options)], group.count)
    if is_testable(group, target.layout):
        return Checked(group, None, wide, wide)
    target.warn(group, "the client has to check this group, and not all its fields are stored")
    return wide
