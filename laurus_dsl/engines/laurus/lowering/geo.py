"""Lowering geo clauses."""

from math import asin, cos, degrees, pi, radians, sin

from laurus_dsl.engines.laurus.defects import Defect
from laurus_dsl.engines.laurus.lowering.leaves import Target
from laurus_dsl.engines.laurus.lowering.tree import (
    Shape,
    Spelled,
    Unresolved,
)
from laurus_dsl.geodesy import EARTH_RADIUS
from laurus_dsl.plan.tree import (
    EVERYTHING,
    Bool,
    Node,
    any_of,
)
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q

# The engine looks for a circle's points in a box that it sizes with this figure.
_METRES_PER_DEGREE = 111_000
_ALL_OF_SPACE = (-1e300,) * 3 + (1e300,) * 3


def lower_within(leaf: q.Within, target: Target) -> Node:
    centre, radius, name = leaf.centre, leaf.radius, leaf.field.key
    if isinstance(centre, q.DocumentValue):
        return Unresolved(name)
    function = "geo_distance" if len(centre) == 2 else "geo3d_distance"
    shape = Shape(name, function, (*centre, radius))
    if len(centre) == 3:
        return shape if radius else _never_skipped(shape)
    lat, lon = centre
    angle = min(radius / EARTH_RADIUS, pi)
    south, north = lat - degrees(angle), lat + degrees(angle)
    west, east = -180.0, 180.0
    if south > -90 and north < 90:
        reach = degrees(asin(min(1.0, sin(angle) / cos(radians(lat)))))
        engine_reach = radius / max(1.0, _METRES_PER_DEGREE * cos(radians(lat)))
        if reach <= engine_reach and abs(lon) + reach < 180:
            return shape if radius else _never_skipped(shape)
        west, east = ((lon + side * (reach + 1e-9) + 180) % 360 - 180 for side in (-1, 1))
    wide = _boxes(name, (max(south - 1e-9, -90.0), west), (min(north + 1e-9, 90.0), east))
    # What lies outside a circle is a circle round the opposite point of the globe.
    outside = (-lat, lon - 180 if lon > 0 else lon + 180, EARTH_RADIUS * (pi - angle) - 1)
    rough = Bool(must=[wide], must_not=[Shape(name, function, outside)]) if outside[2] > 0 else wide
    return target.checked(leaf, Defect.CLIPPED_CIRCLE, rough, wide)


def lower_box(leaf: q.Box) -> Node:
    if len(leaf.low) == 3:
        return Shape(leaf.field.key, "geo3d_bbox", (*leaf.low, *leaf.high))
    return _boxes(leaf.field.key, leaf.low, leaf.high)


def lower_nearest(leaf: q.Nearest, target: Target) -> Node:
    """The engine gives k hits for each segment, so this is only a last resort."""
    if isinstance(leaf.centre, q.DocumentValue):
        return Unresolved(leaf.field.key)
    if not leaf.field.stored:
        target.warn_unchecked(leaf)
    centre = ", ".join(map(repr, leaf.centre))
    return Spelled(leaf.field.key, f"geo3d_nearest({centre}, {leaf.count})")


def lower_has_point(field: Field) -> Node:
    if field.kind == FieldType.GEO:
        return _boxes(field.key, (-90.0, -180.0), (90.0, 180.0))
    return Shape(field.key, "geo3d_bbox", _ALL_OF_SPACE)


def _boxes(name: str, low: q.Point, high: q.Point) -> Node:
    """A box, as two if it crosses the date line."""
    (south, west), (north, east) = low, high
    sides = [(west, east)] if west <= east else [(west, 180.0), (-180.0, east)]
    boxes = any_of([Shape(name, "geo_bbox", (south, left, north, right)) for left, right in sides])
    has_area = south < north and any(left < right for left, right in sides)
    return boxes if has_area else _never_skipped(boxes)


def _never_skipped(shape: Node) -> Node:
    """The engine skips a query whose shapes have no area, unless it has another clause."""
    return Bool(must=[shape], should=[Bool(must_not=[EVERYTHING])])
