"""What the tools declare, and how they refuse."""

import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from mcp import MCPError

from laurus_dsl import connect
from support.mcp_clients import in_process

READING = {"search", "search_batch", "check_query", "explain_query", "count_values"} | {
    "get_stats",
    "get_schema",
    "get_documents",
}


def test_annotations(books):
    hints = {name: tool.annotations for name, tool in books.tools().items()}
    assert {name for name in hints if hints[name].read_only_hint} == READING
    assert {name for name in hints if hints[name].idempotent_hint is not True} == {
        "add_document",
        "add_documents",
    }
    assert {name for name in hints if hints[name].destructive_hint is not False} == {
        "put_document",
        "put_documents",
        "update_document",
        "delete_documents",
        "delete_by_query",
        "delete_field",
        "update_field",
    }


def test_schemas_suit_strict_clients(books):
    for tool in books.tools().values():
        assert tool.description
        assert tool.input_schema["additionalProperties"] is False
        for schema in (tool.input_schema, tool.output_schema):
            Draft202012Validator.check_schema(schema)
            assert schema["type"] == "object"
            assert not re.search(r"\$ref|null", json.dumps(schema)), tool.name


def test_the_manual_names_every_tool_and_argument(books):
    manual = (Path(__file__).parents[2] / "docs" / "mcp.md").read_text(encoding="utf-8")
    for tool in books.tools().values():
        for name in (tool.name, *tool.input_schema["properties"]):
            assert f"`{name}`" in manual


def test_read_only(directory):
    with in_process(connect(directory), read_only=True) as client:
        assert client.tools().keys() == READING | {"connect"}
        assert "read-only" in client.error("put_document", id="a", document={"title": "x"})
        assert client.json("get_documents", id="a")["documents"] == []


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("search", {}, "missing required field `query`"),
        ("search", {"query": "x", "limt": 1}, "no `limt`. Did you mean `limit`?"),
        ("search", {"query": "x", "limit": -1}, "`int` >= 0 - at `$.limit`"),
        ("search", {"query": "x", "limit": 10**30}, "limit of 10,000"),
        ("search", {"query": "x", "fusion": "{"}, "Invalid fusion"),
        ("search", {"query": "x", "field_boosts": "[1]"}, "Invalid field_boosts JSON: "),
        ("search", {"query": "x", "field_boosts": {"titel": 2}}, "Did you mean `title`?"),
        ("search", {"query": "x", "fields": "titel"}, "Did you mean `title`?"),
        ("search", {"query": ""}, "Search failed: "),
        ("search_batch", {"queries": ["x"] * 51}, "length <= 50"),
        ("get_documents", {"id": "a", "fields": ["titel"]}, "Did you mean `title`?"),
        ("get_documents", {"id": ["a"]}, "Failed to get documents: The id"),
        ("create_index", {"schema_json": "{"}, "Failed to parse schema JSON: "),
        ("create_index", {"schema_json": {"fields": {"a": {"Text": {}}}}}, "already holds"),
        ("add_field", {"name": "a", "field_option_json": "{"}, "parse field_option_json: "),
        ("delete_field", {"name": "titel"}, "Failed to delete field: "),
        ("put_document", {"id": "a"}, "Invalid document: give its values once"),
        ("put_document", {"id": "a", "document": {"year": 1}, "fields": {}}, "once"),
        ("put_document", {"id": "a", "document": {"year": 3.14}}, "not a whole number"),
        ("put_documents", {"documents": [{"id": "a"}]}, "Invalid batch: documents[0]: "),
        ("put_documents", {"documents": [{"id": "a", "title": "x"}]}, "at `$.documents[0]`"),
        ("connect", {"endpoint": "/var/index"}, "Failed to connect: `/var/index` is not a server"),
    ],
)
def test_refusals(books, tool, arguments, message):
    assert message in books.error(tool, **arguments)
    assert books.json("get_stats")["document_count"] == 25


def test_an_unknown_tool_is_a_protocol_error(books):
    with pytest.raises(MCPError, match="no tool `find`"):
        books.call("find")


def test_a_refused_batch_stores_nothing(client):
    entries = [{"id": "good", "fields": {"year": 1}}, {"id": "bad", "fields": {"year": "x"}}]
    assert "`bad`, field `year`" in client.error("put_documents", documents=entries)
    assert client.json("get_documents", id="good")["documents"] == []


def test_a_numeric_id_and_a_document_as_text(client):
    client.text("put_document", id=7, document='{"blob": "aGk="}')
    assert client.json("get_documents", id="7") == {"id": "7", "documents": [{"blob": "aGk="}]}
