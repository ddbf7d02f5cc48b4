"""Lowering ranges of numbers and dates."""

from math import ceil, floor, inf

from laurus_dsl.engines.opensearch.foreign_layout import INTEGER_BITS
from laurus_dsl.engines.opensearch.lowering.tree import Target
from laurus_dsl.engines.opensearch.transport import Json
from laurus_dsl.plan.tree import NOTHING, Node
from laurus_dsl.schema.dates import format_instant
from laurus_dsl.semantics import query as q

_LARGEST_FLOAT = 3.4028234e38
#: Nanoseconds in the unit that each type of date is compared in.
_UNITS = {"micros": 1_000, "date": 1_000_000, "date_nanos": 1_000}


def lower_range(leaf: q.Range, target: Target) -> Node:
    column = target.column(leaf)
    if not column.is_whole:
        return target.checked(leaf)
    low, high = -inf if leaf.low is None else leaf.low, inf if leaf.high is None else leaf.high
    if low > high:
        return NOTHING
    if column.type == "double":
        bounds = _double_bounds(low, high)
    elif column.type == "float":
        bounds = _float_bounds(low, high)
    else:
        low, high = _whole_bounds(low, high, column.type)
        if low > high:
            return NOTHING
        if low == high and column.type in INTEGER_BITS:
            return target.term(leaf, low)
        bounds = {"gte": low, "lte": high}
    if column.type == "date":
        bounds["format"] = "epoch_millis"
    elif column.type == "date_nanos":
        first, last = (format_instant(int(each) * 1000) for each in (low, high))
        last = f"{last[:-1]}{'.000000' * ('.' not in last)}999Z"
        bounds = {"gte": first, "lte": last, "format": "strict_date_optional_time_nanos"}
    if not bounds:
        return target.has_value(leaf)
    return target.native(leaf, {"range": {column.path: bounds}})


def _whole_bounds(low: float, high: float, kind: str) -> tuple[int, int]:
    """Within what the type holds, since a bound outside that is an error."""
    unit, most = _UNITS.get(kind, 1), 2 ** (INTEGER_BITS.get(kind, 64) - 1) - 1
    least = -most - 1
    if kind == "date_nanos":
        least, most = 0, most // unit - 1
    elif kind == "date":
        least, most = -(2**53), 2**53
    first = least if low == -inf else -(-ceil(low) // unit)
    last = most if high == inf else floor(high) // unit
    return max(first, least), min(last, most)


def _double_bounds(low: float, high: float) -> Json:
    """The cluster holds -0.0 to be less than 0."""
    bounds = {"gte": float(low) or -0.0, "lte": float(high) or 0.0}
    return {key: bound for key, bound in bounds.items() if abs(bound) != inf}


def _float_bounds(low: float, high: float) -> Json:
    """The cluster rounds a bound to 32 bits, which would make `>0.1` take in 0.1."""
    import numpy as np

    bounds = {}
    for key, bound in _double_bounds(low, high).items():
        held = float(str(np.float32(max(-_LARGEST_FLOAT, min(bound, _LARGEST_FLOAT)))))
        is_inside = held >= bound if key == "gte" else held <= bound
        is_zero = not held and not is_inside  # Then both zeros have to stay out.
        bounds[key if is_inside else key[:2]] = (0.0 if key == "gte" else -0.0) if is_zero else held
    return bounds
