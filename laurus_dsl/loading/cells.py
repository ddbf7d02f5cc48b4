"""Numbers and dates as files spell them. What the values mean to a field is `schema.documents`."""

import re
import unicodedata
from datetime import datetime
from decimal import Decimal

from laurus_dsl.loading.options import DateOrder, DecimalMark

#: Stand for no value among numbers, dates and points. In text they are text: NA is Namibia.
NO_VALUE = frozenset(
    spelling
    for word in ("", "-", "–", "—", "NA", "N/A", "#N/A", "NaN", "Null", "None", "\\N")
    for spelling in (word, word.lower(), word.upper())
)
BOOLEANS = {"true": True, "false": False}
LOOSE_BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0"), False),
}


def _number_pattern(mark: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    return re.compile(
        rf"[+-]?(?:(?:\d+|{grouped})(?:[{mark}]\d+)?|[{mark}]\d+)(?:[eE][+-]?\d{{1,3}})?", re.ASCII
    )


_NUMBERS = {"point": _number_pattern(".", ","), "comma": _number_pattern(",", ".")}
_TO_PLAIN = {"point": str.maketrans("", "", ", '’"), "comma": str.maketrans(",", ".", ". '’")}
_LONGEST_NUMBER = 400
_IP_ADDRESS = re.compile(r"[12]?\d?\d(?:\.[12]\d\d){3}")


def plain_number(text: str, mark: DecimalMark) -> str | None:
    """`1.234,5` as `1234.5`, or None if it is no number with this decimal mark."""
    if len(text) > _LONGEST_NUMBER or _IP_ADDRESS.fullmatch(text):
        return None
    if not text.isascii():
        # Full-width digits, no-break spaces and the minus sign; but `5²` is not 52.
        if any(char.isnumeric() and not char.isdecimal() for char in text):
            return None
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    return text.translate(_TO_PLAIN[mark]) if _NUMBERS[mark].fullmatch(text) else None


def exact_number(plain: str) -> int | float:
    """A whole number stays exact however it is spelled: `12.0`, `1.2e3`."""
    number = Decimal(plain)
    return int(number) if number == number.to_integral_value() else float(number)


_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, None)
}
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?)\s?(?P<half>[AP]M)?"
    r" ?(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?"
)
_DATES = [
    re.compile(date + _TIME, re.IGNORECASE)
    for date in (
        r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
        r"(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<year>\d{4})",
        r"(?P<day>\d\d?)[-. ]+(?P<month>[a-z]{3,9})[-.,]? ?(?P<year>\d{4})",
        r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?),? (?P<year>\d{4})",
    )
]
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?)?", re.ASCII)


def iso_date(text: str, order: DateOrder) -> str | None:
    """`5 Mar 2024` as `2024-03-05`, or None if it is no date with day and month in this order."""
    iso = text if _ISO.fullmatch(text) else _respelled(text, order)
    try:
        datetime.fromisoformat(iso)
    except ValueError:
        return None
    return iso


def _respelled(text: str, order: DateOrder) -> str:
    found = next(filter(None, (pattern.fullmatch(text) for pattern in _DATES)), None)
    if found is None:
        return ""
    parts = found.groupdict()
    if "first" in parts:
        day, month = (parts["first"], parts["second"])[:: 1 if order == "dmy" else -1]
    else:
        day, month = parts["day"], parts["month"]
    number = int(month) if month.isdecimal() else _MONTHS.get(month.lower(), 0)
    iso = f"{int(parts['year']):04}-{number:02}-{int(day):02}"
    if parts["hour"] is None:
        return iso
    hour = int(parts["hour"])
    if parts["half"]:
        if not 1 <= hour <= 12:
            return ""
        hour = hour % 12 + 12 * (parts["half"].upper() == "PM")
    zone = parts["zone"] or ""
    return f"{iso}T{hour:02}{parts['rest']}{'Z' if zone.isalpha() else zone}"
