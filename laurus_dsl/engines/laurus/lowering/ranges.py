"""Lowering clauses on numbers, dates and booleans."""

import sys

from laurus_dsl.engines.laurus.companions import EXACT
from laurus_dsl.engines.laurus.defects import Defect
from laurus_dsl.engines.laurus.lowering.leaves import Target
from laurus_dsl.engines.laurus.lowering.tree import (
    Between,
    Token,
)
from laurus_dsl.engines.laurus.stored_schema import StoredSchema
from laurus_dsl.plan.tree import (
    EVERYTHING,
    Bool,
    Node,
)
from laurus_dsl.schema.dates import SECOND
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q

_EXACT_IN_A_DOUBLE = 2**53
LOWEST = -sys.float_info.max


def lower_range(leaf: q.Range, target: Target) -> Node:
    """The engine indexes every number as a double, and a date as its whole second."""
    field, low, high = leaf.field, leaf.low, leaf.high
    rough = wide = Between(field.key, low, high)
    schema = target.schema
    if (
        field.multi_valued
        and isinstance(schema, StoredSchema)
        and field.key + EXACT in schema.companions
    ):
        return target.checked(
            leaf, None, rough, lower_has_number(field)
        )  # It has first items only.
    if field.kind == FieldType.DATETIME:
        first = None if low is None else low // SECOND
        last = None if high is None else high // SECOND
        wide = Between(field.key, first, last)
        exact = (low is None or low % SECOND == 0) and (high is None or (high + 1) % SECOND == 0)
        # Most dates are whole seconds, and for those this range is right.
        rough = Between(field.key, None if low is None else -(-low // SECOND), last)
    else:
        exact = (
            field.kind == FieldType.FLOAT or max(abs(low or 0), abs(high or 0)) < _EXACT_IN_A_DOUBLE
        )
    if exact and field.addressable:
        return wide
    return target.checked(
        leaf, Defect.ROUNDED_VALUES, rough, wide if field.addressable else EVERYTHING
    )


def lower_flag(leaf: q.Flag, target: Target) -> Node:
    token = Token(leaf.field.key, "true" if leaf.value else "false")
    if leaf.field.addressable:
        return token
    return target.checked(leaf, Defect.NO_ESCAPES, token, EVERYTHING)


def lower_has_number(field: Field) -> Node:
    if field.kind == FieldType.BOOLEAN:
        return Bool(should=(Token(field.key, "true"), Token(field.key, "false")))
    return Between(field.key, LOWEST, None)
