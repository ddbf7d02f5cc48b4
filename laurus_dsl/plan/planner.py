"""A typed query and a request to the steps that answer it, before any engine has its say."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from laurus_dsl.diagnostics import Diagnostic, unchecked
from laurus_dsl.errors import UsageError
from laurus_dsl.plan.columns import SortKey
from laurus_dsl.plan.fusion import Fusion
from laurus_dsl.plan.request import Request
from laurus_dsl.plan.steps import (
    FIRST_PAGE,
    FUSED,
    Count,
    Embed,
    FindNearest,
    Fuse,
    Lookup,
    Match,
    NearestFirst,
    Page,
    ReadValue,
    Similar,
    Sort,
    Step,
)
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics import query as q


class Goal(Struct, frozen=True, gc=False):
    """A request, with its options read and checked against the schema."""

    request: Request
    sort: Sequence[SortKey]
    fusion: Fusion
    fields: Sequence[str] | None


def plan_steps(query: q.TypedQuery, goal: Goal, warnings: list[Diagnostic]) -> list[Step]:
    request, lexical = goal.request, query.lexical
    if request.answer == "count":
        return [Match(matching(query)), Count(request.count_by)]
    page = [Page(request.offset, request.limit)] if request.answer == "page" else []
    wanted = request.offset + request.limit + 1 if page else None
    if query.vectors:
        if goal.sort:
            raise UsageError("A query with a vector clause is ordered by it, and cannot be sorted.")
        if wanted is None:
            raise UsageError(
                "A vector clause ranks every document, so give it a limit: use search."
            )
        ranking, restriction = _split_hybrid(query)
        if ranking is None:
            return [Similar(query.vectors, restriction, wanted), *page]
        similar = Similar(query.vectors, restriction, FUSED + wanted, FUSED)
        return [Fuse([Match(ranking, True, FUSED)], [similar], goal.fusion), *page]
    assert lexical is not None
    if goal.sort:
        return [Match(lexical), Sort(goal.sort, wanted), *page]
    if query.has_centres and (centres := centres_of(query)) and not q.ranks_by_text(lexical):
        if all(centre.field.stored for centre in centres):
            return [Match(lexical), NearestFirst(centres, wanted), *page]
        warnings += (unchecked(c.span, c.field.name) for c in centres if not c.field.stored)
    return [Match(lexical, True, FIRST_PAGE), *page] if page else [Match(lexical)]


def centres_of(query: q.TypedQuery) -> list[q.Within | q.Nearest]:
    """The clauses that a hit's distance is measured from."""
    if not (query.has_centres and query.lexical):
        return []
    positive = q.leaves(query.lexical, positive_only=True)
    return [leaf for leaf in positive if isinstance(leaf, (q.Within, q.Nearest))]


def matching(query: q.TypedQuery) -> q.Node:
    """Every document that the query can return. A vector clause matches those with a vector."""
    if not query.vectors:
        assert query.lexical is not None
        return query.lexical
    ranking, restriction = _split_hybrid(query)
    ways = [q.Exists(*vector.span, vector.field) for vector in query.vectors]
    found = q.any_of(0, 0, [*ways, ranking] if ranking else ways)
    return q.Bool(0, 0, [restriction, found]) if restriction else found


def lookups(query: q.TypedQuery, schema: Schema) -> Iterator[Lookup]:
    for vector in query.vectors:
        if isinstance(vector.source, q.DocumentValue):
            yield ReadValue(vector, vector.source)
        elif isinstance(vector.source, str) and not schema.engine_embedder(vector.field):
            yield Embed(vector)
    if query.has_centres and query.lexical:
        yield from _geo_lookups(query.lexical, (), ())


def _geo_lookups(
    node: q.Node, must: Sequence[q.Node], must_not: Sequence[q.Node]
) -> Iterator[Lookup]:
    """`must` and `must_not` are what the lists round `node` restrict it to, if they require it.

    In `a AND (b AND NOT c AND nearest)`, the nearest are chosen among `+a +b -c`.
    """
    if isinstance(node, q.Nearest) and node.field.stored:
        among = q.Bool(*node.span, must, (), must_not) if must or must_not else q.Everything(0, 0)
        yield FindNearest(node, among)
    elif isinstance(node, q.Within) and isinstance(node.centre, q.DocumentValue):
        yield ReadValue(node, node.centre)
    for child in node.children:
        if isinstance(node, q.Boost):
            yield from _geo_lookups(child, must, must_not)
        elif (
            isinstance(node, q.Bool)
            and q.required_nearest(child)
            and any(child is each for each in q.binding_clauses(node))
        ):
            others = [each for each in node.must if each is not child]
            yield from _geo_lookups(child, [*must, *others], [*must_not, *node.must_not])
        else:
            yield from _geo_lookups(child, (), ())


def _split_hybrid(query: q.TypedQuery) -> tuple[q.Node | None, q.Node | None]:
    """The lexical ranking, and the restriction on vector hits."""
    group = query.lexical
    if not isinstance(group, q.Bool):
        return None, None
    span, required, optional = group.span, group.must, group.should
    ranked = [clause for clause in required if q.ranks_by_text(clause)]
    filters = [q.Boost(*span, clause, 0) for clause in required if not q.ranks_by_text(clause)]
    if query.vector_required and optional and not required:
        required = [q.any_of(*span, optional)]
        if not any(map(q.ranks_by_text, optional)):
            optional = ()
    restriction = q.Bool(*span, required, (), group.must_not)
    if not ranked and optional:
        # A document that only passes the filters has no place in the lexical ranking.
        ranked, optional = [q.any_of(*span, optional)], ()
    ranking: q.Node | None = q.Bool(*span, [*ranked, *filters], optional, group.must_not)
    if not ranked or (len(ranked) == 1 and not (optional or group.must_not or filters)):
        ranking = next(iter(ranked), None)
    return ranking, restriction if restriction.children else None
