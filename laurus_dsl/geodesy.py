"""Points on and above the Earth."""

from math import asin, atan2, cos, degrees, dist, hypot, radians, sin, sqrt

LatLon = tuple[float, float]
Ecef = tuple[float, float, float]

EARTH_RADIUS = 6_371_000.0  # The sphere on which the engine measures 2D distances.
_EQUATORIAL_RADIUS = 6_378_137.0
_FLATTENING = 1 / 298.257223563
_ECCENTRICITY_SQUARED = _FLATTENING * (2 - _FLATTENING)


def _prime_vertical_radius(latitude: float) -> float:
    return _EQUATORIAL_RADIUS / sqrt(1 - _ECCENTRICITY_SQUARED * sin(latitude) ** 2)


def wgs84_to_ecef(lat: float, lon: float, altitude: float = 0.0) -> Ecef:
    phi, lam = radians(lat), radians(lon)
    radius = _prime_vertical_radius(phi)
    return (
        (radius + altitude) * cos(phi) * cos(lam),
        (radius + altitude) * cos(phi) * sin(lam),
        (radius * (1 - _ECCENTRICITY_SQUARED) + altitude) * sin(phi),
    )


def ecef_to_wgs84(x: float, y: float, z: float) -> tuple[float, float, float]:
    """Latitude and longitude in degrees, and altitude in metres."""
    from_axis = hypot(x, y)
    phi = atan2(z, from_axis * (1 - _ECCENTRICITY_SQUARED))
    for _ in range(5):
        phi = atan2(z + _ECCENTRICITY_SQUARED * _prime_vertical_radius(phi) * sin(phi), from_axis)
    surface = _EQUATORIAL_RADIUS**2 / _prime_vertical_radius(phi)
    return degrees(phi), degrees(atan2(y, x)), from_axis * cos(phi) + z * sin(phi) - surface


def altitude_of(point: tuple[float, ...]) -> float:
    """To the millimetre, so that a point stored at 100 m is not a rounding error below it."""
    return round(ecef_to_wgs84(*point)[2], 3)


def great_circle(a: tuple[float, ...], b: tuple[float, ...]) -> float:
    """Metres between two (lat, lon) points."""
    half_lat, half_lon = radians(b[0] - a[0]) / 2, radians(b[1] - a[1]) / 2
    chord = sin(half_lat) ** 2 + cos(radians(a[0])) * cos(radians(b[0])) * sin(half_lon) ** 2
    return 2 * EARTH_RADIUS * asin(sqrt(min(1.0, chord)))


def distance_between(a: tuple[float, ...], b: tuple[float, ...]) -> float:
    """Over the ground for (lat, lon), and in a straight line for (x, y, z)."""
    return great_circle(a, b) if len(a) == 2 else dist(a, b)
