"""The aggregates and the keys of `stats`."""

import re
from typing import cast

from laurus_dsl.diagnostics import Span, closest, quoted, replacement
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.numbers import as_number
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics.columns import Columns, derived_column
from laurus_dsl.semantics.context import Context, Refusal, refusal, shown
from laurus_dsl.semantics.stages import Aggregate, AggregateFunction, Bucket, GroupKey
from laurus_dsl.semantics.text import bound_text
from laurus_dsl.syntax import tree
from laurus_dsl.syntax.functions import METRES_PER_UNIT, Function
from laurus_dsl.syntax.stages import AGGREGATES, BUCKET

_OTHER_NAMES = {"mean": "avg", "average": "avg", "count_distinct": "distinct", "dc": "distinct"}
_interval = re.compile(r"([1-9][0-9]{0,3})?([smhdwMy])").fullmatch
_length = re.compile(rf"(.+?)({'|'.join(METRES_PER_UNIT)})?").fullmatch


def default_name(call: tree.Call, context: Context) -> str:
    """`avg(price)` makes the column `avg_price`, which a `where` can name."""
    function = call.name.lower()
    arguments = [bound_text(context.value(each), each.span) for each in call.arguments]
    if function == BUCKET.name and arguments:
        return arguments[0]
    if function == "percentile" and len(arguments) == 2:
        return f"p{arguments[1]}_{arguments[0]}"
    return "_".join((function, *(each for each in arguments if each != "*")))


def read_aggregate(term: tree.Term, columns: Columns, context: Context) -> Aggregate:
    call = term.value
    function = (call.name if isinstance(call, tree.Call) else columns.name_of(call)).lower()
    if function not in AGGREGATES:
        end = call.function.end - 1 if isinstance(call, tree.Call) else call.end
        raise _unknown_aggregate(function, Span(call.start, end))
    arguments = call.arguments if isinstance(call, tree.Call) else []
    name = default_name(call, context) if isinstance(call, tree.Call) else function
    name = columns.name_of(term.alias) if term.alias else name
    if function == "count" and [context.typed(each) for each in arguments] in ([], ["*"]):
        return Aggregate(Field(name, FieldType.INTEGER, {}), "count")
    if len(arguments) != len(AGGREGATES[function].parameters):
        raise _wrong_arguments(AGGREGATES[function], call.span)
    field = columns.find(arguments[0], function)
    if function in ("median", "percentile"):
        percent = _percent(arguments[1], context) if arguments[1:] else 50
        return Aggregate(Field(name, FieldType.FLOAT, {}), "percentile", field, percent)
    output = derived_column(name, field)
    if function == "sum":  # It may not fit in 64 bits.
        output = Field(name, field.kind, {"wide": True})
    elif function in ("count", "distinct", "avg"):
        output = Field(name, FieldType.FLOAT if function == "avg" else FieldType.INTEGER, {})
    return Aggregate(output, cast(AggregateFunction, function), field)


def read_key(term: tree.Term, columns: Columns, context: Context) -> GroupKey:
    call, alias = term.value, term.alias and columns.name_of(term.alias)
    if not isinstance(call, tree.Call):
        field = columns.find(call, "by")
        return GroupKey(derived_column(alias or field.name, field), field)
    if call.name.lower() != BUCKET.name:
        span, message = Span(call.start, call.function.end - 1), "A key is a field or a `bucket`"
        hint = f"As in `{BUCKET.example}`."
        raise refusal("unknown-function", span, message, hint, fix=replacement(span, BUCKET.name))
    if len(call.arguments) not in (2, 3):
        raise _wrong_arguments(BUCKET, call.span)
    field = columns.find(call.arguments[0], BUCKET.name)
    bucket = _bucket(field, call, context)
    kind = FieldType.FLOAT if type(bucket.width) is float else field.kind
    # The output keeps its bucket, so that it can be shown in its zone and with its gaps.
    return GroupKey(Field(alias or field.name, kind, {"bucket": bucket}), field, bucket)


def _bucket(field: Field, call: tree.Call, context: Context) -> Bucket:
    _, item, *zone = call.arguments
    width = bound_text(context.value(item), item.span)
    interval = _interval(width)
    if field.kind == FieldType.DATETIME or (interval and field.kind == FieldType.UNKNOWN):
        if interval is None:
            message = f"{shown(width)} is no length of time"
            hint = "Write up to 9999 of `s m h d w M y`, as in `15m` or `1M`."
            raise refusal("bad-arguments", item.span, message, hint)
        return Bucket(int(interval[1] or 1), interval[2], *(_zone(z, context) for z in zone))
    if zone:
        raise refusal("bad-arguments", zone[0].span, "Only a bucket of dates has a time zone")
    number = as_number(width)
    is_metres = field.name == "_distance"
    if is_metres and (length := _length(width)) and (number := as_number(length[1])):
        number *= METRES_PER_UNIT[length[2] or "m"]
    if number is None or not 1e-12 <= number < 2**62:
        message = f"The width of a bucket is a number above zero, not {shown(width)}"
        raise refusal("bad-number", item.span, message)
    return Bucket(int(number) if number == int(number) else number)


def _zone(item: tree.Item, context: Context) -> str:
    from zoneinfo import ZoneInfo, available_timezones

    name = bound_text(context.value(item), item.span)
    try:
        return ZoneInfo(name).key
    except KeyError, ValueError, OSError:
        zones = sorted(available_timezones())
        cities = {zone.rpartition("/")[2].casefold(): zone for zone in zones}
        meant = cities.get(name.casefold()) or closest(name, zones)
        hint = f"Did you mean `{meant}`?" if meant else "Write a name such as `Asia/Tokyo`."
        fix = replacement(item.span, meant) if meant else None
        message = f"There is no time zone {quoted(name)}"
        raise refusal("bad-arguments", item.span, message, hint, fix=fix) from None


def _percent(item: tree.Item, context: Context) -> float:
    percent = as_number(value := context.value(item))
    if percent is None or not 0 <= percent <= 100:
        message = f"A percentile is a number from 0 to 100, not {shown(value)}"
        raise refusal("bad-number", item.span, message)
    return percent


def _wrong_arguments(function: Function, span: Span) -> Refusal:
    message = f"`{function.name}` is written `{function.signature}`"
    return refusal("bad-arguments", span, message, f"As in `{function.example}`.")


def _unknown_aggregate(name: str, span: Span) -> Refusal:
    meant = _OTHER_NAMES.get(name) or closest(name, AGGREGATES)
    hint = f"Did you mean `{meant}`?" if meant else f"The aggregates are {', '.join(AGGREGATES)}."
    fix = replacement(span, meant) if meant else None
    return refusal("unknown-function", span, f"There is no aggregate {quoted(name)}", hint, fix=fix)
