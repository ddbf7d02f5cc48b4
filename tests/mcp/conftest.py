import pytest

from laurus_dsl import connect
from support.mcp_clients import in_process

SCHEMA = {
    "fields": {
        "title": {"Text": {}},
        "body": {"Text": {}},
        "tag": {"Text": {"analyzer": "keyword"}},
        "year": {"Integer": {}},
        "price": {"Float": {}},
        "active": {"Boolean": {}},
        "created": {"DateTime": {}},
        "location": {"Geo": {}},
        "position": {"Geo3d": {}},
        "blob": {"Bytes": {}},
        "embedding": {"Flat": {"dimension": 2}},
    }
}


def book(number):
    return {
        "title": f"Rust book volume{number}",
        "body": "ownership and borrowing",
        "tag": "odd" if number % 2 else "even",
        "year": 2000 + number,
        "price": 9.5,
        "active": True,
        "created": "2024-03-05",
        "location": {"lat": 35.5, "lon": 139.5},
        "position": {"x": 1.0 * number, "y": 2.0, "z": 3.0},
        "blob": b"hi",
        "embedding": [1.0, number / 5],
    }


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    """A client on 25 books, for tests that change nothing."""
    index = connect(tmp_path_factory.mktemp("books"))
    index.create_index(SCHEMA)
    index.put_documents((f"b{number:02}", book(number)) for number in range(25))
    index.commit()
    with in_process(index) as client:
        yield client


@pytest.fixture
def directory(tmp_path):
    """An empty index that nothing has open."""
    with connect(tmp_path / "index") as index:
        index.create_index(SCHEMA)
    return tmp_path / "index"


@pytest.fixture
def client(directory):
    with in_process(connect(directory)) as client:
        yield client
