"""An area of the Earth, read from GeoJSON, and which points it covers.

Edges are straight in longitude and latitude, as in RFC 7946, and belong to the area.
"""

from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from itertools import groupby
from math import ceil, floor
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from laurus_dsl.diagnostics import counted, quoted
from laurus_dsl.geodesy import LatLon
from laurus_dsl.nesting import parse_json

MAX_POSITIONS = 250_000
MAX_RINGS = 10_000
_MOST_BOXES = 8
_DEEPEST = 8
_MEMBERS = {"FeatureCollection": "features", "GeometryCollection": "geometries"}

type Floats = NDArray[np.float64]


class BadArea(Exception):
    """The message follows "This area"."""


class Area:
    """Each ring is tested by itself, so parts and holes may overlap or cross the date line."""

    def __init__(self, geojson: object) -> None:
        polygons = list(_polygons(_parsed(geojson), 0))
        if not polygons:
            raise BadArea("has no polygon")
        rings = [ring for polygon in polygons for ring in polygon]
        if len(rings) > MAX_RINGS or sum(map(len, rings)) > MAX_POSITIONS:
            limits = f"{MAX_POSITIONS:,} positions and {MAX_RINGS:,} rings"
            raise BadArea(f"is past the limit of {limits}. Simplify it")
        self.part_count, self.hole_count = len(polygons), len(rings) - len(polygons)
        self.crosses_date_line = False
        #: Whether an edge that goes over the date line may have been meant to go the long way.
        self.is_ambiguous = False
        shapes, digest = [], sha256()
        #: For each shape, its polygon and whether it is a hole in that.
        self._roles: list[tuple[int, bool]] = []
        for part, polygon in enumerate(polygons):
            for place, ring in enumerate(polygon):
                for copy in self._copies(_positions(ring), is_hole=place > 0):
                    shapes.append(shapely.polygons(copy))
                    self._roles.append((part, place > 0))
                    digest.update(copy.tobytes())
        self._shapes, self._key = shapes, (digest.digest(), tuple(self._roles))
        shapely.prepare(shapes)
        self._tree = shapely.STRtree(shapes)
        self._bounds: Floats = shapely.bounds(shapes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Area) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __str__(self) -> str:
        parts = "a polygon" if self.part_count == 1 else f"one of {self.part_count:,} polygons"
        holes = f" with {counted(self.hole_count, 'hole')}" if self.hole_count else ""
        return parts + holes + ", across the date line" * self.crosses_date_line

    def boxes(self) -> list[tuple[LatLon, LatLon]]:
        """The corners of a few boxes that hold all of it. None crosses the date line."""
        outer = self._bounds[[not is_hole for _, is_hole in self._roles]].clip(-180, 180)
        groups = np.array_split(outer[outer[:, 0].argsort()], min(len(outer), _MOST_BOXES))
        corners = ((each[:, :2].min(0).tolist(), each[:, 2:].max(0).tolist()) for each in groups)
        return [((south, west), (north, east)) for (west, south), (east, north) in corners]

    def covers(self, point: Sequence[float]) -> bool:
        lat, lon = point
        if len(self._shapes) == 1:
            return bool(self._in_ring(0, lon, lat))
        near = self._tree.query(shapely.points(lon, lat)).tolist()
        roles = {self._roles[ring] for ring in near if self._in_ring(ring, lon, lat)}
        return any((part, True) not in roles for part, _ in roles)

    def covers_each(self, lats: Floats, lons: Floats) -> NDArray[np.bool_]:
        """NaN stands for no point."""
        (west, south), (east, north) = self._bounds[:, :2].min(0), self._bounds[:, 2:].max(0)
        near = np.flatnonzero((lats >= south) & (lats <= north) & (lons >= west) & (lons <= east))
        near = near[lons[near].argsort()]
        x, y = lons[near], lats[near]
        found = np.zeros(len(lats), np.bool_)
        for _, rings in groupby(range(len(self._roles)), lambda ring: self._roles[ring][0]):
            inside = np.empty(0, np.intp)
            for ring in rings:
                west, _, east, _ = self._bounds[ring]
                strip = slice(x.searchsorted(west), x.searchsorted(east, "right"))
                places = near[strip][self._in_ring(ring, x[strip], y[strip])]
                is_hole = self._roles[ring][1]
                inside = inside[~np.isin(inside, places)] if is_hole else np.append(inside, places)
            found[inside] = True
        return found

    def _in_ring(self, ring: int, lon: Any, lat: Any) -> Any:
        test = shapely.contains_xy if self._roles[ring][1] else shapely.intersects_xy
        return test(self._shapes[ring], lon, lat)

    def _copies(self, ring: Floats, *, is_hole: bool) -> Iterator[Floats]:
        """The ring in one piece, at each whole turn of the globe where it reaches -180 to 180.

        A ring through 170 and -170 gives one from 170 to 190, and one from -190 to -170.
        """
        steps = np.diff(ring[:, 0])
        is_jump = (abs(steps) > 180) & (abs(steps) != 360)  # -180 to 180 is the whole way round.
        turns = np.append(0, np.cumsum(-np.round(steps / 360) * is_jump))
        if turns[-1] or np.ptp(turns) > 2:
            raise BadArea(
                "has a ring that goes round the globe. Close it along longitudes 180 and -180, "
                "and keep its other edges under 180 degrees long"
            )
        lons = ring[:, 0] + 360 * turns
        self.crosses_date_line |= bool(abs(lons).max() > 180)
        if turns.any() and not is_hole:  # Counterclockwise, it is valid GeoJSON as it stands.
            self.is_ambiguous |= bool(shapely.is_ccw(shapely.linearrings(ring)))
        for turn in range(ceil((-180 - lons.max()) / 360), floor((180 - lons.min()) / 360) + 1):
            yield np.column_stack([ring[:, 0] + 360 * (turns + turn), ring[:, 1]])


