"""Numbers, as queries, documents and files spell them."""

import re
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from functools import cache
from math import isfinite
from typing import Any, Literal

#: Documents take what Python reads. Files have a decimal point or comma, and may group digits.
type NumberStyle = Literal["document", "point", "comma"]

NUMBER = r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
_is_number = re.compile(NUMBER).fullmatch
_TO_PLAIN = {"point": str.maketrans("", "", ", '’"), "comma": str.maketrans(",", ".", ". '’")}
_LONGEST_CELL = 400


@cache
def _cell_pattern(style: NumberStyle) -> re.Pattern[str]:
    mark, group = ".," if style == "point" else ",."
    ip_address = r"[12]?\d?\d(?:\.[12]\d\d){3}\Z"
    grouped = rf"[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    digits = rf"(?:\d+|{grouped})(?:[{mark}]\d+)?|[{mark}]\d+"
    return re.compile(rf"(?!{ip_address})[+-]?(?:{digits})(?:[eE][+-]?\d{{1,3}})?", re.ASCII)


def plain_number(text: str, style: NumberStyle) -> str | None:
    """`1.234,5` as `1234.5`, or None if it is no number in this style."""
    if style == "document":
        try:
            return str(Decimal(text))
        except InvalidOperation:
            return None
    if len(text) > _LONGEST_CELL:
        return None
    if not text.isascii():
        from unicodedata import normalize

        # Full-width digits, no-break spaces and the minus sign; but `5²` is not 52.
        if any(char.isnumeric() and not char.isdecimal() for char in text):
            return None
        text = normalize("NFKC", text).replace("−", "-")
    return text.translate(_TO_PLAIN[style]) if _cell_pattern(style).fullmatch(text) else None


def exact_number(plain: str) -> int | float:
    """A whole number stays exact however it is spelled: `12.0`, `1.2e3`."""
    number = Decimal(plain)
    return int(number) if number == number.to_integral_value() else float(number)


def as_number(value: Any) -> int | float | None:
    """The finite number that is typed in a query or bound to it."""
    if type(value) is float:  # A query vector brings hundreds.
        return value if isfinite(value) else None
    if isinstance(value, str):
        if value.isdigit() and value.isascii() and len(value) <= 30:
            return int(value)
        if not _is_number(value):
            return None
        if len(digits := value.lstrip("+-")) <= 30 and digits.isdigit():
            return int(value)
        value = float(value)
    elif isinstance(value, bool):
        return None
    elif isinstance(value, int) and value.bit_length() < 1000:
        return value
    with suppress(TypeError, ValueError, OverflowError):
        if hasattr(value, "__float__") and isfinite(value):
            return int(value) if hasattr(value, "__index__") else float(value)
    return None
