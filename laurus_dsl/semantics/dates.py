"""Dates, each read as the span of time that it stands for."""

import re
import time
from datetime import date, timedelta
from typing import Any

from laurus_dsl.diagnostics import Span
from laurus_dsl.schema.dates import EPOCH, SECOND, calendar_span, nanoseconds
from laurus_dsl.semantics.context import Context, Refusal, refusal, shown

_DAY = 86_400 * SECOND
_LAST_SECOND = 253_402_300_799  # The end of the year 9999.
_MOST_DIGITS_IN_SECONDS = 11
_SECONDS_PER_UNIT = {"s": 1, "m": 60, "h": 3600, "H": 3600, "d": 86_400, "w": 604_800}
_MONTHS_PER_UNIT = {"M": 1, "y": 12}
_FIRST_MONDAY = 4 * _DAY

_STEP = r"([-+]\d{1,12}|/)([smhHdwMy])"
_date_math = re.compile(rf"(?a)(?:(?i:now)|([^|]+)\|\|)((?:{_STEP}){{0,20}})").fullmatch
_epoch = re.compile(r"0|(-?)(\d{9,20})(?:\.(\d+))?", re.ASCII).fullmatch
_day_and_month = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d{2,4}", re.ASCII).fullmatch


def read_date(value: Any, span: Span, context: Context) -> tuple[int, int]:
    """The first and last nanosecond since 1970 that a typed or bound date covers."""
    text = value.isoformat() if isinstance(value, date) else value
    if type(text) is float or (type(text) is int and text.bit_length() < 70):
        text = str(text)
    if not isinstance(text, str):
        raise _not_a_date(value, span)
    try:
        if (math := _date_math(text)) is None:
            return _absolute(text, span, context)
        if math[1]:
            first, last = _absolute(math[1], span, context)
        else:
            context.now = context.now or int(time.time())
            first, last = context.now * SECOND, (context.now + 1) * SECOND - 1
        for amount, unit in re.findall(_STEP, math[2]):
            if amount == "/":
                first = _rounded(first, unit)
                last = _shifted(_rounded(last, unit), 1, unit) - 1
            elif last - first > 7 * _DAY:  # A month or a year stays whole.
                first, last = (_shifted(end, int(amount), unit) for end in (first, last + 1))
                last -= 1
            else:
                moved = _shifted(first, int(amount), unit)
                first, last = moved, moved + last - first
    except ValueError, OverflowError:
        raise _not_a_date(text, span) from None
    return first, last


def _absolute(text: str, span: Span, context: Context) -> tuple[int, int]:
    if (epoch := _epoch(text)) is None:
        return calendar_span(text)
    whole = epoch[2] or "0"
    # Documents keep microseconds, so finer digits could only make an equal date differ.
    places = 6 if len(whole) <= _MOST_DIGITS_IN_SECONDS else 3
    instant = int(whole + (epoch[3] or "")[:places].ljust(places, "0")) * 1000
    if instant // SECOND > _LAST_SECOND:
        message = f"As epoch milliseconds, {shown(text)} is past the year 9999"
        context.warn("far-date", span, message, "If it counts microseconds, divide it by 1000.")
    return (-instant, -instant) if epoch[1] else (instant, instant)


def _shifted(instant: int, amount: int, unit: str) -> int:
    """A month after 31 January is the last day of February."""
    if unit in _SECONDS_PER_UNIT:
        return instant + amount * _SECONDS_PER_UNIT[unit] * SECOND
    from calendar import monthrange

    day = EPOCH + timedelta(days=instant // _DAY)
    year, month = divmod(day.year * 12 + day.month - 1 + amount * _MONTHS_PER_UNIT[unit], 12)
    moved = day.replace(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
    return nanoseconds(moved) + instant % _DAY


def _rounded(instant: int, unit: str) -> int:
    """The start of the unit that holds `instant`, in UTC. A week starts on Monday."""
    if unit in _SECONDS_PER_UNIT:
        return instant - (instant - _FIRST_MONDAY) % (_SECONDS_PER_UNIT[unit] * SECOND)
    day = EPOCH + timedelta(days=instant // _DAY)
    return nanoseconds(day.replace(month=1 if unit == "y" else day.month, day=1))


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
    hint = "Write `2024`, `2024-03`, `2024-03-05` or `2024-03-05T12:00:00Z`."
    math = "Date math is `now-7d`, `now-1M/d` or `2024-03-05||+1y`, in `s m h d w M y`."
    return refusal("bad-date", span, f"{shown(value)} is not a date", hint, math)
