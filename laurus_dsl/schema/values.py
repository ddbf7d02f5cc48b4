"""One value of each field type: from what people pass to the form that the engine keeps exactly.

Each converter raises `Unfit` with the reason, and accepts its own output unchanged.
"""

import binascii
from collections.abc import Callable, Mapping
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from math import hypot, isfinite
from numbers import Real
from os import PathLike
from typing import Any

from laurus_dsl.geodesy import Ecef, LatLon, wgs84_to_ecef
from laurus_dsl.schema.dates import EPOCH, format_datetime, iso_date
from laurus_dsl.schema.numbers import plain_number
from laurus_dsl.schema.types import FieldType

_INT64 = range(-(2**63), 2**63)
# The engine squares lengths: in 32 bits for vectors, in 64 for points.
_LONGEST_VECTOR = 1e18
_FARTHEST_POINT = 1e150
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}
_AXES = {
    "latitude": "lat",
    "longitude": "lon",
    "lng": "lon",
    "long": "lon",
    "altitude": "alt",
    "height": "alt",
}


class Unfit(Exception):
    """A value does not fit its field. The message completes the sentence "VALUE …"."""


def plain(value: Any) -> Any:
    """The built-in value behind a NumPy value or an enum member."""
    if isinstance(value, Enum):
        return value.value
    if not hasattr(value, "tolist") or isinstance(value, memoryview):
        return value
    dtype = getattr(value, "dtype", None)
    kind = getattr(dtype, "kind", None)
    if kind == "M":  # In nanoseconds, `tolist` would give a bare number.
        return value.astype("datetime64[us]").tolist()
    if kind == "f" and value.ndim == 0:  # Keeps a 32-bit 0.1 from becoming 0.10000000149.
        return float(str(value))
    return value.tolist()


def to_text(value: Any) -> str:
    if type(value) is str:
        if not value.isascii():
            try:
                value.encode()
            except UnicodeError:
                raise Unfit("is not valid Unicode: it has a lone surrogate") from None
        return value
    value = plain(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, (int, float, Decimal)):
        to_float(value)  # NaN stands for a missing value, not for the word.
    from uuid import UUID

    if isinstance(value, (str, int, float, Decimal, UUID, PathLike)):
        return to_text("".join(str(value)))  # `str` alone can return a subclass.
    if isinstance(value, (list, tuple, set)):
        raise Unfit("is a list, and the field holds one text. Join the items first")
    raise Unfit("is not text")


def _number(value: Any) -> Any:
    value = plain(value)
    if isinstance(value, str) and (text := plain_number(value, "document")):
        return Decimal(text)
    if isinstance(value, (list, tuple)):
        raise Unfit("is a list, and the field is not `multi_valued`")
    if isinstance(value, bool) or not isinstance(value, (int, Real, Decimal)):
        raise Unfit("is not a number")
    return value


def to_integer(value: Any) -> int:
    if type(value) is not int:
        value = _number(value)
        to_float(value)
        if value != int(value):
            raise Unfit("is not a whole number. Round it, or make the field a Float")
        value = int(value)
    if value not in _INT64:
        raise Unfit("does not fit in a 64-bit integer")
    return int(value)


def to_float(value: Any) -> float:
    if type(value) is not float:
        try:
            value = float(_number(value))
        except ValueError:
            raise Unfit("is not a number") from None
        except OverflowError:
            raise Unfit("is too large") from None
    if not isfinite(value):
        raise Unfit("is not a finite number. Use None for a missing value")
    return float(value)


def to_boolean(value: Any) -> bool:
    if type(value) is bool:
        return value
    value = plain(value)
    if isinstance(value, (int, float)) and value in (0, 1):
        return bool(value)
    if isinstance(value, str) and (word := value.strip().lower()) in _TRUTHS:
        return _TRUTHS[word]
    raise Unfit("is not true or false")


def to_datetime(value: Any) -> str:
    try:
        if type(value) is not str:
            value = plain(value)
        if isinstance(value, str) and len(value) > 8 and value.strip().isdecimal():
            value = int(value)
        if isinstance(value, str):
            value = datetime.fromisoformat(iso_date(value, "document") or "")
        elif isinstance(value, (int, float)) and not isinstance(value, bool):
            # As in queries: a shorter number could be a year, or a date without its dashes.
            if 0 < abs(value) < 100_000_000:
                raise Unfit("is too short for epoch seconds. Write a date such as 2024-03-05")
            value = EPOCH + timedelta(seconds=value)
        elif isinstance(value, date) and not isinstance(value, datetime):
            value = datetime(value.year, value.month, value.day)
        if isinstance(value, datetime):
            offset = value.utcoffset() or timedelta()
            return format_datetime(datetime.combine(value, value.time()) - offset)
    except ValueError, OverflowError:
        pass
    raise Unfit("is not a date. Write 2024-03-05, 2024-03-05T12:30:00Z or epoch seconds")


def _axes(value: Any) -> dict[str, Any] | list[Any]:
    """A point's coordinates, by name where it names them."""
    value = plain(value)
    if isinstance(value, Mapping):
        if _is_geojson_point(value):
            return dict(zip(("lon", "lat", "alt", "m"), value["coordinates"], strict=False))
        names = (str(key).lower() for key in value)
        axes = {_AXES.get(n, n): item for n, item in zip(names, value.values(), strict=True)}
        return axes if len(axes) == len(value) else []
    if isinstance(value, str):
        return list(value.split(","))
    if hasattr(value, "_asdict"):  # A named tuple may well have its longitude first.
        named = _axes(value._asdict())
        if "lat" in named:
            return named
    return list(value) if isinstance(value, (list, tuple)) else []


