"""Stored values in the words that people read."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any, NamedTuple

from laurus_dsl.diagnostics import Span
from laurus_dsl.geodesy import ecef_to_wgs84

_SHOWN_NUMBERS = 2
_HIGHEST_ALTITUDE = 1e8
_LOWEST_ALTITUDE = -1e5


class Cell(NamedTuple):
    """`text` may hold anything; it is made printable when it is laid out."""

    text: str
    highlights: Sequence[Span] = ()


def value_text(value: Any, *, is_vector: bool = False, whole: bool = True) -> str:
    """Without `whole`, vectors and bytes are abbreviated and coordinates rounded."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, bytes):
        return b64encode(value).decode() if whole else f"<{len(value):,} bytes>"
    if isinstance(value, dict):
        return _point_text(value, whole)
    if isinstance(value, list):
        if is_vector and not whole and all(isinstance(item, float) for item in value):
            numbers = [f"{number:.2g}" for number in value[:_SHOWN_NUMBERS]]
            rest = [f"…{len(value)}"] if len(value) > _SHOWN_NUMBERS else []
            return f"[{', '.join(numbers + rest)}]"
        return f"[{', '.join(value_text(item, whole=whole) for item in value)}]"
    return str(value)


def short_date(text: str) -> str:
    """`2024-03-05T00:00:00+00:00` as `2024-03-05`, and other times with `Z`."""
    return text.replace("T00:00:00+00:00", "").replace("+00:00", "Z")


def length_text(metres: float) -> str:
    return f"{round(metres):,} m" if abs(metres) < 999.5 else f"{metres / 1000:,.1f} km"


def _point_text(point: dict[str, float], whole: bool) -> str:
    if "lat" in point:
        lat, lon = point["lat"], point["lon"]
        return f"{lat}, {lon}" if whole else f"{lat:.4f}, {lon:.4f}"
    lat, lon, altitude = ecef_to_wgs84(point["x"], point["y"], point["z"])
    if not _LOWEST_ALTITUDE < altitude < _HIGHEST_ALTITUDE:
        # Coordinates of some other space, for which a latitude would mean nothing.
        return " ".join(f"{axis}={point[axis] if whole else f'{point[axis]:g}'}" for axis in "xyz")
    degrees, metres = (6, 1) if whole else (4, 0)
    return f"{lat:z.{degrees}f}, {lon:z.{degrees}f}, {altitude:z.{metres}f} m"
