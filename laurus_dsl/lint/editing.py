"""Edits to a query's structure that several fixes share."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from laurus_dsl.diagnostics import Edit, Span, insertion
from laurus_dsl.semantics.mistakes.rule import Place
from laurus_dsl.syntax import tree


def removal(place: Place) -> tuple[Edit, ...]:
    """Edits that take a clause out with its operator; none if it is alone in its list."""
    clause, holder = place.clause, place.holder
    row: Sequence[tree.Chain] = place.chains if isinstance(holder, tree.Clause) else holder.operands
    if len(row) == 1:
        return ()
    at = bisect_left(row, clause.start, key=lambda each: each.start)
    span = Span(row[at - 1].end, clause.end) if at else Span(clause.start, row[1].start)
    if type(holder) is tree.And and len(row) == 2 and holder is place.chain:
        other = holder.operands[1 - at]
        if other.prefix is None and len(place.chains) > 1:
            # Without its AND, the other clause would become optional.
            return Edit(span, ""), insertion(other.start, "+")
    return (Edit(span, ""),)


def compatible(fixes: Iterable[Sequence[Edit]]) -> list[Edit]:
    """The edits of as many whole fixes as do not meet; the rest must wait for another round."""
    edits: list[Edit] = []
    touched: set[int] = set()
    for fix in fixes:
        reach = {at for edit in fix for at in range(edit.span.start, edit.span.end + 1)}
        if touched.isdisjoint(reach):
            touched |= reach
            edits += fix
    return edits
