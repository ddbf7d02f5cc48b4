"""Asking the index or an embedder what a clause stands for."""

from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from laurus_dsl.diagnostics import quoted
from laurus_dsl.execute.sorting import distance_measure
from laurus_dsl.plan.steps import FindNearest, Lookup, NearestFirst, ReadValue
from laurus_dsl.schema.fields import ID_FIELD, Field
from laurus_dsl.schema.values import Unfit, to_vector
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.vectors import vector_fault

if TYPE_CHECKING:
    from laurus_dsl.execute.run import Run

# Two distances that differ by fewer metres may fall on either side of a radius between them.
_RESOLUTION = 1e-2


def look_up(run: Run[Any], step: Lookup) -> q.Node:
    clause: Any = step.clause
    if isinstance(step, FindNearest):
        return _nearest_sphere(run, step.clause, step.among)
    value = _value_of(run, step.reference, clause.field) if isinstance(step, ReadValue) else None
    if isinstance(clause, q.Within):
        return replace(clause, centre=value)
    assert isinstance(clause, q.Similar)
    return replace(clause, source=_vector(run, clause, clause.source if value is None else value))


def _value_of(run: Run[Any], reference: q.DocumentValue, field: Field) -> Any:
    """What `doc("id")` stands for: the value in the first of its chunks that has one."""
    chunks = run.engine.get_documents(reference.id) if reference.id else []
    for chunk in chunks:
        if chunk.get(field.name) is not None:
            return chunk[field.name]
    name = quoted(reference.id)
    lacking = f"The document {name} has no {quoted(field.name)}"
    message = lacking if chunks else f"There is no document {name}"
    raise run.refusal("unknown-document", reference.span, message)


def _vector(run: Run[Any], clause: q.Similar, value: object) -> object:
    """A vector, or text that the engine embeds."""
    field = clause.field
    if isinstance(value, str) and (embedder := run.embedder_for(field.name)):
        try:
            value = to_vector(next(iter(embedder([value])), None), field.dimension)
        except Unfit as reason:
            message = f"The embedder of {quoted(field.name)} gave a result that {reason}"
            raise run.refusal("bad-vector", clause.span, message) from None
    if not isinstance(value, (str, list)):
        raise run.refusal("bad-vector", clause.span, "This is neither text nor a vector")
    if isinstance(value, list) and (fault := vector_fault(field, value)):
        raise run.refusal("bad-vector", clause.span, fault)
    return value


def _nearest_sphere(run: Run[Any], clause: q.Nearest, among: q.Node) -> q.Node:
    """The sphere that holds exactly the nearest documents. A tie for last place goes by id."""
    span, field, count, centre = clause.span, clause.field, clause.count, clause.centre
    if isinstance(centre, q.DocumentValue):
        centre = _value_of(run, centre, field)

    def sphere(radius: float) -> q.Within:
        return q.Within(*span, field, centre, radius)

    candidates = q.Bool(*span, [among, q.Exists(*span, field)])
    rows = list(run.rows(candidates, NearestFirst([sphere(0)], count + 1)))
    metres = [each or 0.0 for each in map(distance_measure([sphere(0)]), rows)]
    last = max(metres[:count], default=0.0)
    margin = _RESOLUTION + last * 1e-9
    if len(rows) <= count or metres[count] - last > margin:
        return sphere(last + margin / 2)
    # The inner sphere ends in the first gap below the tie.
    first = count - 1
    while first and metres[first] - metres[first - 1] <= margin:
        first -= 1
    tied = dict.fromkeys(row.id for row in rows[first:count])
    if rows[count].id in tied:
        run.warn_incomplete("chunks of one document tie for the last place among the nearest")
    chosen: list[q.Node] = [q.Term(*span, ID_FIELD, each) for each in tied]
    chosen += [sphere(metres[first] - margin / 2)] if first else []
    return q.Bool(*span, [sphere(last + margin / 2), q.Boost(*span, q.any_of(*span, chosen), 0)])
