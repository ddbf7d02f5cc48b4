"""Points as JSON spells them, and GeoJSON features as rows."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import DocumentError
from laurus_dsl.loading.names import LATITUDES, LONGITUDES
from laurus_dsl.loading.report import LoadReport
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.types import FieldType

POINT_FIELD = "location"
_ALTITUDES = frozenset({"alt", "altitude"})
_is_wgs84 = re.compile(r"CRS:?84|\b(?:4326|4979)\b").search


def point_kind(value: dict[str, Any]) -> FieldType | None:
    """The type of field that an object is a point of, if it is one."""
    keys = value.keys()
    if keys == {"type", "coordinates"} and value["type"] == "Point":
        coordinates = value["coordinates"]
        return (
            {2: FieldType.GEO, 3: FieldType.GEO3D}.get(len(coordinates))
            if type(coordinates) is list
            else None
        )
    if keys == {"x", "y", "z"}:
        return FieldType.GEO3D
    if keys & LATITUDES and keys & LONGITUDES:
        if len(keys) == 2:
            return FieldType.GEO
        if len(keys) == 3 and keys & _ALTITUDES:
            return FieldType.GEO3D
    return None


def without_altitude(point: dict[str, Any]) -> dict[str, Any]:
    """`point` itself, if it has none."""
    if point_kind(point) != FieldType.GEO3D or "x" in point:
        return point
    if "coordinates" in point:
        return {"type": "Point", "coordinates": point["coordinates"][:2]}
    return {axis: value for axis, value in point.items() if axis not in _ALTITUDES}


def is_feature(value: Any) -> bool:
    return type(value) is dict and value.get("type") == "Feature" and "geometry" in value


def is_collection(value: Any) -> bool:
    return (
        type(value) is dict
        and value.get("type") == "FeatureCollection"
        and type(value.get("features")) is list
    )


def require_wgs84(collection: Mapping[str, Any]) -> None:
    """GeoJSON from before RFC 7946 may name another coordinate system."""
    if (system := collection.get("crs")) and not _is_wgs84(str(system)):
        raise DocumentError(
            f"its coordinates are in {quoted(msgspec.json.encode(system).decode(), 120)}, not in "
            "degrees of longitude and latitude. Save it in WGS 84 (EPSG:4326)."
        )


class Features:
    """Makes a record of a feature's id, properties and geometry."""

    def __init__(self, declared: Mapping[str, Field], report: LoadReport) -> None:
        self._declared, self._report = declared, report
        by_kind = (
            [name for name, field in declared.items() if field.kind == kind]
            for kind in (FieldType.GEO, FieldType.GEO3D)
        )
        candidates = next(filter(None, by_kind), [])
        self._point_column = candidates[0] if len(candidates) == 1 else POINT_FIELD

    def record(self, feature: dict[str, Any]) -> dict[str, Any]:
        record, geometry = feature.get("properties") or {}, feature["geometry"]
        if type(record) is not dict or not (geometry is None or type(geometry) is dict):
            raise DocumentError("A feature's `properties` and `geometry` must be objects or null.")
        if feature.get("id") is not None:
            record["_id"] = feature["id"]
        if geometry is None:
            return record
        position = geometry.get("coordinates")
        if geometry.get("type") != "Point":
            self._report.tallies["Stored shapes other than points in `geometry` as JSON text"] += 1
            return _with(record, "geometry", msgspec.json.encode(geometry).decode())
        if type(position) is not list or len(position) == 1:
            raise DocumentError("A point's `coordinates` must be [longitude, latitude].")
        # Our exports name the point's field as GeoServer does, and keep a 3D point's exact value.
        named = feature.get("geometry_name")
        column = named if type(named) is str else self._point_column
        if not position or (column == named and column in record):
            return record
        if column in record and column not in self._declared:
            column = "geometry"
        if column not in self._declared and len(position) > 2:
            record.setdefault("altitude", position[2])
            position = position[:2]
        return _with(record, column, {"type": "Point", "coordinates": position[:3]})


def _with(record: dict[str, Any], column: str, geometry: Any) -> dict[str, Any]:
    if record.get(column) is not None:
        raise DocumentError(f"Both the geometry and a property would fill {quoted(column)}.")
    record[column] = geometry
    return record
