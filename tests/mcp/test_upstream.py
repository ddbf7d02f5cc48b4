"""The same calls to upstream's `laurus mcp` and to ours, on one real server.

Each difference here is a row in docs/mcp.md.
"""

import json

import pytest

from support.mcp_clients import in_process, sdk_client
from support.servers import LaurusServer

SCHEMA = {"fields": {"title": {"Text": {}}, "n": {"Integer": {}}, "v": {"Flat": {"dimension": 2}}}}
TITLES = ("hello", "hello wide world", "hello world", "goodbye")


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    with (
        LaurusServer(tmp_path_factory.mktemp("served") / "index") as server,
        sdk_client([server.binary, "mcp", "--endpoint", server.endpoint]) as theirs,
        in_process(None) as ours,
    ):
        ours.text("connect", endpoint=server.endpoint)
        assert theirs.text("create_index", schema_json=json.dumps(SCHEMA)) == (
            "Index created successfully."
        )
        for n, title in enumerate(TITLES):
            theirs.text("put_document", id=f"d{n}", fields={"title": title, "n": n, "v": [1, 0]})
        theirs.text("commit")
        yield theirs, ours


def test_we_have_each_tool_and_argument(both):
    theirs, ours = (client.tools() for client in both)
    assert len(theirs) == 16
    for name, tool in theirs.items():
        schema = ours[name].input_schema
        assert tool.input_schema.get("properties", {}).keys() <= schema["properties"].keys()
        assert set(schema.get("required", ())) <= set(tool.input_schema.get("required", ()))


def test_the_same_hits_in_another_shape(both):
    theirs = both[0].json("search", query="title:hello", limit=2)
    ours = both[1].json("search", query="title:hello", limit=2, ranking="engine")
    for hit in theirs["results"]:
        hit["document"] = hit.pop("fields")
        assert hit["document"].pop("v") == [1, 0]
    assert ours["results"] == theirs["results"]
    assert (theirs["total"], ours["total"], ours["total_is_exact"]) == (2, 3, False)
    theirs, ours = (client.json("get_documents", id="d0")["documents"] for client in both)
    assert theirs == [{"fields": {**ours[0], "v": [1, 0]}}]


def test_a_limit_of_zero(both):
    found = [client.ids("title:hello", limit=0) for client in both]
    assert list(map(len, found)) == [3, 0]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("get_stats", {}),
        ("put_document", {"id": "x", "fields": {"n": 9}}),
        ("add_document", {"id": "x", "fields": {"n": 9}}),
        ("put_documents", {"documents": [{"id": "x", "fields": {"n": 9}}]}),
        ("add_documents", {"documents": [{"id": "x", "fields": {"n": 9}}]}),
        ("delete_documents", {"id": "x"}),
        ("commit", {}),
        ("search_batch", {"queries": []}),
    ],
)
def test_the_same_text(both, tool, arguments):
    theirs, ours = both
    texts = []
    for client in (ours, theirs):
        # We say more of a document that was replaced, or that was not there to delete.
        if tool == "delete_documents":
            client.text("put_document", id="x", fields={"n": 9})
        elif tool.startswith("put"):
            client.text("delete_documents", id="x")
        texts.append(client.text(tool, **arguments))
    assert texts[0] == texts[1]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("search", {"query": "hello"}),
        ("search", {"query": "n:>2"}),
        ("search", {"query": "title:hello", "fusion": {"rrf": {}}}),
        ("put_document", {"id": "x", "document": {"n": 9}}),
        ("put_documents", {"documents": [{"id": 7, "fields": {"n": 9}}]}),
    ],
)
def test_only_we_accept(both, tool, arguments):
    assert [client.call(tool, **arguments).is_error for client in both] == [True, False]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("search", {"query": "title:the"}),
        ("search", {"query": "title:hello", "limt": 1}),
        ("search", {"query": "title:hello", "fusion": '{"rrf": {"k": "x"}}'}),
        ("search", {"query": "title:hello", "field_boosts": '{"titel": 2}'}),
        ("search", {"query": "title:hello", "limit": 10_001}),
        ("put_document", {"id": "x", "fields": {"n": 3.14}}),
    ],
)
def test_only_we_refuse(both, tool, arguments):
    assert [client.call(tool, **arguments).is_error for client in both] == [False, True]
