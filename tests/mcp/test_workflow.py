"""The documented workflow of laurus's MCP tools, through the SDK's client over stdio."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from support.mcp_clients import OURS, sdk_client
from support.programs import with_programs_on_path
from support.servers import serving

SCHEMA = {
    "dynamic_field_policy": "Dynamic",
    "fields": {
        "title": {"Text": {"indexed": True, "stored": True}},
        "body": {"Text": {}},
        "score": {"Float": {}},
        "count": {"Integer": {}},
        "active": {"Boolean": {}},
        "created": {"DateTime": {}},
        "embedding": {"Hnsw": {"dimension": 384}},
        "position": {"Geo3d": {"indexed": True, "stored": True}},
    },
    "default_fields": ["title", "body"],
}
FIRST = {"title": "Hello World", "body": "日本語の本文。"}
SECOND = {"title": "Hello World - Part 2", "body": "二つ目の断片。"}
DRONE = {
    "title": "東京上空のドローン",
    "position": {"x": -3955182.0, "y": 3350553.0, "z": 3700276.0},
}
VECTOR = [1.0] + [0.0] * 383
CALL_COMMIT = "Call commit to persist changes."


@pytest.mark.parametrize(("kind", "mode"), [("embedded", "auto"), ("server", "legacy")])
def test_the_whole_workflow(kind, mode, tmp_path):
    with (
        serving(kind, tmp_path / "index") as target,
        sdk_client([*OURS, "--index-dir", target] if kind == "embedded" else OURS, mode=mode) as c,
    ):
        if kind == "server":
            assert c.error("get_stats") == "Not connected. Call the connect tool first."
            assert c.text("connect", endpoint=target) == f"Connected to laurus-server at {target}."
        created = c.text("create_index", schema_json=json.dumps(SCHEMA))
        assert created == f"Index created successfully at {target}."
        for step in (change_fields, write, search, rank, delete):
            step(c)


def change_fields(c):
    schema = c.json("get_schema")
    assert schema["default_fields"] == ["title", "body"]
    assert schema["fields"].keys() == SCHEMA["fields"].keys()
    assert schema["fields"]["embedding"]["Hnsw"]["dimension"] == 384

    option = '{"Text": {"indexed": true, "stored": true}}'
    assert (
        c.text("add_field", name="category", field_option_json=option) == "Field 'category' added."
    )
    keyword = {"name": "category", "field_option_json": {"Text": {"analyzer": "keyword"}}}
    assert c.json("update_field", **keyword, dry_run=True) == {
        "message": "Dry run: change to field 'category' classified.",
        "classification": "reindex",
        "fields": sorted([*SCHEMA["fields"], "category"]),
    }
    assert "`reindex`" in c.error("update_field", **keyword)
    updated = c.json("update_field", **keyword, reindex=True)
    assert updated["message"] == "Field 'category' updated successfully."
    assert c.json("get_schema")["fields"]["category"]["Text"]["analyzer"] == "keyword"

    c.text("put_document", id="old", document={"title": "old", "category": "secret"})
    assert c.text("delete_field", name="category") == "Field 'category' deleted."
    assert "unknown-field" in c.error("search", query="category:secret")
    assert c.json("get_documents", id="old")["documents"] == [{"title": "old"}]
    assert c.json("search", query="old")["results"][0]["document"] == {"title": "old"}
    c.text("delete_documents", id="old")


def write(c):
    put = c.text("put_document", id="doc-1", document=FIRST)
    assert put == f"Document 'doc-1' put (upserted). {CALL_COMMIT}"
    assert c.json("get_documents", id="doc-1") == {"id": "doc-1", "documents": [FIRST]}
    added = c.text("add_document", id="doc-1", document=SECOND)
    assert added == f"Document 'doc-1' added as chunk. {CALL_COMMIT}"
    c.text("put_document", id="drone-1", fields=DRONE)
    entries = [{"id": "doc-2", "fields": {"title": "Hello", "embedding": VECTOR}}]
    assert (
        c.text("put_documents", documents=entries) == f"1 documents put (upserted). {CALL_COMMIT}"
    )
    entries = [{"id": "doc-3", "document": {"body": "hello", "count": n}} for n in (1, 2)]
    assert (
        c.text("add_documents", documents=entries) == f"2 documents added as chunks. {CALL_COMMIT}"
    )
    assert c.text("commit") == "Changes committed successfully."
    assert c.json("get_stats") == {"document_count": 6, "vector_fields": ["embedding"]}


def search(c):
    result = c.call("search", query="title:world")
    page = result.structured_content
    assert page == json.loads(result.content[0].text)
    assert (page["total"], page["total_is_exact"]) == (2, True)
    assert [hit["document"] for hit in page["results"]] == [FIRST, SECOND]
    assert all(hit.keys() == {"id", "score", "document"} for hit in page["results"])
    assert c.json("search", query="ドローン")["results"][0]["document"] == DRONE
    for call in (
        "geo3d_distance(-3955182, 3350553, 3700276, 5000)",
        "geo3d_bbox(-4000000, 3300000, 3650000, -3900000, 3400000, 3750000)",
        "geo3d_nearest(-3955182, 3350553, 3700276, 10)",
    ):
        assert c.ids(f"position:{call}") == ["drone-1"]
    batch = c.json("search_batch", queries=["count:>1", "hello"], limit=1, count=True)["batch"]
    assert [(one["total"], len(one["results"])) for one in batch] == [(1, 1), (5, 1)]


def rank(c):
    plain, doubled = (
        c.json("search", query="title:hello", field_boosts=boosts)["results"][0]["score"]
        for boosts in (None, '{"title": 2.0, "body": 1.0}')
    )
    assert doubled == pytest.approx(2 * plain)
    assert c.ids("hello", field_boosts={"title": 5_000})[0] != "doc-3"
    assert c.ids("hello", field_boosts={"body": 5_000})[0] == "doc-3"
    hybrid = {"query": "title:hello embedding:$v", "params": {"v": VECTOR}}
    for fusion, score in (
        ('{"rrf": {"k": 60.0}}', 2 / 61),
        ({"rrf": {"k": 1}}, 1.0),
        ('{"weighted_sum": {"lexical_weight": 0.7, "vector_weight": 0.3}}', 1.0),
    ):
        best = c.json("search", **hybrid, fusion=fusion)["results"][0]
        assert (best["id"], best["score"]) == ("doc-2", pytest.approx(score))


def delete(c):
    assert c.json("get_documents", id="doc-1")["documents"] == [FIRST, SECOND]
    assert c.text("delete_documents", id="doc-1") == f"Documents 'doc-1' deleted. {CALL_COMMIT}"
    c.text("commit")
    assert c.json("get_documents", id="doc-1") == {"id": "doc-1", "documents": []}
    assert c.ids("title:world") == []


def test_the_example_client():
    example = Path(__file__).parents[2] / "examples" / "mcp_client.py"
    output = subprocess.check_output(
        [sys.executable, example], env=with_programs_on_path(), text=True, timeout=120
    )
    assert "Corrected query: country:JP AND elevation:>500" in output
    assert "0.0 km  RJTT" in output.splitlines()[-3]
