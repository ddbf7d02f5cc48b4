"""Numbers and lengths, typed or bound."""

import re
from contextlib import suppress
from math import isfinite
from typing import Any

from laurus_dsl.diagnostics import Span, closest, quoted, replacement
from laurus_dsl.semantics.context import refusal, shown
from laurus_dsl.syntax.functions import METRES_PER_UNIT

_NUMBER = r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
_is_number = re.compile(_NUMBER).fullmatch
_is_integer = re.compile(r"[-+]?[0-9]{1,30}").fullmatch
_with_unit = re.compile(rf"({_NUMBER}) ?([A-Za-z]+)").fullmatch
# Far past the Moon, and small enough that the engine can square it.
_LONGEST = 1e12


def as_number(value: Any) -> int | float | None:
    if type(value) is float:  # A query vector brings hundreds.
        return value if isfinite(value) else None
    if isinstance(value, str):
        if (value.isdigit() and value.isascii() and len(value) < 30) or _is_integer(value):
            return int(value)
        value = float(value) if _is_number(value) else None
    elif isinstance(value, bool):
        return None
    elif isinstance(value, int) and value.bit_length() < 1000:
        return value
    with suppress(TypeError, ValueError, OverflowError):
        if hasattr(value, "__float__") and isfinite(value):
            return int(value) if hasattr(value, "__index__") else float(value)
    return None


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
