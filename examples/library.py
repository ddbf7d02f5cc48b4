"""Create an index in process, fill it, and search it by text, place and vector."""

import tempfile
from pathlib import Path

from laurus_dsl import QueryError, connect

SCHEMA = {
    "default_fields": ["title"],
    "fields": {
        "title": {"Text": {}},
        "kind": {"Text": {"analyzer": "keyword"}},
        "position": {"Geo3d": {}},
        "look": {"Flat": {"dimension": 2}},
    },
}
FLIGHTS = [
    ("d1", "Survey drone over Tokyo", "drone", (35.68, 139.69, 120), [0.9, 0.1]),
    ("d2", "Delivery drone over Osaka", "drone", (34.69, 135.50, 80), [0.8, 0.3]),
    ("b1", "Weather balloon over Tokyo", "balloon", (35.70, 139.75, 18_000), [0.1, 0.9]),
]

with tempfile.TemporaryDirectory() as directory, connect(Path(directory) / "flights") as index:
    index.create_index(SCHEMA)
    for flight, title, kind, (lat, lon, alt), look in FLIGHTS:
        position = {"lat": lat, "lon": lon, "alt": alt}
        index.put_document(
            flight, {"title": title, "kind": kind, "position": position, "look": look}
        )
    index.commit()

    print("Not a drone:", [hit.id for hit in index.search("tokyo NOT drone").hits])

    here = {"here": {"lat": 35.55, "lon": 139.78}}
    for hit in index.search("kind:drone AND position:geo3d_nearest($here, 1)", params=here).hits:
        print(f"Nearest drone: {hit.id}, {hit.distance / 1000:.0f} km away")

    print("Most like d1:", [hit.id for hit in index.search('-_id:d1 look:doc("d1")').hits])

    try:
        index.search("knid:drone")
    except QueryError as error:
        print("Corrected:", error.corrected)
