"""What every backend does alike with documents."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import numpy as np
import pytest

from laurus_dsl.engines.laurus.lowering.search import Search
from laurus_dsl.engines.laurus.lowering.tree import Between, Shape, Token
from laurus_dsl.errors import DocumentError, EngineError, NoIndexError, SchemaError, UsageError
from laurus_dsl.schema.model import Schema
from support.servers import fresh_index
from support.stored import SCHEMA, assert_whole, edition, found, near


def test_without_an_index_every_operation_says_so(index):
    assert not index.exists
    for operation in (
        index.get_schema,
        index.get_stats,
        index.commit,
        lambda: index.put_document("a", {}),
        lambda: index.get_documents("a"),
        lambda: index.delete_documents("a"),
        lambda: index.add_field("a", {"Text": {}}),
    ):
        with pytest.raises(NoIndexError, match="no index"):
            operation()
    index.create_index(Schema(SCHEMA).to_json())
    assert index.exists
    with pytest.raises(SchemaError, match="already holds an index"):
        index.create_index(SCHEMA)


def test_values_come_back_exactly(index):
    index.create_index(SCHEMA)
    documents = {
        "extremes": {
            "title": '東京 \0 "quoted"',
            "year": -(2**63),
            "price": 5e-324,
            "active": True,
            "created": "1960-01-01T00:00:00.250+00:00",
            "place": {"lat": -90.0, "lon": 180.0},
            "position": {"x": 1.5, "y": -2.5, "z": 6.4e6},
            "blob": b"\0\xff",
            "vec": [0.5, -2.0],
        },
        "zeros": {
            "title": "",
            "year": 0,
            "price": 0.0,
            "active": False,
            "created": "1970-01-01T00:00:00+00:00",
            "place": {"lat": 0.0, "lon": 0.0},
            "position": {"x": 0.0, "y": 0.0, "z": 0.0},
            "blob": b"",
            "vec": [0.0, 0.0],
        },
        "empty": {},
    }
    assert index.put_documents(documents.items()) == 3
    index.commit()
    assert {id: index.get_documents(id)[0] for id in documents} == documents
    assert {hit.id: hit.fields for hit in index.search("*").hits} == documents


def test_rows_have_the_wheels_forms(index):
    index.create_index(SCHEMA)
    fields = {"title": "x", "created": date(2024, 3, 5), "place": (1, 2), "vec": np.ones(2)}
    index.put_document(7, fields)
    index.commit()
    (row,) = index.engine.backend.search(Search(Token("title", "x"), 10), index.schema)
    assert row.document is row.document
    assert row.document == {
        "_id": "7",
        "title": "x",
        "created": "2024-03-05T00:00:00+00:00",
        "place": (1.0, 2.0),
        "vec": [1.0, 1.0],
    }
    assert not index.engine.backend.search(Search(Token("title", "x"), 0), index.schema)


def test_put_add_delete_and_commit(index):
    index.create_index(SCHEMA)
    index.put_documents([("a", {"year": 1}), ("b", {"year": 2, "vec": [1, 1]})])
    index.add_document("a", {"year": 3})
    assert (index.uncommitted, found(index)) == (3, [])
    assert index.get_documents("a") == [{"year": 1}, {"year": 3}]
    index.commit()
    assert (index.uncommitted, found(index)) == (0, ["a", "a", "b"])
    stats = index.get_stats()
    assert (stats.document_count, stats.vector_fields["vec"].vector_count) == (3, 1)
    index.put_document("a", {"year": 4})
    index.delete_documents("b")
    index.delete_documents("never there")
    index.commit()
    assert found(index) == ["a"]
    assert (index.get_documents("a"), index.get_documents("b")) == ([{"year": 4}], [])


def test_a_refused_call_writes_nothing_and_the_index_reopens_whole(kind, tmp_path):
    faults = [
        ("year", 3.14, "3.14"),
        ("year", math.nan, "nan"),
        ("year", 2**63, "9223372036854775808"),
        ("price", math.nan, "nan"),
        ("price", math.inf, "inf"),
        ("place", {"lat": 139.7, "lon": 35.6}, "139.7"),
        ("position", (1, 2, math.nan), "nan"),
        ("vec", [1, 2, 3], "[1, 2, 3]"),
        ("vec", [1, math.nan], "nan"),
        ("vec", [1, 1e39], "1e+39"),
        ("vec", "some text", "some text"),
        ("title", "\ud800", "ud800"),
    ]
    with fresh_index(kind, tmp_path) as index:
        index.create_index(SCHEMA)
        index.put_documents(edition("old", 3))
        index.commit()
        for field, value, shown in faults:
            with pytest.raises(DocumentError) as refusal:
                index.put_documents([("0", {"title": "new", "extra": 1}), ("1", {field: value})])
            assert str(refusal.value).startswith(f"Document `1`, field `{field}`: ")
            assert shown in str(refusal.value)
        index.commit()
    with fresh_index(kind, tmp_path) as index:
        assert_whole(index, "old", 3)
        assert index.schema == Schema(SCHEMA)


def test_closing_commits_and_undeclared_fields_survive(kind, tmp_path):
    with fresh_index(kind, tmp_path) as index:
        index.create_index(SCHEMA)
        extras = {"note": "hello", "size": 1, "on": date(2024, 1, 2), "at": {"lat": 1, "lon": 2}}
        index.put_documents([("a", extras), ("b", {"size": 2.5, "nothing": None})])
    index.close()
    with pytest.raises(UsageError, match="closed"):
        index.get_stats()
    with fresh_index(kind, tmp_path) as index:
        kinds = {name: index.schema.fields[name].kind for name in extras}
        assert kinds == {"note": "Text", "size": "Float", "on": "DateTime", "at": "Geo"}
        assert "nothing" not in index.schema.fields
        assert found(index, Token("note", "hello")) == ["a"]
        assert found(index, Between("size", 2.4, 2.6)) == ["b"]


@pytest.mark.parametrize("schema", [{"vec": {"Flat": {"dimension": 2}}}, SCHEMA["fields"]])
def test_bytes_and_lone_vectors_leave_segments_readable(index, schema):
    index.create_index({"fields": schema})
    fields = {"vec": [1.0, 2.0], **({"blob": b"hello"} if "blob" in schema else {})}
    index.put_document("a", fields)
    index.commit()
    assert found(index) == near(index) == ["a"]
    assert index.get_documents("a") == [fields]
    assert "_id" not in index.schema.fields


def test_several_numbers_come_back_as_a_list(index, kind):
    index.create_index({"fields": {"sizes": {"Integer": {"multi_valued": True}}}})
    index.put_documents([("one", {"sizes": [5]}), ("bare", {"sizes": 6}), ("none", {"sizes": []})])
    assert [index.get_documents(id) for id in ("one", "bare", "none")] == [
        [{"sizes": [5]}],
        [{"sizes": [6]}],
        [{}],
    ]
    if kind != "loopback":
        index.put_document("two", {"sizes": [1, 2**60 + 1]})
        assert index.get_documents("two") == [{"sizes": [1, 2**60 + 1]}]


def test_a_panic_in_the_engine_is_an_error_like_any_other(index):
    index.create_index(SCHEMA)
    index.put_documents(edition("old", 3))
    index.commit()
    with pytest.raises(EngineError):
        found(index, Shape("year", "geo_distance", (1, 1, 1e5)))
    assert_whole(index, "old", 3)


def test_threads_share_one_connection_through_writes_and_schema_changes(index):
    index.create_index(SCHEMA)
    index.put_documents(edition("old", 5))
    index.commit()

    def write(name):
        for n in range(3):
            index.put_document(f"{name}{n}", {"title": "new", f"{name}{n}": n, "shared": n})
            index.commit()

    def read():
        rounds = 0
        while not (rounds and all(writer.done() for writer in writers)):
            assert found(index, Token("title", "old")) == list("01234")
            assert index.get_documents("3")[0]["year"] == 3
            rounds += 1

    with ThreadPoolExecutor(5) as pool:
        writers = [pool.submit(write, name) for name in "xy"]
        for task in [*writers, *(pool.submit(read) for _ in range(3))]:
            task.result()
    assert found(index, Between("shared", 0, 9)) == ["x0", "x1", "x2", "y0", "y1", "y2"]


@pytest.mark.parametrize("kind", ["embedded"])
def test_a_search_that_holds_up_writes_does_not_wait_for_one_that_it_holds_up(index):
    index.create_index(SCHEMA)
    waiting = threading.Thread(target=index.refresh_schema, daemon=True)

    def search_again():
        with index.engine.without_writes():  # As a search does when a write has disturbed it.
            index.engine.backend._access.stop()  # As a schema change does.
            waiting.start()
            waiting.join(0.2)
            assert index.count("*") == 0

    searching = threading.Thread(target=search_again, daemon=True)
    searching.start()
    searching.join(20)
    waiting.join(20)
    assert not (searching.is_alive() or waiting.is_alive())


@pytest.fixture
def many_server_threads(monkeypatch):
    """With two, a server runs too few calls at once to deadlock."""
    monkeypatch.setenv("TOKIO_WORKER_THREADS", "4")
    monkeypatch.setenv("RAYON_NUM_THREADS", "4")


@pytest.mark.slow
def test_reads_of_every_kind_beside_commits_do_not_deadlock(many_server_threads, index):
    index.create_index(SCHEMA)

    def write():
        for _ in range(60):
            index.put_documents(edition("old", 5))
            index.commit()

    def repeat(read, expected):
        while not writer.done():
            assert read() == expected

    index.add_documents([("kept", {"title": "kept", "vec": [-1, 0]})])
    index.commit()
    reads = [
        (lambda: found(index, Token("title", "kept")), ["kept"]),
        (lambda: len(index.get_documents("kept")), 1),
        (lambda: index.search("kept vec:[-1, 0]").hits[0].id, "kept"),
    ]
    with ThreadPoolExecutor(7) as pool:
        writer = pool.submit(write)
        for task in [writer, *(pool.submit(repeat, *read) for read in reads * 2)]:
            task.result()


def test_closing_under_searches_ends_them_with_a_clear_error(index):
    index.create_index(SCHEMA)
    index.put_documents(edition("old", 50))
    index.commit()

    def read():
        with pytest.raises(UsageError, match="closed"):
            while True:
                assert len(found(index)) == 50

    with ThreadPoolExecutor(3) as pool:
        readers = [pool.submit(read) for _ in range(3)]
        found(index)
        index.close()
        for reader in readers:
            reader.result()