def _is_geojson_point(value: Any) -> bool:
    return (
        isinstance(value, Mapping)
        and value.get("type") == "Point"
        and isinstance(value.get("coordinates"), (list, tuple))
    )


def _coordinate(value: Any) -> float:
    try:
        return to_float(value)
    except Unfit:
        raise Unfit("has a coordinate that is not a finite number") from None


def _on_earth(lat: Any, lon: Any) -> LatLon:
    lat, lon = _coordinate(lat), _coordinate(lon)
    if abs(lat) > 90:
        swapped = ". Latitude comes first" if abs(lat) <= 180 and abs(lon) <= 90 else ""
        raise Unfit(f"has a latitude outside -90 to 90{swapped}")
    if abs(lon) > 180:
        raise Unfit("has a longitude outside -180 to 180")
    return lat, lon


def to_geo(value: Any) -> LatLon:
    if type(value) is dict and len(value) == 2 and "lat" in value and "lon" in value:
        return _on_earth(value["lat"], value["lon"])
    axes = value if type(value) is tuple else _axes(value)
    if isinstance(axes, dict):
        # Any GeoJSON position may have an altitude, which a 2D field has no place for.
        if axes.keys() == {"lat", "lon"} or (_is_geojson_point(value) and "alt" in axes):
            return _on_earth(axes["lat"], axes["lon"])
    elif len(axes) == 2:
        return _on_earth(*axes)
    raise Unfit('is not a point. Write {"lat": 35.7, "lon": 139.8}')


def to_geo3d(value: Any) -> Ecef:
    named = type(value) is dict and value.keys() == {"x", "y", "z"}
    axes = value if named or type(value) is tuple else _axes(value)
    if not isinstance(axes, dict):
        point = tuple(axes)
    elif named or axes.keys() == {"x", "y", "z"}:
        point = axes["x"], axes["y"], axes["z"]
    elif axes.keys() - {"alt"} == {"lat", "lon"}:
        point = wgs84_to_ecef(*_on_earth(axes["lat"], axes["lon"]), _coordinate(axes.get("alt", 0)))
    else:
        point = ()
    if len(point) != 3:
        raise Unfit('is not a 3D point. Write {"x", "y", "z"} in metres, or {"lat", "lon", "alt"}')
    x, y, z = map(_coordinate, point)
    if hypot(x, y, z) > _FARTHEST_POINT:
        raise Unfit("is too far away to measure distances to")
    return x, y, z


def to_bytes(value: Any) -> bytes:
    if isinstance(value, Mapping) and value.keys() - {"mime"} == {"data"}:
        value = value["data"]
    if isinstance(value, (bytes, bytearray, memoryview)):
        return bytes(value)
    try:
        return binascii.a2b_base64(value, strict_mode=True)
    except ValueError, TypeError:
        raise Unfit("is neither bytes nor base64 text") from None


def to_vector(value: Any, dimension: int) -> list[Any]:
    if type(value) is not list:
        value = plain(value)
        if not isinstance(value, (list, tuple)):
            raise Unfit(f"is not a list of {dimension} numbers")
    vector = value if type(value) is list else list(value)
    if len(vector) != dimension:
        raise Unfit(f"has {len(vector)} numbers, and the field takes {dimension}")
    try:
        length = hypot(*vector)  # One quick pass finds non-numbers, NaN and overflow.
    except TypeError, ValueError, OverflowError:
        raise Unfit("has an item that is not a number") from None
    if not length < _LONGEST_VECTOR:
        raise Unfit("has a number that is NaN, infinite or too large for 32 bits")
    return vector


CONVERTERS: Mapping[str, Callable[[Any], Any]] = {
    FieldType.TEXT: to_text,
    FieldType.INTEGER: to_integer,
    FieldType.FLOAT: to_float,
    FieldType.BOOLEAN: to_boolean,
    FieldType.DATETIME: to_datetime,
    FieldType.GEO: to_geo,
    FieldType.GEO3D: to_geo3d,
    FieldType.BYTES: to_bytes,
}


def infer_kind(value: Any) -> FieldType:
    """The type of the field that is declared for `value` when the schema has none."""
    value = plain(value)
    for types, kind in (
        (bool, FieldType.BOOLEAN),
        (int, FieldType.INTEGER),
        ((Real, Decimal), FieldType.FLOAT),
        (date, FieldType.DATETIME),
        ((bytes, bytearray, memoryview), FieldType.BYTES),
    ):
        if isinstance(value, types):
            return kind
    if isinstance(value, (list, set)):
        raise Unfit("is a list. Declare the field first, as a vector or as `multi_valued`")
    if isinstance(value, (Mapping, tuple)):
        axes = _axes(value)
        if isinstance(axes, dict) and "data" in axes:
            return FieldType.BYTES
        if len(axes) not in (2, 3) or (isinstance(axes, dict) and not axes.keys() & {"lat", "x"}):
            raise Unfit("is nested, and fields are flat. Give each part a field of its own")
        return FieldType.GEO if len(axes) == 2 else FieldType.GEO3D
    return FieldType.TEXT
