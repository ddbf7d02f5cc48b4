"""The geo functions."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import asin, inf, pi
from typing import Any, NamedTuple

from laurus_dsl.diagnostics import Diagnostic, Edit, Fix, Span, quoted, replacement
from laurus_dsl.geodesy import EARTH_RADIUS, ecef_to_wgs84, wgs84_to_ecef
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.context import Context, Refusal, read_all, refusal, shown
from laurus_dsl.semantics.describe import length
from laurus_dsl.semantics.numbers import read_length, read_number, read_whole
from laurus_dsl.semantics.text import bound_text
from laurus_dsl.syntax import tree
from laurus_dsl.syntax.faults import unknown_function
from laurus_dsl.syntax.functions import FUNCTIONS, Function

MAX_NEAREST = 10_000
# From this radius on, a straight line is over 8 km shorter than the way over the ground.
_LONG_RADIUS = 2_000_000
_NEAR_THE_GROUND = 10_000
#: The client finishes these from the stored point.
_NEED_STORED = ("geo_polygon", "geo_nearest", "geo3d_altitude")
_CENTRES = '`wgs84(lat, lon)`, `doc("id")` or a parameter may stand for the centre.'


class _Argument(NamedTuple):
    value: Any
    span: Span


def function_of(call: tree.Call) -> Function:
    function = FUNCTIONS.get(call.name.lower())
    if function is None:
        raise Refusal(unknown_function(call.function))
    return function


def document_value(call: tree.Call, field: Field, context: Context) -> q.DocumentValue:
    if len(call.arguments) != 1:
        raise wrong_count(call)
    if not (field.stored or field.is_vector):
        message = f"`doc` cannot read {quoted(field.name)}, which is not stored"
        raise refusal("field-not-stored", call.span, message)
    (item,) = call.arguments
    return q.DocumentValue(call.start, call.end, bound_text(context.value(item), item.span))


def geo_clause(field: Field, call: tree.Call, clause: tree.Node, context: Context) -> q.Node:
    name, items = call.name.lower(), call.arguments
    if name in _NEED_STORED and not field.stored:
        message = f"`{name}` cannot read {quoted(field.name)}, which is not stored"
        raise refusal("field-not-stored", call.span, message)
    if name == "geo_polygon":
        return _polygon(field, call, clause, context)
    if name == "geo3d_altitude":
        return _altitude(field, call, clause, context)
    size = 2 if field.kind == FieldType.GEO else 3
    point: Callable[[Sequence[tree.Item]], Any] = partial(_point, field, context=context)
    if name.endswith("bbox"):
        if len(items) != 2 * size and not (len(items) == 2 and all(map(_may_be_point, items))):
            raise wrong_count(call)
        half = len(items) // 2
        low, high = read_all(lambda: point(items[:half]), lambda: point(items[half:]))
        return _box(field, low, high, call, clause)
    if len(items) != size + 1 and not (len(items) == 2 and _may_be_point(items[0])):
        raise wrong_count(call, _CENTRES)
    last = items[-1]
    read_last: Callable[[Any, Span], Any] = _count if name.endswith("nearest") else _radius
    centre, extent = read_all(
        lambda: point(items[:-1]), lambda: read_last(context.value(last), last.span)
    )
    if name.endswith("nearest"):
        return q.Nearest(clause.start, clause.end, field, centre, extent)
    within = q.Within(clause.start, clause.end, field, centre, extent)
    context.diagnostics += through_the_earth(within)
    return within


def through_the_earth(sphere: q.Within) -> list[Diagnostic]:
    """The warning for a long 3D radius round a point on the ground, if this is one."""
    centre, radius = sphere.centre, sphere.radius
    is_long = _LONG_RADIUS <= radius < pi * EARTH_RADIUS
    if not is_long or isinstance(centre, q.DocumentValue) or len(centre) == 2:
        return []
    lat, lon, altitude = ecef_to_wgs84(*centre)
    if abs(altitude) > _NEAR_THE_GROUND:
        return []
    half_chord = radius / 2 / EARTH_RADIUS
    reach = (
        f"{length(round(2 * EARTH_RADIUS * asin(half_chord), -3))} over the ground"
        if half_chord < 1
        else "the whole globe"
    )
    message = f"{length(radius)} in a straight line through the Earth reaches {reach}"
    flat = f"geo_distance({lat:z.6g}, {lon:z.6g}, {radius / 1000:.10g}km)"
    hint = f"For a distance over the ground, use `{flat}` on a Geo field."
    return [Diagnostic("through-the-earth", "warning", sphere.span, message, (hint,))]


def _polygon(field: Field, call: tree.Call, clause: tree.Node, context: Context) -> q.Polygon:
    if len(call.arguments) != 1:
        raise wrong_count(call, "Pass GeoJSON as a parameter.")
    (item,) = call.arguments
    value, typed = context.value(item), context.typed(item)
    if typed not in context.areas:
        from laurus_dsl.areas import Area, BadArea  # Imports Shapely.

        try:
            context.areas[typed] = Area(value)
        except BadArea as fault:
            hint = 'Pass GeoJSON: {"type": "Polygon", "coordinates": [[[lon, lat], …]]}.'
            raise refusal("bad-area", item.span, f"This area {fault}", hint) from None
    if context.areas[typed].is_ambiguous:
        context.warn(
            "long-edge",
            item.span,
            "An edge spans more than 180 degrees, so it goes the short way, over the date line",
            "For the long way, add a corner in its middle. For the short way, write -170 as 190.",
        )
    return q.Polygon(clause.start, clause.end, field, context.areas[typed])


def _altitude(field: Field, call: tree.Call, clause: tree.Node, context: Context) -> q.Altitude:
    if len(call.arguments) != 2:
        raise wrong_count(call, "`*` leaves one side open.")

    def bound(item: tree.Item, if_open: float) -> float:
        if context.typed(item) == "*":
            return if_open
        return round(read_length(context.value(item), item.span), 3)  # As `altitude_of` does.

    first, last = call.arguments
    low, high = read_all(partial(bound, first, -inf), partial(bound, last, inf))
    if low > high:
        message = "This band is upside down: min_altitude is above max_altitude"
        raise refusal("inverted-range", call.span, message, "Put the lower one first.")
    return q.Altitude(clause.start, clause.end, field, low, high)


def _may_be_point(item: tree.Item) -> bool:
    return isinstance(item, (tree.Call, tree.Param))


def wrong_count(call: tree.Call, *hints: str) -> Refusal:
    function = function_of(call)
    wanted = "2 or 3" if function.name == "wgs84" else len(function.parameters)
    noun = "argument" if wanted == 1 else "arguments"
    message = f"`{function.name}` takes {wanted} {noun}, not {len(call.arguments)}"
    return refusal("bad-arguments", call.span, message, f"Write `{function.signature}`.", *hints)


def _count(value: Any, span: Span) -> int:
    return read_whole(value, span, "The number of nearest documents", 1, MAX_NEAREST)


def _radius(value: Any, span: Span) -> float:
    radius = read_length(value, span)
    if radius < 0:
        raise refusal(
            "bad-number",
            span,
            "A radius cannot be negative",
            "Put `NOT` before the clause for what lies outside.",
        )
    return radius


def _point(field: Field, items: Sequence[tree.Item], context: Context) -> q.Point | q.DocumentValue:
    first = items[0]
    in_degrees = field.kind == FieldType.GEO
    if len(items) == 1 and isinstance(first, tree.Call):
        function = function_of(first)
        if function.name == "doc":
            return document_value(first, field, context)
        if function.name != "wgs84":
            raise refusal("bad-arguments", first.span, f"`{function.name}` is no point", _CENTRES)
        if len(first.arguments) not in (2, 3):
            raise wrong_count(first)
        items, in_degrees = first.arguments, True
    if len(items) == 1:
        values, in_degrees = _bound_point(field, context.value(first), first.span)
        arguments = [_Argument(value, first.span) for value in values]
    else:
        values = read_all(*(partial(context.value, item) for item in items))
        arguments = [_Argument(value, item.span) for value, item in zip(values, items, strict=True)]
    if not in_degrees:
        return tuple(read_all(*(partial(read_length, *argument) for argument in arguments)))
    lat, lon = _lat_lon(arguments[0], arguments[1], context)
    if field.kind == FieldType.GEO:
        if len(arguments) == 3:
            message = f"{quoted(field.name)} is a 2D field, so its points have no altitude"
            raise refusal("bad-arguments", arguments[2].span, message)
        return lat, lon
    return wgs84_to_ecef(lat, lon, read_length(*arguments[2]) if len(arguments) == 3 else 0.0)


def _bound_point(field: Field, value: Any, span: Span) -> tuple[list[Any], bool]:
    """A parameter's coordinates, and whether they start with a latitude and a longitude."""
    if isinstance(value, Mapping):
        for keys in (("lat", "lon"), ("latitude", "longitude"), ("lat", "lng")):
            for height in ((), ("alt",), ("altitude",)):
                if value.keys() == {*keys, *height}:
                    return [value[key] for key in (*keys, *height)], True
        if field.kind == FieldType.GEO3D and value.keys() == {"x", "y", "z"}:
            return [value[key] for key in "xyz"], False
    elif isinstance(value, (list, tuple)) and len(value) == (
        2 if field.kind == FieldType.GEO else 3
    ):
        return list(value), field.kind == FieldType.GEO
    shapes = "{lat, lon}" if field.kind == FieldType.GEO else "{x, y, z} or {lat, lon, alt}"
    raise refusal("bad-parameter", span, f"{shown(value)} is not a point", f"Pass {shapes}.")