def _parsed(geojson: object) -> object:
    if not isinstance(geojson, str):
        return getattr(geojson, "__geo_interface__", geojson)
    try:
        return parse_json(geojson.removeprefix("\ufeff"))
    except ValueError as error:
        raise BadArea(f"is not JSON: {error}") from None


def _polygons(geojson: object, depth: int) -> Iterator[list[Sequence[Any]]]:
    """Each polygon as its rings, the outer one first."""
    if not isinstance(geojson, Mapping) or not isinstance(kind := geojson.get("type"), str):
        raise BadArea("is not a GeoJSON object with a `type`")
    if depth > _DEEPEST:
        raise BadArea(f"has collections nested past the limit of {_DEEPEST} levels")
    if kind == "Feature":
        if geojson.get("geometry") is not None:
            yield from _polygons(geojson["geometry"], depth + 1)
    elif kind in _MEMBERS:
        for member in _listed(geojson.get(_MEMBERS[kind]), _MEMBERS[kind]):
            yield from _polygons(member, depth + 1)
    elif kind in ("Polygon", "MultiPolygon"):
        coordinates = _listed(geojson.get("coordinates"), "coordinates")
        for polygon in [coordinates] if kind == "Polygon" else coordinates:
            if rings := [_listed(ring, "positions") for ring in _listed(polygon, "rings")]:
                yield rings
    else:
        raise BadArea(f"has a {quoted(kind)}, where a Polygon or a MultiPolygon is needed")


def _listed(value: object, items: str) -> Sequence[Any]:
    if not isinstance(value, list | tuple):
        raise BadArea(f"lacks a list of {items}")
    return value


def _positions(ring: Sequence[Any]) -> Floats:
    """Rows of longitude and latitude, the last like the first."""
    try:
        numbers = np.array([position[:2] for position in ring])
    except TypeError, ValueError, LookupError:
        numbers = np.array([])
    if numbers.shape[1:] != (2,) or numbers.dtype.kind not in "if":
        raise BadArea("has a ring that is not a list of [longitude, latitude]")
    positions = numbers.astype(np.float64)
    if not (abs(positions) <= (360, 90)).all():
        raise BadArea(
            "has a position that is not on Earth. GeoJSON has longitude first, then latitude, "
            "both in degrees"
        )
    if (positions[0] != positions[-1]).any():
        positions = np.vstack([positions, positions[0]])
    if len(positions) < 4:
        raise BadArea("has a ring of fewer than three corners")
    return positions
