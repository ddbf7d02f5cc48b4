"""Dates, each read as the span of time that it stands for."""

import re
import time
from datetime import date
from typing import Any

from laurus_dsl.diagnostics import Span
from laurus_dsl.schema.dates import SECOND, calendar_span
from laurus_dsl.semantics.context import Context, Refusal, refusal, shown

_LAST_SECOND = 253_402_300_799  # The end of the year 9999.
_SECONDS_PER_UNIT = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}

_relative = re.compile(r"(?i:now)(?:([-+]\d{1,12})([smhdw]))?", re.ASCII).fullmatch
_epoch = re.compile(r"0|(-?)(\d{9,20})(?:\.(\d+))?", re.ASCII).fullmatch
_day_and_month = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d{2,4}", re.ASCII).fullmatch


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
        instant = (seconds * SECOND + int((epoch[3] or "")[:9].ljust(9, "0"))) * (
            -1 if epoch[1] else 1
        )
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
