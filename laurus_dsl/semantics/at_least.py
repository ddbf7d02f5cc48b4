"""`(a b c)~2`: a group that needs some of its optional clauses."""

from msgspec.structs import replace

from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.context import Context, refusal
from laurus_dsl.semantics.numbers import read_whole
from laurus_dsl.syntax import tree


def at_least(
    node: q.Node | None, group: tree.Group, clause: tree.Node, fuzz: tree.Token, context: Context
) -> q.Node | None:
    """`node` is the group as it reads without its count. A parameter is one clause.

    Stop words can leave fewer clauses than the count: then all are needed.
    """
    typed = [each for chain in group.chains for each in _optional(chain)]
    if not typed:
        message = "`~` counts a group's optional clauses, and this group has none"
        raise refusal("wrong-form", fuzz.span, message, "Write `(a b c)~2`, without AND or `+`.")
    what = "The number of clauses that must match"
    count = read_whole(context.amount(fuzz), fuzz.span, what, 1, len(typed))
    # A list with one clause left is that clause itself, which has a span of its own.
    if type(node) is not q.Bool or node.span != clause.span or not node.should:
        return node
    return replace(node, must=[*node.must, _needing(node, count)], should=())


def _optional(chain: tree.Chain) -> list[tree.Chain]:
    if isinstance(chain, tree.Or):
        return [*chain.operands]
    return [chain] if isinstance(chain, tree.Clause) and chain.prefix is None else []


def _needing(group: q.Bool, count: int) -> q.Node:
    if count >= len(group.should):
        return q.Bool(group.start, group.end, must=group.should)
    if count == 1:
        return q.Bool(group.start, group.end, should=group.should)
    return q.AtLeast(group.start, group.end, group.should, count)
