"""The functions and units of the language, for the checker, its messages and completion."""

from collections.abc import Mapping
from typing import NamedTuple

from laurus_dsl.schema.types import FieldType


class Function(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    summary: str
    example: str
    #: The type of field that it searches; None for a function that stands for an argument.
    field_kind: FieldType | None = None

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(self.parameters)})"


_FUNCTIONS = (
    Function(
        "geo_distance",
        ("lat", "lon", "radius"),
        "Within a distance of a point on the ground",
        "geo_distance(35.55, 139.78, 50km)",
        FieldType.GEO,
    ),
    Function(
        "geo_bbox",
        ("min_lat", "min_lon", "max_lat", "max_lon"),
        "Inside a box of latitudes and longitudes",
        "geo_bbox(30, 129, 46, 146)",
        FieldType.GEO,
    ),
    Function(
        "geo_polygon",
        ("area",),
        "Inside a GeoJSON polygon, which may have holes and several parts",
        "geo_polygon($area)",
        FieldType.GEO,
    ),
    Function(
        "geo_nearest",
        ("lat", "lon", "k"),
        "The k documents nearest to a point on the ground",
        "geo_nearest(35.55, 139.78, 5)",
        FieldType.GEO,
    ),
    Function(
        "geo3d_distance",
        ("x", "y", "z", "radius"),
        "Within a straight-line distance of a point",
        "geo3d_distance(wgs84(35.55, 139.78), 100km)",
        FieldType.GEO3D,
    ),
    Function(
        "geo3d_bbox",
        ("min_x", "min_y", "min_z", "max_x", "max_y", "max_z"),
        "Inside a box of ECEF coordinates",
        "geo3d_bbox(-4000km, 3300km, 3600km, -3900km, 3400km, 3800km)",
        FieldType.GEO3D,
    ),
    Function(
        "geo3d_nearest",
        ("x", "y", "z", "k"),
        "The k documents nearest to a point",
        "geo3d_nearest(wgs84(35.55, 139.78), 5)",
        FieldType.GEO3D,
    ),
    Function(
        "geo3d_altitude",
        ("min_altitude", "max_altitude"),
        "In a band of altitude; `*` leaves one side open",
        "geo3d_altitude(3km, 5km)",
        FieldType.GEO3D,
    ),
    Function("all", ("words",), "Every one of the words", "all($q)", FieldType.TEXT),
    Function(
        "typeahead",
        ("words",),
        "Every word, and the last as a prefix",
        "typeahead($q)",
        FieldType.TEXT,
    ),
    Function(
        "wgs84",
        ("lat", "lon", "altitude"),
        "A point by latitude, longitude and optional altitude",
        "wgs84(35.55, 139.78)",
    ),
    Function("doc", ("id",), "Another document's value of the same field", 'doc("id")'),
)
FUNCTIONS: Mapping[str, Function] = {function.name: function for function in _FUNCTIONS}
METRES_PER_UNIT: Mapping[str, float] = {
    "m": 1.0,
    "km": 1000.0,
    "ft": 0.3048,
    "mi": 1609.344,
    "nmi": 1852.0,
}
