"""An index that something else created, and an alias of it."""

import pytest

from laurus_dsl import EngineError, QueryError, UsageError, connect
from laurus_dsl.cli.main import main
from support.servers import ask_cluster, index_name, require_cluster, serving

LONG = "x" * 30
MAPPING = {
    "title": {"type": "text", "fields": {"raw": {"type": "keyword", "ignore_above": 20}}},
    "body": {"type": "text", "analyzer": "english"},
    "tags": {"type": "keyword"},
    "small": {"type": "byte"},
    "ratio": {"type": "float"},
    "day": {"type": "date", "format": "dd/MM/yyyy"},
    "when": {"type": "alias", "path": "day"},
    "exact": {"type": "date_nanos"},
    "ip": {"type": "ip"},
    "place": {"type": "geo_point"},
    "span": {"type": "integer_range"},
    "user": {"properties": {"name": {"type": "keyword"}}},
    "parts": {"type": "nested", "properties": {"n": {"type": "long"}, "k": {"type": "keyword"}}},
}
DOCUMENTS = {
    "a": {
        "title": "Red Fox",
        "body": "running shoes",
        "tags": ["x", "y"],
        "small": "7",
        "ratio": 0.1,
        "day": "05/03/2024",
        "exact": "2024-03-05T01:02:03.123456789Z",
        "ip": "10.1.2.3",
        "place": "10,20",
        "user.name": "alma",
        "parts": [{"n": 1, "k": "p"}, {"n": 2}],
    },
    "b": {"title": LONG, "tags": "x", "small": [1, 2, 9], "ratio": 0.2, "user": {"name": "bo"}},
    "c": {"title": ["", ""], "span": {"gte": 1}, "place": ["-5,179", "10,20.5"]},
}


@pytest.fixture(scope="module")
def existing(tmp_path_factory):
    with serving("cluster", tmp_path_factory.mktemp("existing")) as target:
        name = index_name(target)
        settings = {"number_of_shards": 2, "number_of_replicas": 0}
        aliases = {f"{name}-x": {"filter": {"term": {"tags": "y"}}}}
        body = {"settings": settings, "mappings": {"properties": MAPPING}, "aliases": aliases}
        ask_cluster("PUT", f"/{name}", body)
        for id, source in DOCUMENTS.items():
            ask_cluster("PUT", f"/{name}/_doc/{id}", source)
        ask_cluster("POST", f"/{name}/_refresh")
        with connect(target) as index:
            yield index


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("FOX alma", "a"),
        ("body:run", "a"),
        ('title:"fox red"~3', ""),
        ("title:FO* AND title:rad~1 AND title:/R.D/", "a"),
        (f"title.raw:{LONG}", "b"),
        ("title.raw:xx*", "b"),
        ("small:[2 TO 100000]", "ab"),
        ("ratio:>0.1", "b"),
        ("ratio:<=0.1", "a"),
        ("when:2024-03-05", "a"),
        ('exact:"2024-03-05T01:02:03.123456Z" AND exact:>1900', "a"),
        ('ip:"10.0.0.0/8"', "a"),
        ("parts.n:2 AND parts.k:p", "a"),
        ("-parts.n:*", "bc"),
        ("place:geo_bbox(10, 20, 10, 21)", "ac"),
        ("_id:b _id:c*", "bc"),
    ],
)
def test_matches(existing, text, ids):
    results = existing.search(text)
    assert "".join(sorted(hit.id for hit in results.hits)) == ids
    assert results.complete and existing.count(text) == len(ids)


def test_values_are_typed(existing):
    (fields,) = existing.get_documents("a")
    assert (fields["small"], fields["ratio"], fields["tags"]) == (7, 0.1, ["x", "y"])
    assert fields["when"] == fields["day"] == "2024-03-05T00:00:00+00:00"
    assert (fields["user.name"], fields["parts.n"]) == ("alma", [1, 2])
    assert fields["place"] == {"lat": 10, "lon": 20}


@pytest.mark.parametrize(
    ("stages", "rows"),
    [
        ("top tags", [("tags", "x", 2), ("tags", "y", 1)]),
        ("stats count by title.raw", [("", 1), ("Red Fox", 1), (LONG, 1)]),
        ("stats count by ratio", [(0.1, 1), (0.2, 1), (None, 1)]),
        (
            "stats count by user.name, bucket(small, 5)",
            [("alma", 5, 1), ("bo", 0, 1), ("bo", 5, 1), (None, None, 1)],
        ),
        (
            "where tags:y | stats count by tags, bucket(day, 1y)",
            [(t, "2024-01-01T00:00:00+00:00", 1) for t in "xy"],
        ),
        ("stats sum(parts.n), sum(small), median(small)", [(3, 19, 4.5)]),
        ("sort -small | fields _id", [("b",), ("a",), ("c",)]),
        ("sort -title.raw | fields _id", [("b",), ("a",), ("c",)]),
    ],
)
def test_pipelines(existing, stages, rows):
    assert [tuple(row.values()) for row in existing.query(f"* | {stages}").rows] == rows


def test_what_cannot_be_exact_is_refused_or_marked(existing):
    for text in ("body:running*", 'title:"red a fox"~1', "place:geo_distance(10, 20, 100km)"):
        assert not existing.search(text).complete, text
    with pytest.raises(QueryError):
        existing.search("span:1")
    with pytest.raises(EngineError, match="IP"):
        existing.count("ip:word")


def test_it_is_read_only(existing):
    for change in (
        lambda: existing.put_document("z", {"small": 1}),
        lambda: existing.put_document("z", {"undeclared": 1}),
        lambda: existing.delete_documents("a"),
        lambda: existing.add_field("z", {"Text": {}}),
        lambda: existing.delete_field("tags"),
    ):
        with pytest.raises(UsageError, match="read-only"):
            change()
    assert existing.count() == 3


def test_an_aliass_filter_holds_for_look_ups_too(existing):
    with connect(f"{require_cluster()}/{index_name(existing.location)}-x") as alias:
        assert [hit.id for hit in alias.scan()] == ["a"]
        assert alias.get_documents("a") and not alias.get_documents("b")


def test_a_copy_names_what_it_cannot_take(existing, tmp_path, capsys):
    with connect(f"{existing.location}-x") as alias:
        command = ["copy", alias.location, str(tmp_path / "copy")]
    assert main(command) == 2 and "`span`" in capsys.readouterr().err
    assert main([*command, "--skip-unreadable"]) == 0
    assert "`body` has the analyzer `universal`" in capsys.readouterr().err
    with connect(tmp_path / "copy") as copy:
        assert copy.count("fox AND tags:y AND parts.n:2 AND parts.k:p") == 1
