"""Running a whole plan."""

from collections.abc import Iterator

from laurus_dsl.backends.base import Row, Scored
from laurus_dsl.lowering.plan import Plan
from laurus_dsl.lowering.tree import EVERYTHING, NOTHING, Checked, Node, any_of, unscored
from laurus_dsl.running.finishing import matches, unranked_matches
from laurus_dsl.running.hybrid import hybrid_rows
from laurus_dsl.running.ordering import Measure, distance_measure, nearest_rows, sorted_rows
from laurus_dsl.running.run import Run
from laurus_dsl.running.settling import looked_up, settle
from laurus_dsl.running.streams import engine_rows
from laurus_dsl.running.vectors import VectorRanking, query_vectors


def ranked_rows(run: Run, plan: Plan, wanted: int, with_ranks: bool = False) -> Iterator[Row]:
    """At least the plan's first `wanted` hits, in one order whatever `wanted` is."""
    query, restriction = plan.query, plan.restriction
    if plan.deferred:
        query = query and settle(run, query)
        restriction = restriction and settle(run, restriction)
    if plan.vectors:
        vectors = query_vectors(run, plan.vectors)
        if query is None:
            return VectorRanking(run, vectors, restriction).rows(wanted)
        return hybrid_rows(run, query, vectors, restriction, plan.fusion, wanted, with_ranks)
    assert query is not None
    if plan.sort or plan.nearest_first:
        return _ordered_rows(run, plan, query, wanted)
    return (matches if plan.deferred else engine_rows)(run, query)


def all_rows(run: Run, plan: Plan) -> Iterator[Row]:
    """Every match: in the order asked for or, in bounded memory, in index order."""
    node = matching(run, plan)
    if plan.sort or plan.nearest_first:
        return _ordered_rows(run, plan, node, None)
    return unranked_matches(run, node)


def matching(run: Run, plan: Plan) -> Node:
    """A settled query for every document that the plan can return."""
    query = settle(run, plan.query or NOTHING)
    if not plan.vectors:
        return query
    names = {clause.field.name for clause in plan.vectors}
    has_vector = Checked(
        EVERYTHING,
        plan.vectors[0].span,
        None,
        "keep the documents that have a vector",
        EVERYTHING,
        lambda _, document: not names.isdisjoint(document),
    )
    return unscored(settle(run, plan.restriction or EVERYTHING), any_of([has_vector, query]))


def distances(run: Run, plan: Plan) -> Measure | None:
    return distance_measure(looked_up(run, plan.centres)) if plan.centres else None


def _ordered_rows(run: Run, plan: Plan, node: Node, wanted: int | None) -> Iterator[Row]:
    if plan.sort:
        yield from sorted_rows(run, node, plan.sort, wanted)
        return
    centres = looked_up(run, plan.centres)
    measure = distance_measure(centres)
    for row in nearest_rows(run, node, centres, wanted):
        # A score that falls with distance, for callers that merge or sort by it.
        metres = measure(row)
        yield Scored(row.id, 0.0 if metres is None else 1 / (1 + metres / 1000), row.document)
