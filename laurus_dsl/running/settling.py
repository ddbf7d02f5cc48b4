"""Asking the index what a plan's deferred clauses stand for."""

from collections.abc import Sequence
from operator import is_
from typing import cast

from msgspec.structs import replace

from laurus_dsl.backends.base import Scored, key_of
from laurus_dsl.lowering.geo import lower_has_point, lower_within
from laurus_dsl.lowering.tree import (
    AroundDocument,
    Bool,
    Boosted,
    Checked,
    Closest,
    Expansion,
    Node,
    boosted,
    unscored,
)
from laurus_dsl.running.expansion import expand
from laurus_dsl.running.ordering import distance_measure, nearest_rows
from laurus_dsl.running.run import Run
from laurus_dsl.semantics import query as q

# Two distances that differ by less may fall on either side of a radius between them.
_RESOLUTION = 1e-2


def settle(run: Run, node: Node) -> Node:
    """`node` with no deferred clauses left but checked and separate ones."""
    if isinstance(node, Bool):
        lists = (node.must, node.should, node.must_not, node.filter)
        settled = Bool(*([settle(run, child) for child in children] for children in lists))
        return node if all(map(is_, node.clauses, settled.clauses, strict=True)) else settled
    if isinstance(node, Boosted):
        return boosted(settle(run, node.node), node.factor)
    if not isinstance(node, (Expansion, AroundDocument, Closest)):
        return node
    key = (node.pattern.field.name, node.pattern.globs) if isinstance(node, Expansion) else id(node)
    if key not in run.settled:
        if isinstance(node, Expansion):
            answer = expand(run, node)
        elif isinstance(node, Closest):
            answer = _nearest_sphere(run, node)
        else:
            answer = lower_within(looked_up(run, [node.clause])[0], run.target)
        run.settled[key] = node, answer
    return run.settled[key][1]


def looked_up(run: Run, clauses: Sequence[q.Within | q.Nearest]) -> list[q.Within]:
    """Distance and nearest clauses as spheres round known points."""
    spheres = []
    for clause in clauses:
        centre = clause.centre
        if isinstance(centre, q.DocumentValue):
            centre = cast(q.Point, run.value_of(centre, clause.field))
        radius = clause.radius if isinstance(clause, q.Within) else 0.0
        spheres.append(q.Within(clause.start, clause.end, clause.field, centre, radius))
    return spheres


def _nearest_sphere(run: Run, closest: Closest) -> Node:
    """The sphere that holds exactly the nearest documents (`nearest-per-segment`)."""
    clause, count = closest.clause, closest.clause.count
    centres = looked_up(run, [clause])
    has_point = lower_has_point(clause.field)
    rows = nearest_rows(run, unscored(settle(run, closest.among), has_point), centres, count + 1)
    if len(rows) <= count:
        return has_point
    last, next_out = (distance_measure(centres)(row) or 0.0 for row in rows[count - 1 :])
    resolution = _RESOLUTION + last * 1e-9
    sphere = lower_within(replace(centres[0], radius=last + resolution / 2), run.target)
    if next_out - last > resolution:
        return sphere
    chosen = {key_of(row) for row in rows[:count]}
    if key_of(rows[count]) in chosen:
        run.doubt("identical chunks tie for the last place among the nearest")
    return Checked(
        sphere,
        closest.span,
        closest.workaround,
        "break the tie for last place by id",
        sphere,
        lambda document_id, document: key_of(Scored(document_id, 0.0, document)) in chosen,
    )
