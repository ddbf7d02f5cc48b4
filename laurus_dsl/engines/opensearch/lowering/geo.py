"""Lowering geo clauses to ranges and a script. The cluster's own shapes lose points at edges."""

from math import asin, cos, degrees, pi, radians, sin

from laurus_dsl.engines.opensearch import scripts
from laurus_dsl.engines.opensearch.columns import AXES
from laurus_dsl.engines.opensearch.lowering.tree import Target
from laurus_dsl.engines.opensearch.transport import Json
from laurus_dsl.geodesy import EARTH_RADIUS
from laurus_dsl.plan.tree import Node
from laurus_dsl.semantics import query as q

# More than any rounding: in degrees, a decimetre.
_MARGIN = 1e-6


def lower_within(leaf: q.Within, target: Target) -> Node:
    if isinstance(leaf.centre, q.DocumentValue):  # It is lowered again after the look-up.
        return target.has_value(leaf)
    low, high = _bounding_box(leaf.centre, leaf.radius)
    if target.column(leaf).type == "geo_point":
        return _checked_in_box(leaf, low, high, target)
    return _all(
        leaf, [*_ranges(leaf, low, high, target), scripts.within(leaf, target.layout)], target
    )


def lower_box(leaf: q.Box, target: Target) -> Node:
    if target.column(leaf).type == "geo_point":
        return _checked_in_box(leaf, leaf.low, leaf.high, target)
    return _all(leaf, _ranges(leaf, leaf.low, leaf.high, target), target)


def lower_nearest(leaf: q.Nearest, target: Target) -> Node:
    """A look-up replaces this clause, if its field is stored."""
    if not leaf.field.stored:
        target.warn(leaf, "the nearest can be chosen only from a field that is stored")
    return target.has_value(leaf)


def _all(leaf: q.Leaf, filters: list[Json], target: Target) -> Node:
    query = {"constant_score": {"filter": {"bool": {"filter": filters}}}}
    return target.native(leaf, query, clauses=2 * len(filters), depth=4)


def _ranges(leaf: q.Leaf, low: q.Point, high: q.Point, target: Target) -> list[Json]:
    def between(axis: str, first: float, last: float) -> Json:
        path = f"{target.column(leaf).path}.{axis}"
        if axis == "lon" and first > last:
            return {"bool": {"should": [between(axis, first, 180), between(axis, -180, last)]}}
        return {"range": {path: {"gte": float(first) or -0.0, "lte": float(last) or 0.0}}}

    return [*map(between, AXES[leaf.field.kind], low, high, strict=True)]


def _bounding_box(centre: q.Point, radius: float) -> tuple[q.Point, q.Point]:
    if len(centre) == 3:
        reach = min(radius * (1 + _MARGIN) + _MARGIN * (1 + max(map(abs, centre))), 1e300)
        return tuple(each - reach for each in centre), tuple(each + reach for each in centre)
    lat, lon = centre
    angle = min(radius / EARTH_RADIUS, pi) + radians(_MARGIN)
    south, north = lat - degrees(angle), lat + degrees(angle)
    if south <= -90 or north >= 90:
        return (max(south, -90), -180), (min(north, 90), 180)
    reach = degrees(asin(min(1.0, sin(angle) / cos(radians(lat))))) + _MARGIN
    west, east = ((lon + side * reach + 180) % 360 - 180 for side in (-1, 1))
    return (south, west), (north, east)


def _checked_in_box(leaf: q.Leaf, low: q.Point, high: q.Point, target: Target) -> Node:
    """For a `geo_point`, whose coordinates the cluster rounds."""
    (south, west), (north, east) = low, high
    west, east = max(west - _MARGIN, -180), min(east + _MARGIN, 180)
    if low[1] > high[1] and west <= east:
        west, east = -180, 180
    box = {
        "top_left": {"lat": min(north + _MARGIN, 90), "lon": west},
        "bottom_right": {"lat": max(south - _MARGIN, -90), "lon": east},
    }
    wide = target.native(leaf, {"geo_bounding_box": {target.column(leaf).path: box}})
    return target.checked(leaf, wide)