def _lat_lon(first: _Argument, second: _Argument, context: Context) -> tuple[float, float]:
    lat, lon = read_all(lambda: read_number(*first), lambda: read_number(*second))
    if abs(lat) > 90:
        message = f"A latitude is from -90 to 90, not {shown(first.value)}"
        if abs(lat) > 180 or abs(lon) > 90:
            raise refusal("bad-coordinate", first.span, message, "Give it in degrees.")
        typed = [context.text[slice(*argument.span)] for argument in (first, second)]
        swap = Fix("Swap them", (Edit(first.span, typed[1]), Edit(second.span, typed[0])))
        hint = "The two look swapped: latitude comes first, then longitude."
        fix = swap if first.span != second.span else None
        raise refusal("bad-coordinate", first.span, message, hint, fix=fix)
    if abs(lon) > 180:
        message = f"A longitude is from -180 to 180, not {shown(second.value)}"
        fix = replacement(second.span, f"{lon - 360:.10g}") if 180 < lon <= 360 else None
        raise refusal(
            "bad-coordinate", second.span, message, "West of Greenwich is negative.", fix=fix
        )
    return float(lat), float(lon)


def _box(field: Field, low: Any, high: Any, call: tree.Call, clause: tree.Node) -> q.Box:
    for item in call.arguments:
        if isinstance(item, tree.Call) and (
            field.kind == FieldType.GEO3D or item.name.lower() == "doc"
        ):
            message = f"{quoted(item.name)} gives a centre, not the corner of a box"
            raise refusal("bad-arguments", item.span, message)
    for place, axis in enumerate(["lat"] if field.kind == FieldType.GEO else "xyz"):
        if low[place] > high[place]:
            message = f"This box is inside out: min_{axis} is above max_{axis}"
            hint = f"Write `{function_of(call).signature}`."
            raise refusal("inverted-range", call.span, message, hint)
    return q.Box(clause.start, clause.end, field, low, high)
