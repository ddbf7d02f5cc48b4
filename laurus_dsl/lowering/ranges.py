"""Lowering clauses on numbers, dates and booleans."""

import sys
from math import inf
from typing import Any

from laurus_dsl.lowering.leaves import Target
from laurus_dsl.lowering.tree import EVERYTHING, Between, Bool, Node, Token
from laurus_dsl.lowering.workarounds import Workaround
from laurus_dsl.schema.dates import SECOND, calendar_span
from laurus_dsl.schema.fields import Field
from laurus_dsl.semantics import query as q

_EXACT_IN_A_DOUBLE = 2**53
LOWEST = -sys.float_info.max


def ordinals(field: Field, value: Any) -> list[float]:
    """A stored value as the numbers that ranges compare; a multi-valued field has several."""
    if field.kind == "DateTime":
        return [calendar_span(value)[0]]
    return value if isinstance(value, list) else [value]


def lower_range(leaf: q.Range, target: Target) -> Node:
    """The engine indexes every number as a double, and a date as its whole second."""
    field, low, high = leaf.field, leaf.low, leaf.high
    rough = wide = Between(field.name, low, high)
    if field.kind == "DateTime":
        first = None if low is None else low // SECOND
        last = None if high is None else high // SECOND
        wide = Between(field.name, first, last)
        exact = (low is None or low % SECOND == 0) and (high is None or (high + 1) % SECOND == 0)
        # Most dates are whole seconds, and for those this range is right.
        rough = Between(field.name, None if low is None else -(-low // SECOND), last)
    else:
        exact = field.kind == "Float" or max(abs(low or 0), abs(high or 0)) < _EXACT_IN_A_DOUBLE
    if exact and field.addressable:
        return wide
    least, most = -inf if low is None else low, inf if high is None else high
    return target.checked(
        leaf,
        Workaround.ROUNDED_VALUES,
        rough,
        wide if field.addressable else EVERYTHING,
        lambda value: any(least <= number <= most for number in ordinals(field, value)),
    )


def lower_flag(leaf: q.Flag, target: Target) -> Node:
    token = Token(leaf.field.name, "true" if leaf.value else "false")
    if leaf.field.addressable:
        return token
    return target.checked(leaf, Workaround.NO_ESCAPES, token, EVERYTHING, leaf.value.__eq__)


def lower_has_number(field: Field) -> Node:
    if field.kind == "Boolean":
        return Bool(should=(Token(field.name, "true"), Token(field.name, "false")))
    return Between(field.name, LOWEST, None)
