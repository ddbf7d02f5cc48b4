"""Numbers and lengths, typed or bound."""

import re
from typing import Any

from laurus_dsl.diagnostics import Span, closest, quoted, replacement
from laurus_dsl.schema.numbers import NUMBER, as_number
from laurus_dsl.semantics.context import refusal, shown
from laurus_dsl.syntax.functions import METRES_PER_UNIT

_with_unit = re.compile(rf"({NUMBER}) ?([A-Za-z]+)").fullmatch
# Far past the Moon, and small enough that the engine can square it.
_LONGEST = 1e12


def read_number(value: Any, span: Span) -> int | float:
    number = as_number(value)
    if number is None:
        comma = isinstance(value, str) and "," in value
        hint = "Use `.` for decimals and no separator for thousands." if comma else None
        message = f"{shown(value)} is not a number"
        raise refusal("bad-number", span, message, hint or "Write one like `42` or `-1.5`.")
    return number


def read_whole(value: Any, span: Span, what: str, lowest: int, highest: int) -> int:
    number = as_number(value)
    if number is None or number != int(number) or not lowest <= number <= highest:
        hint = f"Write a whole number from {lowest} to {highest:,}."
        raise refusal("bad-number", span, f"{what} cannot be {shown(value)}", hint)
    return int(number)


def read_length(value: Any, span: Span) -> float:
    """Metres, from a number with an optional unit."""
    parts = _with_unit(value) if isinstance(value, str) else None
    if parts is None:
        metres = float(read_number(value, span))
    elif (scale := METRES_PER_UNIT.get(parts[2].lower())) is not None:
        metres = float(parts[1]) * scale
    else:
        meant = _unit_meant(parts[2].lower())
        fix = replacement(span, parts[1] + meant) if meant else None
        hint = f"The units are {', '.join(METRES_PER_UNIT)}."
        raise refusal("bad-unit", span, f"{quoted(parts[2])} is not a unit", hint, fix=fix)
    if abs(metres) > _LONGEST:
        message = f"{shown(value)} is past the limit of {_LONGEST:.0e} metres"
        raise refusal("bad-number", span, message)
    return metres


def _unit_meant(word: str) -> str | None:
    names = {"meters": "m", "kilometers": "km", "kms": "km", "feet": "ft", "miles": "mi"}
    return names.get(closest(word, names) or "") if len(word) > 2 else None
