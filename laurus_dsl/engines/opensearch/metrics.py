"""Group keys and aggregates as the cluster's aggregations, where those are exact."""

from bisect import bisect_right
from datetime import timedelta
from itertools import accumulate
from math import ceil, floor
from typing import Any
from zoneinfo import ZoneInfo

from laurus_dsl.engines.opensearch.layout import Column, Layout
from laurus_dsl.engines.opensearch.transport import Json
from laurus_dsl.schema.dates import EPOCH, format_datetime
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics.stages import Aggregate, Bucket, GroupKey

#: How many different values one request lists. The cluster allows 65,535 buckets in all.
MOST_VALUES = 20_000
# The cluster adds up, compares and divides in doubles, which hold whole numbers up to twice this.
_EXACT = 2**52
_CALENDAR = {(1, "d"): "day", (1, "w"): "week", (1, "M"): "month", (1, "y"): "year"}


class Inexact(Exception):
    """The answer shows that this aggregation cannot be trusted with these values."""


def can_group_by(field: Field, layout: Layout) -> bool:
    column = layout.columns.get(field.name)
    # Aggregations cut a `date_nanos` to milliseconds.
    return column is not None and column.is_comparable and column.type != "date_nanos"


def grouping(key: GroupKey, layout: Layout) -> tuple[str, Json] | None:
    """The aggregation's name and options, or None if the cluster would draw other buckets."""
    if not can_group_by(key.field, layout):
        return None
    column, bucket = layout.columns[key.field.name], key.bucket
    if bucket is None:
        return "terms", {"field": column.path}
    if not bucket.unit:
        is_whole = bucket.width == int(bucket.width) < _EXACT
        return ("histogram", {"field": column.path, "interval": bucket.width}) if is_whole else None
    options = _date_interval(bucket)
    return options and ("date_histogram", {"field": column.calendar_path or column.path, **options})


def _date_interval(bucket: Bucket) -> Any:
    width = int(bucket.width)
    if bucket.zone == "UTC" and bucket.unit in "smhd" and width < 1_000_000:
        return {"fixed_interval": f"{width}{bucket.unit}"}
    if interval := _CALENDAR.get((width, bucket.unit)):
        return {"calendar_interval": interval, "time_zone": bucket.zone}
    return None


def key_value(key: GroupKey, found: Any, layout: Layout) -> Any:
    """A bucket's key as the client's own `stats` gives it."""
    bucket = key.bucket
    if found is None or bucket is None:
        return stored_value(found, layout.columns[key.field.name])
    if bucket.unit:
        try:
            start = (EPOCH + timedelta(milliseconds=found)).astimezone(ZoneInfo(bucket.zone))
        except OverflowError:
            raise Inexact from None
        return start.isoformat()
    _require_exact(abs(found) + bucket.width)
    return int(found) if key.output.kind == FieldType.INTEGER else found + 0.0


def stored_value(found: Any, column: Column) -> Any:
    if found is None:
        return None
    match column.type:
        case "boolean":
            return bool(found)
        case "float":
            import numpy as np

            return float(str(np.float32(found)))
        case "micros" | "date":
            microseconds = int(found) * (1 if column.type == "micros" else 1000)
            try:
                moment = EPOCH + timedelta(microseconds=microseconds)
            except OverflowError:
                raise Inexact from None
            return format_datetime(moment.replace(tzinfo=None))
    return found


def metric(aggregate: Aggregate, layout: Layout) -> Json | None:
    """None if the cluster cannot work it out. The count of rows needs no aggregation: `{}`."""
    field, function = aggregate.field, aggregate.function
    if field is None:
        return {}
    if not can_group_by(field, layout):
        return None
    column = layout.columns[field.name]
    on = {"field": column.path}
    match function:
        case "count":  # A keyword that a list repeats is held once.
            return None if field.multi_valued and column.type == "keyword" else {"value_count": on}
        case "min" | "max" if column.type == "keyword":
            order = {"_key": "asc" if function == "min" else "desc"}
            return {"terms": on | {"size": 1, "order": order}}
        case "min" | "max":
            return {function: on}
        case "avg" if column.type == "double":
            return {"avg": on}
        case "sum" | "avg":  # Widening a 32-bit 0.1 gives another number than its document shows.
            return None if column.type == "float" else {"stats": on}
        case "percentile" if field.multi_valued:
            return None
    # The cluster's own `cardinality` and `percentiles` are estimates, so every value is listed.
    listing = {"size": MOST_VALUES, "shard_size": MOST_VALUES, "order": {"_key": "asc"}}
    return {"terms": on | listing}


def metric_value(aggregate: Aggregate, found: Json, layout: Layout) -> Any:
    """Raises `Inexact`."""
    assert aggregate.field is not None
    column, function = layout.columns[aggregate.field.name], aggregate.function
    is_whole = column.type not in ("double", "float")
    match function:
        case "count":
            return found["value"]
        case "min" | "max" if column.type == "keyword":
            return found["buckets"][0]["key"] if found["buckets"] else None
        case "min" | "max":
            if (value := found["value"]) is not None and is_whole:
                _require_exact(abs(value) / 2)
                value = int(value)
            return stored_value(value, column)
        case "avg" if not is_whole:
            if isinstance(found["value"], str):  # It overflowed, to "Infinity".
                raise Inexact
            return found["value"]
        case "sum" | "avg":
            if not (count := found["count"]):
                return None
            if not isinstance(total := found["sum"], float):
                raise Inexact
            if is_whole:
                _require_exact(count * max(-found["min"], found["max"]))
            return total / count if function == "avg" else int(total) if is_whole else total
    if found["sum_other_doc_count"]:
        raise Inexact
    if function == "distinct":
        return len(found["buckets"])
    return _percentile(found["buckets"], aggregate.percent, column)


def _percentile(buckets: list[Json], percent: float, column: Column) -> float | None:
    if not buckets:
        return None
    ends = [*accumulate(each["doc_count"] for each in buckets)]
    place = (ends[-1] - 1) * (percent / 100)
    low, high = (
        float(stored_value(buckets[bisect_right(ends, rank)]["key"], column))
        for rank in (floor(place), ceil(place))
    )
    return low if low == high else low + (high - low) * (place - floor(place))


def _require_exact(size: float) -> None:
    if size >= _EXACT:
        raise Inexact
