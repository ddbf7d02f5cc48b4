"""Rules about geo functions: numbers that seem to be in other units."""

from collections.abc import Sequence

from laurus_dsl.diagnostics import Diagnostic, Fix, Span, insertion, replacement
from laurus_dsl.schema.numbers import as_number
from laurus_dsl.semantics.mistakes.rule import Place, Rule, clause_rule
from laurus_dsl.syntax import tree

_SMALLEST_LIKELY_RADIUS = 100
_HIGHEST_LIKELY_ALTITUDE = 100_000


def _call(place: Place, *names: str) -> tree.Call | None:
    value = place.clause.value
    return value if type(value) is tree.Call and value.name.lower() in names else None


def _bare_numbers(items: Sequence[tree.Item]) -> list[float]:
    """The items' values if all are numbers without a unit."""
    numbers = [as_number(item.text) if type(item) is tree.Word else None for item in items]
    return [] if None in numbers else [number or 0 for number in numbers]


def _is_local(point: Sequence[float]) -> bool:
    """Whether a point is more likely in a small frame of its own, as `1, 2, 3` is."""
    return all(abs(number) < 10 and number == int(number) for number in point[:2])


@clause_rule(
    Rule(
        "geo3d-degrees",
        "A Geo3d point looks like latitude and longitude",
        "Geo3d coordinates are metres from the centre of the Earth, so these name a point deep "
        "inside it. `wgs84` converts degrees. If metres are meant, add the unit: `35m`.",
        "position:geo3d_distance(35.55, 139.78, 0, 50km)",
        "position:geo3d_distance(wgs84(35.55, 139.78, 0), 50km)",
    ),
    sign="3d_|3D_",
)
def geo3d_degrees(rule: Rule, place: Place, _: str) -> Diagnostic | None:
    call = _call(place, "geo3d_distance", "geo3d_nearest", "geo3d_bbox")
    if call is None or len(call.arguments) not in (4, 6):
        return None
    items = call.arguments[: len(call.arguments) // 3 * 3]
    numbers = _bare_numbers(items)
    limits = (90, 180, _HIGHEST_LIKELY_ALTITUDE) * 2
    if (
        not numbers
        or _is_local(numbers)
        or any(map(lambda n, most: abs(n) > most, numbers, limits, strict=False))
    ):
        return None
    start, end = items[0].start, items[-1].end
    message = "These look like degrees, but Geo3d coordinates are metres from the Earth's centre"
    if len(items) == 6:
        return rule.at(Span(start, end), message, "Use `geo3d_distance` around `wgs84(lat, lon)`.")
    edits = (insertion(start, "wgs84("), insertion(end, ")"))
    fix = Fix("Convert them with `wgs84`", edits)
    return rule.at(Span(start, end), message, "Write `wgs84(lat, lon, altitude)`.", fix=fix)


@clause_rule(
    Rule(
        "radius-in-km",
        "A radius looks like kilometres",
        f"A length without a unit is metres, and few searches are under {_SMALLEST_LIKELY_RADIUS} "
        "of them wide. Writing either unit settles it.",
        "place:geo_distance(35.55, 139.78, 50)",
        "place:geo_distance(35.55, 139.78, 50km)",
    ),
    sign="_dist|_DIST|_Dist",
)
def radius_in_km(rule: Rule, place: Place, text: str) -> Diagnostic | None:
    call = _call(place, "geo_distance", "geo3d_distance")
    if call is None or len(call.arguments) < 2:
        return None
    *centre, radius = call.arguments
    if not any(0 < metres < _SMALLEST_LIKELY_RADIUS for metres in _bare_numbers([radius])):
        return None
    if len(point := _bare_numbers(centre)) == 3 and _is_local(point):
        return None
    typed = text[radius.start : radius.end]
    return rule.at(
        radius.span,
        f"This radius is {typed[:20]} metres",
        f"Write `{typed[:20]}km` for kilometres, or `{typed[:20]}m` if metres are meant.",
        fix=replacement(radius.span, f"{typed}km"),
    )
