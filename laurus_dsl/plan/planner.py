"""A typed query and a request to the steps that answer it, before any engine has its say."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from laurus_dsl.diagnostics import Diagnostic, unchecked
from laurus_dsl.errors import UsageError
from laurus_dsl.plan import steps as s
from laurus_dsl.plan.fusion import Fusion
from laurus_dsl.plan.request import Request
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics import stages as st

#: How far down a vector ranking `where` and `collapse` may look.
_DEEPEST = 10_000
_ROW_BY_ROW = (s.Where, s.Collapse, s.Measure)


class Goal(Struct, frozen=True, gc=False):
    """A request, with its options read and checked against the schema."""

    request: Request
    fusion: Fusion
    #: The query's own stages, and then those that the options stand for.
    pipeline: st.Pipeline


def plan_steps(query: q.TypedQuery, goal: Goal, warnings: list[Diagnostic]) -> list[s.Step]:
    request, pipeline = goal.request, goal.pipeline
    then: list[s.Step] = [s.Page(request.offset, request.limit)] if request.answer == "page" else []
    is_ranked = request.answer != "all"
    if pipeline is not st.NO_STAGES:
        then, is_ranked = _stage_steps(pipeline, then), _needs_ranking(pipeline, is_ranked)
        if pipeline.measures:
            then.insert(0, s.Measure(centres_of(query)))
    if query.vectors and (request.answer != "count" or is_ranked):
        return _vector_steps(query, goal, then)
    lexical = matching(query)
    is_scan = not then and not is_ranked
    centres = centres_of(query) if query.has_centres and (is_ranked or is_scan) else ()
    if centres and not q.ranks_by_text(lexical):
        if all(centre.field.stored for centre in centres):
            return [s.Match(lexical), s.NearestFirst(centres, _wanted(then)), *then]
        warnings += (unchecked(c.span, c.field.name) for c in centres if not c.field.stored)
    return [_ranking(lexical, s.FIRST_PAGE, goal) if is_ranked else s.Match(lexical), *then]


def _ranking(query: q.Node, first_page: int, goal: Goal) -> s.Match:
    return s.Match(query, True, first_page, goal.request.ranking != "engine")


def _vector_steps(query: q.TypedQuery, goal: Goal, then: list[s.Step]) -> list[s.Step]:
    if (wanted := _wanted(then)) is None:
        end = next((step for step in then if not isinstance(step, _ROW_BY_ROW)), None)
        if isinstance(end, s.Sort):
            raise UsageError("A query with a vector clause is ordered by it, and cannot be sorted.")
        if not isinstance(end, s.Page | s.Limit):
            raise UsageError(
                "A vector clause ranks every document, so give it a limit: use search, or add "
                "`| limit 100`."
            )
        wanted = max(_DEEPEST, _wanted([end]) or 0) + 1
        then = [s.Window(wanted - 1), *then]
    ranking, restriction = _split_hybrid(query)
    if ranking is None:
        return [s.Similar(query.vectors, restriction, wanted), *then]
    similar = s.Similar(query.vectors, restriction, s.FUSED + wanted, s.FUSED)
    return [s.Fuse([_ranking(ranking, s.FUSED, goal)], [similar], goal.fusion), *then]


def _stage_steps(pipeline: st.Pipeline, last: list[s.Step]) -> list[s.Step]:
    """Planned from the end, so that a sort knows how many rows are wanted of it."""
    steps, stages = last, pipeline.stages
    for place, stage in reversed(list(enumerate(stages))):
        step: s.Step
        match stage:
            case st.Stats([st.Aggregate(output, "count", None)], []):
                step = s.Count(output.name)
            case st.Stats():
                step = s.Stats(stage.aggregates, stage.keys)
            case st.Top():
                step = s.Top(stage.fields, stage.count)
            case st.Where():
                step = s.Where(stage.query)
            case st.Sort():
                is_grouped = any(isinstance(each, st.Stats | st.Top) for each in stages[:place])
                step = s.Sort(stage.keys, _wanted(steps), not is_grouped)
            case st.Limit():
                step = s.Limit(stage.count)
            case st.Collapse():
                step = s.Collapse(stage.field, stage.count)
        steps = [step, *steps]
    return steps


def _wanted(steps: Sequence[s.Step]) -> int | None:
    """The most rows that `steps` read, if that is known. A page looks one row further."""
    for step in steps:
        if isinstance(step, s.Page):
            return step.offset + step.limit + 1
        if isinstance(step, s.Limit):
            return max(step.count, 1)
        if not isinstance(step, s.Measure):
            break
    return None


def _needs_ranking(pipeline: st.Pipeline, at_the_end: bool) -> bool:
    """Whether the search's own order or scores make a difference to the answer."""
    if st.SCORE.name in pipeline.measures:
        return True
    first = next((stage for stage in pipeline.stages if not isinstance(stage, st.Where)), None)
    return at_the_end if first is None else isinstance(first, st.Limit | st.Collapse)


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


def lookups(query: q.TypedQuery, schema: Schema) -> Iterator[s.Lookup]:
    for vector in query.vectors:
        if isinstance(vector.source, q.DocumentValue):
            yield s.ReadValue(vector, vector.source)
        elif isinstance(vector.source, str) and not schema.engine_embedder(vector.field):
            yield s.Embed(vector)
    if query.has_centres and query.lexical:
        yield from _geo_lookups(query.lexical, (), ())


def _geo_lookups(
    node: q.Node, must: Sequence[q.Node], must_not: Sequence[q.Node]
) -> Iterator[s.Lookup]:
    """`must` and `must_not` are what the lists round `node` restrict it to, if they require it.

    In `a AND (b AND NOT c AND nearest)`, the nearest are chosen among `+a +b -c`.
    """
    if isinstance(node, q.Nearest) and node.field.stored:
        among = q.Bool(*node.span, must, (), must_not) if must or must_not else q.Everything(0, 0)
        yield s.FindNearest(node, among)
    elif isinstance(node, q.Within) and isinstance(node.centre, q.DocumentValue):
        yield s.ReadValue(node, node.centre)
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
