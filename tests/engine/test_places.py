"""Polygons, 2D nearest and bands of altitude, against a brute-force model."""

import json
import os
import random
from fractions import Fraction
from itertools import pairwise
from math import acos, cos, radians, sin

import pytest

from laurus_dsl import QueryError, connect
from laurus_dsl.compiler import Compiler
from laurus_dsl.engines.laurus.cache import keeper, places
from laurus_dsl.schema.model import Schema
from support.servers import ENGINES

SEED = int(os.getenv("LAURUS_DSL_SEED", "1"))
FIELDS = {
    "at": {"Geo": {}},
    "up": {"Geo3d": {}},
    "kind": {"Text": {"analyzer": "keyword"}},
    "name": {"Text": {}},
    "v": {"Flat": {"dimension": 2}},
}
SCHEMA = Schema({"fields": {**FIELDS, "hidden": {"Geo": {"stored": False}}}})


def box(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def polygon(*rings):
    return {"type": "Polygon", "coordinates": list(rings)}


#: Polygons as rings, with longitudes that run on past 180.
AREAS = [
    [[[[150, -20], [175, 0], [160, 5], [170, 30], [145, 10], [150, -20]]]],
    [[box(160, -25, 205, 25), box(170, -10, 190, 10), box(185, 5, 200, 20)]],
    [[box(150, -10, 165, 10)], [box(160, 0, 180, 20)], [box(-170, -30, -160, -20)]],
    [[box(-180, -90, 180, 15), box(175, -15, 195, 0)]],
    [[box(west, -20, west + 2, 20)] for west in range(150, 210, 5)],
]


def as_geojson(area):
    parts = [[[[x - 360 * (x > 180), y] for x, y in ring] for ring in part] for part in area]
    return {"type": "MultiPolygon", "coordinates": parts}


def side_of(ring, x, y):
    """1 inside, 0 on an edge and -1 outside, by casting a ray in exact arithmetic."""
    inside = False
    for (ax, ay), (bx, by) in pairwise(ring):
        if min(ay, by) <= y <= max(ay, by):
            cross = (bx - ax) * (Fraction(y) - ay) - (by - ay) * (Fraction(x) - ax)
            if cross == 0 and min(ax, bx) <= x <= max(ax, bx):
                return 0
            inside ^= (ay > y) != (by > y) and (cross > 0) == (by > ay)
    return 1 if inside else -1


def is_in(area, lat, lon):
    def side(ring):
        return max(side_of(ring, lon + turn, lat) for turn in (-360, 0, 360))

    return any(side(outer) >= 0 and 1 not in map(side, holes) for outer, *holes in area)


def angle(a, b):
    (p, q), (r, s) = map(radians, a), map(radians, b)
    return acos(min(1, sin(p) * sin(r) + cos(p) * cos(r) * cos(q - s)))


def wear(index, commits, vectors):
    """Documents near the date line, many on edges, through updates and deletes."""
    rng, model = random.Random(SEED), {}
    index.create_index({"fields": {n: f for n, f in FIELDS.items() if vectors or n != "v"}})
    for _ in range(commits):
        for id in (f"d{rng.randrange(250)}" for _ in range(300 // commits)):
            step = rng.choice([5, 1 / 1024])
            lat, lon = (round(rng.uniform(*span) / step) * step for span in ((-35, 35), (140, 220)))
            lon -= 360 * (lon > rng.choice([179.999, 180]))
            model[id] = {"kind": rng.choice("ab"), "name": rng.choice(["reef", "port"])}
            model[id] |= {"v": [1, rng.random()]} if vectors else {}
            if rng.random() < 0.9:
                up = {"lat": lat, "lon": lon, "alt": rng.randrange(-2, 12) * 304.8}
                model[id] |= {"at": (lat, lon), "up": up}
            index.put_document(id, model[id])
        index.delete_documents(gone := rng.choice(list(model)))
        del model[gone]
        index.commit()
    return model


def filters(model):
    placed = {id: each for id, each in model.items() if "at" in each}
    for area in AREAS:
        found = {id for id, each in placed.items() if is_in(area, *each["at"])}
        yield "at:geo_polygon($area)", {"area": as_geojson(area)}, found
    for band, low, high in (("1000ft, 3000ft", 304, 915), ("*, 0", -1e9, 0), ("3km, *", 3e3, 1e9)):
        found = {id for id, each in placed.items() if low <= each["up"]["alt"] <= high}
        yield f"up:geo3d_altitude({band})", None, found


def check_filters(index, model, every=1):
    a = {id for id in model if model[id]["kind"] == "a"}
    reefs = {id for id in model if model[id]["name"] == "reef"}
    for clause, params, found in list(filters(model))[every - 1 :: every]:
        assert 0 < len(found) < len(model)
        for query, expected in {
            clause: found,
            f"NOT {clause}": model.keys() - found,
            f"name:reef AND {clause}": reefs & found,
            f"kind:a OR {clause}": a | found,
            f"kind:a | where NOT {clause}": a - found,
        }.items():
            results = index.search(query, params=params, limit=300)
            assert sorted(hit.id for hit in results.hits) == sorted(expected), (query, params)
            assert results.diagnostics == []
            assert index.count(query, params=params) == len(expected), (query, params)


@pytest.mark.parametrize("kind", ENGINES)
def test_against_the_model(index, kind):
    model = wear(index, 2, vectors=True)
    check_filters(index, model, every=1 if kind == "embedded" else 2)
    for clause, params, found in list(filters(model))[1::4]:
        hits = index.search(f"+{clause} v:[1, 0]", params=params, limit=5).hits
        assert [hit.id for hit in hits] == sorted(found, key=lambda id: model[id]["v"][1])[:5]

    for centre in ((1.3, 179.9), (89.5, 10.1)):
        ranked = sorted(
            (id for id in model if "at" in model[id]),
            key=lambda id: (round(angle(centre, model[id]["at"]), 9), id),
        )
        of_a = [id for id in ranked if model[id]["kind"] == "a"]
        inside = [id for id in ranked if is_in(AREAS[1], *model[id]["at"])]
        clause, params = "at:geo_nearest($centre, 7)", {"centre": centre}
        params["area"] = as_geojson(AREAS[1])

        def ids(query, params=params):
            return [hit.id for hit in index.search(query, params=params, limit=300).hits]

        assert ids(clause) == ranked[:7]
        assert ids(f"kind:a AND {clause}") == of_a[:7]
        assert ids(f"at:geo_polygon($area) AND {clause}") == inside[:7]
        assert ids(f"{clause} | sort -_distance | limit 1")[0] in ranked[5:7]
        assert set(ids(f"NOT {clause}")) == model.keys() - ranked[:7]
        assert set(ids(f"+{clause} v:[1, 0]")) == set(ranked[:7])
        assert index.count(clause, params=params) == 7
        (row,) = index.query(f"{clause} | stats max(_distance) as far", params=params).rows
        assert row["far"] == pytest.approx(6_371_000 * angle(centre, model[ranked[6]]["at"]))


def test_the_column_cache_of_a_worn_index(tmp_path, monkeypatch):
    monkeypatch.setattr(keeper, "FEWEST_DOCUMENTS", 0)
    monkeypatch.setattr(keeper, "_DOCUMENTS_PER_IMPORT", 0)
    masked, real = set(), places.place_mask
    monkeypatch.setattr(
        "laurus_dsl.engines.laurus.cache.columns.place_mask",
        lambda frame, leaf: masked.add(type(leaf).__name__) or real(frame, leaf),
    )
    with connect(tmp_path) as index:
        model = wear(index, 12, vectors=False)
        index.query("* | top kind")
        model["new"] = {"kind": "a", "name": "reef", "at": (0, 162)}
        model["new"]["up"] = {"lat": 0, "lon": 162, "alt": 0}
        index.put_document("new", model["new"])
        index.commit()
        check_filters(index, model)
    assert masked == {"Polygon", "Altitude"}


def test_the_forms_of_an_area_and_of_a_point(tmp_path):
    square = polygon(box(10, 40, 20, 50))
    feature = {"type": "Feature", "properties": None, "geometry": square}
    collection = {"type": "FeatureCollection", "features": [feature]}
    unclosed = polygon([[x, y, 300] for x, y in box(10, 40, 20, 50)[:0:-1]])
    with connect(tmp_path) as index:
        index.create_index(SCHEMA)
        index.put_document("in", {"at": {"type": "Point", "coordinates": [15, 45, 120]}})
        index.put_document("swapped", {"at": (15, 45)})
        index.commit()
        for area in (square, json.dumps(square), feature, collection, unclosed):
            (hit,) = index.search(t"at:geo_polygon({area})").hits
            assert (hit.id, hit.fields["at"]) == ("in", {"lat": 45, "lon": 15})


@pytest.mark.parametrize(
    ("area", "cause"),
    [
        ("Tokyo", "is not JSON"),
        ([[0, 0], [1, 1], [0, 1]], "with a `type`"),
        ({"type": "Point", "coordinates": [0, 0]}, "has a `Point`"),
        ({"type": "Feature", "geometry": None}, "has no polygon"),
        (polygon(*box(0, 0, 1, 1)), "[longitude, latitude]"),
        (polygon([[0, 0], [1, "1"], [0, 1]]), "[longitude, latitude]"),
        (polygon([[0, 0], [1, 1], [0, 0]]), "three corners"),
        (polygon(box(35, 139, 36, 140)), "longitude first"),
        (polygon(box(0, 0, 1, float("nan"))), "not on Earth"),
        (polygon([[0, 80], [120, 80], [-120, 80]]), "round the globe"),
        (polygon([[0, 0]] * 250_001), "limit of 250,000"),
    ],
)
def test_a_bad_area_is_refused_with_its_cause(area, cause):
    with pytest.raises(QueryError) as raised:
        Compiler(SCHEMA).compile("at:geo_polygon($area)", params={"area": area})
    (found,) = raised.value.diagnostics
    assert found.rule == "bad-area" and cause in found.message


@pytest.mark.parametrize(
    ("query", "rule"),
    [
        ("hidden:geo_nearest(1, 2, 3)", "field-not-stored"),
        ("up:geo3d_altitude(2km, 1km)", "inverted-range"),
        ("up:geo3d_altitude(2km)", "bad-arguments"),
        ("at:geo3d_altitude(1, 2)", "wrong-form"),
        ("at:geo_nearest(1, 2, 3) AND up:geo3d_nearest(wgs84(1, 2), 3)", "two-nearest"),
        ("* | where at:geo_nearest(1, 2, 3)", "bad-stage"),
    ],
)
def test_refusals(query, rule):
    with pytest.raises(QueryError) as raised:
        Compiler(SCHEMA).compile(query)
    assert [found.rule for found in raised.value.diagnostics] == [rule]


def test_a_long_straight_line_is_explained_and_warned_of(tmp_path):
    with connect(tmp_path) as index:
        index.create_index(SCHEMA)
        index.put_document("london", {"up": {"lat": 51.47, "lon": -0.46}})
        index.commit()
        for centre in ("wgs84(51.47, -0.46)", 'doc("london")'):
            explained = index.explain(f"up:geo3d_distance({centre}, 12385km)")
            assert "straight line, even through the Earth" in explained.query.words
            (found,) = explained.diagnostics
            assert "reaches 16,99" in found.message
            assert "`geo_distance(51.47, -0.46, 12385km)`" in found.hints[0]
        for quiet in ("wgs84(51.47, -0.46), 500km", "wgs84(51.47, -0.46, 400km), 5000km"):
            assert index.search(f"up:geo3d_distance({quiet})").diagnostics == []
