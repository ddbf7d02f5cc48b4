"""A small index with a field of every type, for the tests of what users see."""

from laurus_dsl import Schema, connect

SCHEMA = Schema(
    {
        "default_fields": ["title"],
        "fields": {
            "title": {"Text": {}},
            "tag": {"Text": {"analyzer": "keyword"}},
            "year": {"Integer": {}},
            "price": {"Float": {}},
            "open": {"Boolean": {}},
            "created": {"DateTime": {}},
            "place": {"Geo": {}},
            "position": {"Geo3d": {}},
            "cover": {"Bytes": {}},
            "vec": {"Flat": {"dimension": 3}},
        },
    }
)
DOCUMENTS = {
    "rust": {
        "title": "Rust systems handbook",
        "tag": "New York",
        "year": -5,
        "price": 9.5,
        "open": True,
        "created": "2024-03-01T00:00:00Z",
        "place": {"lat": 35.5, "lon": 139.8},
        "position": {"lat": 35.5, "lon": 139.8, "alt": 120},
        "cover": b"\xfb\xff\x00",
        "vec": [1.0, 0.0, 0.0],
    },
    "both": {"title": "Rust meets Java", "tag": "New York", "year": 2020},
    "java": {"title": "Java spam", "tag": "c++", "year": 2021},
    "tokyo": {"title": "東京上空のドローン", "tag": "nice", "year": 2022},
}


def create(target, documents=DOCUMENTS):
    with connect(target) as index:
        index.create_index(SCHEMA)
        index.put_documents(documents)
    return str(target)
