"""Points on a map of Braille dots."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from math import cos, radians
from typing import Any

from laurus_dsl.geodesy import LatLon, ecef_to_wgs84

#: The bit of each dot in a Braille character, by row and then column.
_DOTS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))
_BLANK = 0x2800
_LEAST_DEGREES = 0.002
_MARGIN = 12


def points_in(value: Any) -> list[LatLon]:
    """The ground positions in a hit's value of a Geo or Geo3d field."""
    points = value if isinstance(value, list) else [value] if value else []
    return [(at["lat"], at["lon"]) if "lat" in at else ecef_to_wgs84(**at)[:2] for at in points]


def western_edge(points: Sequence[LatLon]) -> float:
    """Where the narrowest view starts: east of the widest gap, which may not be the date line."""
    lons = sorted({lon for _, lon in points})
    gap, edge = max(((b - a, b) for a, b in pairwise(lons)), default=(0, 0))
    # Points all round the world keep the usual map.
    return edge if gap > max(90, lons[0] + 360 - lons[-1]) else lons[0]


def map_lines(
    points: Sequence[LatLon], marks: Mapping[str, LatLon], columns: int, rows: int
) -> Iterator[str]:
    """A framed map with a character for each of `marks`. The first of them in a cell is shown."""
    edge = western_edge(points := [*points, *marks.values()])
    width, most_rows = max(columns - _MARGIN, 20), max(rows, 5)
    south, north = min(lat for lat, _ in points), max(lat for lat, _ in points)
    breadth, middle = max((lon - edge) % 360 for _, lon in points), (south + north) / 2
    # Dots are about square, and a degree of longitude shrinks away from the equator.
    shrink = max(cos(radians(middle)), 0.1)
    tall = max(north - south, _LEAST_DEGREES)
    per_dot = max(tall / (4 * most_rows - 2), breadth * shrink / (2 * width - 2))
    height = min(most_rows, max(5, int(tall / per_dot / 4) + 2))
    width = min(width, max(30, int(breadth * shrink / per_dot / 2) + 4))
    top, left = middle + 2 * height * per_dot, breadth / 2 - width * per_dot / shrink

    def dot(lat: float, lon: float) -> tuple[int, int]:
        return int((top - lat) / per_dot), int(((lon - edge) % 360 - left) * shrink / per_dot)

    cells = [[0] * width for _ in range(height)]
    for y, x in {dot(*point) for point in points}:
        cells[y // 4][x // 2] |= _DOTS[y % 4][x % 2]
    drawn = [[chr(_BLANK + bits) if bits else " " for bits in row] for row in cells]
    for mark, point in reversed(list(marks.items())):
        y, x = dot(*point)
        drawn[y // 4][x // 2] = mark
    digits = 0 if per_dot > 0.5 else 1 if per_dot > 0.02 else 3
    sides = edge + left, edge + breadth - left
    if edge + breadth <= 180:  # Only the margin could be past the date line.
        sides = max(sides[0], -180), min(sides[1], 180)
    west, east = (_degrees(lon - 360 * (lon > 180), "EW", digits) for lon in sides)
    yield f"┌{'─' * width}┐ {_degrees(min(top, 90), 'NS', digits)}"
    yield from (f"│{''.join(row)}│" for row in drawn)
    yield f"└{'─' * width}┘ {_degrees(max(2 * middle - top, -90), 'NS', digits)}"
    yield west + east.rjust(width + 2 - len(west))


def _degrees(angle: float, sides: str, digits: int) -> str:
    return f"{abs(angle):.{digits}f}°{sides[angle < 0]}"
