"""Dates, each read as the span of time that it stands for."""

import re
import time
from datetime import UTC, date, datetime, timedelta
from typing import Any

from laurus_dsl.diagnostics import Span
from laurus_dsl.semantics.context import Context, Refusal, refusal, shown

SECOND = 10**9
_DAY = 86_400 * SECOND
_EPOCH_DAY = date(1970, 1, 1).toordinal()
_LAST_SECOND = 253_402_300_799  # The end of the year 9999.
_SECONDS_PER_UNIT = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}

_calendar = re.compile(
    r"(\d{4})(?:([-/])(\d\d?)(?:\2(\d\d?)"
    r"(?:[Tt ](\d\d?):(\d\d)(?::(\d\d)(?:\.(\d+))?)? ?(?:[Zz]|([-+])(\d\d)(?::?(\d\d))?)?)?)?)?",
    re.ASCII,
).fullmatch
_relative = re.compile(r"(?i:now)(?:([-+]\d{1,12})([smhdw]))?", re.ASCII).fullmatch
_epoch = re.compile(r"0|(-?)(\d{9,20})(?:\.(\d+))?", re.ASCII).fullmatch
_day_and_month = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d{2,4}", re.ASCII).fullmatch


def _midnight(year: int, month: int, day: int) -> int:
    return (date(year, month, day).toordinal() - _EPOCH_DAY) * _DAY


def _nanoseconds(fraction: str | None) -> int:
    return int(fraction[:9].ljust(9, "0")) if fraction else 0


def calendar_span(text: str) -> tuple[int, int]:
    """The first and last nanosecond of a year, month, day or instant. Raises `ValueError`."""
    parts = _calendar(text)
    if parts is None:
        raise ValueError
    year = int(parts[1])
    if parts[3] is None:
        return _midnight(year, 1, 1), _midnight(year, 12, 31) + _DAY - 1
    month = int(parts[3])
    if parts[4] is None:
        after = _midnight(year, 12, 31) + _DAY if month == 12 else _midnight(year, month + 1, 1)
        return _midnight(year, month, 1), after - 1
    start = _midnight(year, month, int(parts[4]))
    if parts[5] is None:
        return start, start + _DAY - 1
    hour, minute, second, zone_hour, zone_minute = (int(parts[n] or 0) for n in (5, 6, 7, 10, 11))
    if max(hour, zone_hour) > 23 or max(minute, zone_minute) > 59 or second > 60:
        raise ValueError
    zone = (zone_hour * 60 + zone_minute) * (-60 if parts[9] == "-" else 60)
    instant = start + (hour * 3600 + minute * 60 + second - zone) * SECOND + _nanoseconds(parts[8])
    return instant, instant


def read_date(value: Any, span: Span, context: Context) -> tuple[int, int]:
    """The first and last nanosecond since 1970 that a typed or bound date covers."""
    text = value.isoformat() if isinstance(value, date) else value
    if type(text) is float or (type(text) is int and text.bit_length() < 70):
        text = str(text)
    if not isinstance(text, str):
        raise _not_a_date(value, span)
    if epoch := _epoch(text):
        seconds = int(epoch[2] or 0)
        if seconds > _LAST_SECOND:
            message = f"As epoch seconds, {shown(text)} is past the year 9999"
            context.warn("far-date", span, message, "If it counts milliseconds, divide it by 1000.")
        instant = (seconds * SECOND + _nanoseconds(epoch[3])) * (-1 if epoch[1] else 1)
        return instant, instant
    if relative := _relative(text):
        context.now = context.now or int(time.time())
        shift = int(relative[1]) * _SECONDS_PER_UNIT[relative[2]] if relative[1] else 0
        return (context.now + shift) * SECOND, (context.now + shift + 1) * SECOND - 1
    try:
        return calendar_span(text)
    except ValueError:
        raise _not_a_date(text, span) from None


def _not_a_date(value: Any, span: Span) -> Refusal:
    text = value if isinstance(value, str) else ""
    if _day_and_month(text):
        message = f"{shown(text)} is ambiguous: the day or the month may come first"
        return refusal("bad-date", span, message, "Put the year first, as in `2024-03-05`.")
    if text.isdigit() and len(text) != 4:
        dashed = f"{text[:4]}-{text[4:6]}-{text[6:]}" if len(text) == 8 else "2024-03-05"
        hint = f"Write a date as `{dashed}`, or epoch seconds with nine or more digits"
        message = f"{shown(text)} is neither a year nor epoch seconds"
        return refusal("bad-date", span, message, f"{hint}, as `1709596800`.")
    hint = "Write `2024`, `2024-03`, `2024-03-05`, `2024-03-05T12:00:00Z` or `now-7d` (s m h d w)."
    return refusal("bad-date", span, f"{shown(value)} is not a date", hint)


def format_instant(nanoseconds: int) -> str:
    try:
        moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=nanoseconds // 1000)
    except OverflowError:
        return f"{nanoseconds // SECOND} epoch seconds"
    return moment.isoformat().replace("+00:00", "Z")
