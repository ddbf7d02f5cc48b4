"""Clauses on numbers, dates and booleans, and ranges of keywords."""

from functools import partial
from math import ceil, floor, inf, nextafter
from typing import Any

from laurus_dsl.diagnostics import Edit, Fix, quoted
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.numbers import as_number
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.context import Context, Refusal, read_all, refusal, shown
from laurus_dsl.semantics.dates import read_date
from laurus_dsl.semantics.numbers import read_number
from laurus_dsl.semantics.text import bound_text
from laurus_dsl.syntax import tree

_Extent = tuple[float, float]


def _extent(field: Field, value: Any, at: tree.Node, context: Context) -> _Extent:
    """The least and the greatest value that a literal stands for."""
    if field.kind == FieldType.DATETIME:
        return read_date(value, at.span, context)
    number = as_number(value) or read_number(value, at.span)
    return (number, number) if field.kind == FieldType.INTEGER else (float(number), float(number))


def equal_to(
    field: Field, value: Any, at: tree.Node, clause: tree.Node, context: Context
) -> q.Node:
    if field.kind == FieldType.BOOLEAN:
        truth = str(value).lower() if isinstance(value, (str, bool)) else None
        if truth not in ("true", "false"):
            message = f"{quoted(field.name)} is true or false, not {shown(value)}"
            raise refusal("bad-boolean", at.span, message, "Write `true` or `false`.")
        return q.Flag(clause.start, clause.end, field, truth == "true")
    low, high = _extent(field, value, at, context)
    if field.kind == FieldType.INTEGER:
        if low != int(low):
            message = f"{quoted(field.name)} holds whole numbers, so none equals {shown(value)}"
            raise refusal("bad-number", at.span, message, "Round it, or use a range.")
        low = high = int(low)
    return q.Range(clause.start, clause.end, field, low, high)


def compared(field: Field, value: tree.Comparison, clause: tree.Node, context: Context) -> q.Node:
    operator = value.operator.text
    extent = _extent(field, context.value(value.bound), value.bound, context)
    if operator[0] == ">":
        low, high = _lowest(field, extent, operator == ">="), None
    else:
        low, high = None, _highest(field, extent, operator == "<=")
    return _range(field, low, high, clause, context)


def in_range(field: Field, value: tree.Range, clause: tree.Node, context: Context) -> q.Node:
    try:
        first, last = _side(field, value.low, context), _side(field, value.high, context)
    except Refusal:
        sides = (partial(_side, field, item, context) for item in (value.low, value.high))
        first, last = read_all(*sides)
    if first is None and last is None:
        return q.Exists(clause.start, clause.end, field)
    if first and last and first[0] > last[1]:
        raise _inverted(value, context)
    low = None if first is None else _lowest(field, first, value.low_inclusive)
    high = None if last is None else _highest(field, last, value.high_inclusive)
    return _range(field, low, high, clause, context)


def keyword_range(
    field: Field, value: tree.Range | tree.Comparison, clause: tree.Node, context: Context
) -> q.Node:
    def bound(item: tree.Item) -> str | None:
        if type(item) is tree.Word and item.text == "*":
            return None
        return field.analyzer.fold(bound_text(context.value(item), item.span))

    if isinstance(value, tree.Range):
        low, high = bound(value.low), bound(value.high)
        takes_low, takes_high = value.low_inclusive, value.high_inclusive
        if low is not None and high is not None and low > high:
            raise _inverted(
                value, context, "Keywords sort as text: `10` before `9`, `Z` before `a`."
            )
    else:
        only, operator = bound(value.bound), value.operator.text
        low, high = (only, None) if operator[0] == ">" else (None, only)
        takes_low = takes_high = "=" in operator
    if low is None and high is None:
        return q.Exists(clause.start, clause.end, field)
    if low == high and not (takes_low and takes_high):
        return _empty(clause, context)
    return q.KeywordRange(clause.start, clause.end, field, low, high, takes_low, takes_high)


def _side(field: Field, item: tree.Item, context: Context) -> _Extent | None:
    if type(item) is tree.Word and item.text == "*":
        return None
    return _extent(field, context.value(item), item, context)


def _lowest(field: Field, extent: _Extent, inclusive: bool) -> float:
    if field.kind == FieldType.FLOAT:
        return extent[0] if inclusive else nextafter(extent[1], inf)
    return ceil(extent[0]) if inclusive else floor(extent[1]) + 1


def _highest(field: Field, extent: _Extent, inclusive: bool) -> float:
    if field.kind == FieldType.FLOAT:
        return extent[1] if inclusive else nextafter(extent[0], -inf)
    return floor(extent[1]) if inclusive else ceil(extent[0]) - 1


def _range(
    field: Field, low: float | None, high: float | None, clause: tree.Node, context: Context
) -> q.Node:
    if low == inf or high == -inf or (low is not None and high is not None and low > high):
        return _empty(clause, context)
    return q.Range(clause.start, clause.end, field, low, high)


def _empty(clause: tree.Node, context: Context) -> q.Nothing:
    hint = "`[` and `]` take a bound in; `{` and `}` leave it out."
    context.warn("empty-range", clause.span, "No value lies in this range", hint)
    return q.Nothing(clause.start, clause.end)


def _inverted(value: tree.Range, context: Context, *hints: str) -> Refusal:
    low, high = context.typed(value.low), context.typed(value.high)
    fix = Fix("Swap the bounds", (Edit(value.low.span, high), Edit(value.high.span, low)))
    message = f"This range runs backwards: {quoted(low)} is above {quoted(high)}"
    hints = ("Put the lower bound first.", *hints)
    return refusal("inverted-range", value.span, message, *hints, fix=fix)
