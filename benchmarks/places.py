"""Polygons, 2D nearest and bands of altitude on 100,000 points: python benchmarks/places.py"""

import random
import tempfile
from math import cos, sin, tau
from statistics import median
from time import perf_counter

from laurus_dsl import connect
from laurus_dsl.engines.laurus.cache import keeper

SIZE = 100_000


def blob(corners, radius):
    angles = [tau * n / corners for n in range(corners)]
    reaches = [radius * (1 + 0.2 * sin(7 * angle)) for angle in angles]
    ring = [[10 + r * cos(a), 30 + r * sin(a)] for r, a in zip(reaches, angles, strict=True)]
    return {"type": "Polygon", "coordinates": [ring]}


CASES = {
    "small polygon, 100 corners": ("at:geo_polygon($area)", {"area": blob(100, 2)}),
    "large polygon, 100 corners": ("at:geo_polygon($area)", {"area": blob(100, 30)}),
    "large polygon, 10,000 corners": ("at:geo_polygon($area)", {"area": blob(10_000, 30)}),
    "nearest 10": ("at:geo_nearest(35.5, 139.8, 10)", None),
    "wide band": ("up:geo3d_altitude(3km, 4km)", None),
    "narrow band": ("up:geo3d_altitude(3000m, 3005m)", None),
}


def documents():
    rng = random.Random(1)
    for n in range(SIZE):
        at = {"lat": rng.uniform(-60, 70), "lon": rng.uniform(-180, 180)}
        yield str(n), {"n": n % 7, "at": at, "up": at | {"alt": rng.uniform(0, 10_000)}}


def milliseconds(call, query, params):
    times = []
    while len(times) < 5 and sum(times) < 1:
        start = perf_counter()
        call(query, params=params)
        times.append(perf_counter() - start)
    return f"{median(times) * 1000:8.1f} ms"


def report(index):
    for name, (query, params) in CASES.items():
        page, count = (milliseconds(call, query, params) for call in (index.search, index.count))
        print(f"  {name:<30} first page {page}   count {count}", flush=True)


def main():
    with tempfile.TemporaryDirectory() as directory:
        fewest, keeper.FEWEST_DOCUMENTS = keeper.FEWEST_DOCUMENTS, SIZE + 1
        with connect(directory) as index:
            fields = {"n": {"Integer": {}}, "at": {"Geo": {}}, "up": {"Geo3d": {}}}
            index.create_index({"fields": fields})
            index.put_documents(documents())
            index.commit()
            print("Without the column cache")
            report(index)
        keeper.FEWEST_DOCUMENTS = fewest
        with connect(directory) as index:
            index.query("* | top n")
            print("With it")
            report(index)


if __name__ == "__main__":
    main()
