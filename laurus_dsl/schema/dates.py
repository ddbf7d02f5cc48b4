"""Dates, as queries, documents and files spell them."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Literal

#: Documents take ISO 8601. Files take other spellings too, with the day or the month first.
type DateStyle = Literal["query", "document", "dmy", "mdy"]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SECOND = 10**9
_MICROSECOND = timedelta(microseconds=1)
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, None)
}
_IN_QUERIES = (
    r"(?a)(?P<year>\d{4})(?:([-/])(?P<month>\d\d?)(?:\2(?P<day>\d\d?)"
    r"(?:[T ](?P<hour>[01]?\d|2[0-3])(?P<rest>:\d\d(?::\d\d(?:\.\d+)?)?)"
    r" ?(?P<zone>Z|[-+]\d\d(?::?[0-5]\d)?)?)?)?)?"
)
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?)\s?(?P<half>[AP]M)?"
    r" ?(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?"
)
_IN_FILES = (
    r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
    r"(?P<day>\d\d?)[-. ]+(?P<month>[a-z]{3,9})[-.,]? ?(?P<year>\d{4})",
    r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?),? (?P<year>\d{4})",
)
_is_iso = re.compile(
    r"(?a)\d{4}-\d\d-\d\d(?:[T ][01]\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:[0-5]\d)?)?"
).fullmatch


@cache
def _spellings(style: DateStyle) -> list[re.Pattern[str]]:
    if style == "query":
        return [re.compile(_IN_QUERIES, re.IGNORECASE)]
    first, second = ("day", "month") if style == "dmy" else ("month", "day")
    numeric = rf"(?P<{first}>\d\d?)[-/.](?P<{second}>\d\d?)[-/.](?P<year>\d{{4}})"
    return [re.compile(date + _TIME, re.IGNORECASE) for date in (numeric, *_IN_FILES)]


def iso_date(text: str, style: DateStyle) -> str | None:
    """`5 Mar 2024` as `2024-03-05`, or None if it is no date in this style."""
    if style == "document":
        text = text.strip().upper().replace("/", "-")
    elif not _is_iso(text):
        found = next(filter(None, (each.fullmatch(text) for each in _spellings(style))), None)
        text = _respelled(found.groupdict()) if found else ""
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return None
    return text


def _respelled(parts: dict[str, str]) -> str:
    month = parts["month"] or "1"
    number = int(month) if month.isdecimal() else _MONTHS.get(month.lower(), 0)
    iso = f"{int(parts['year']):04}-{number:02}-{int(parts['day'] or 1):02}"
    if parts["hour"] is None:
        return iso
    hour = int(parts["hour"])
    if half := parts.get("half"):
        if not 1 <= hour <= 12:
            return ""
        hour = hour % 12 + 12 * (half.upper() == "PM")
    zone = parts["zone"] or ""
    return f"{iso}T{hour:02}{parts['rest']}{'Z' if zone.isalpha() else zone}"


def nanoseconds(moment: datetime) -> int:
    """Since 1970. A naive time is in UTC."""
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) // _MICROSECOND * 1000


def calendar_span(text: str) -> tuple[int, int]:
    """The first and last nanosecond of a query's year, month, day or instant, or `ValueError`.

    An instant is cut to microseconds, as those of documents are.
    """
    text, leap_seconds = re.subn(r"(:\d\d):60", r"\1:59", text) if ":60" in text else (text, 0)
    moment = datetime.fromisoformat(iso_date(text, "query") or "")
    first = nanoseconds(moment) + leap_seconds * SECOND
    if ":" in text:
        return first, first
    if len(text) <= len("2024-03"):
        month = 12 if len(text) == 4 else moment.month
        after = datetime(moment.year, month % 12 + 1, 1)
        moment = after.replace(month=12, day=31) if month == 12 else after - timedelta(days=1)
    return first, nanoseconds(moment) + 86_400 * SECOND - 1


def format_datetime(moment: datetime) -> str:
    """A naive time in UTC as the engine writes it, with 0, 3 or 6 decimals."""
    text = moment.isoformat()
    return (text.removesuffix("000") if moment.microsecond else text) + "+00:00"


def format_instant(instant: int) -> str:
    try:
        return (EPOCH + instant // 1000 * _MICROSECOND).isoformat().replace("+00:00", "Z")
    except OverflowError:
        return f"{instant // SECOND} epoch seconds"
