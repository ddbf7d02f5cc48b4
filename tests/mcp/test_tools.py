"""What the tools declare, and how they refuse."""

import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from mcp import MCPError

from laurus_dsl import connect
from laurus_dsl.mcp.slips import slip_for
from laurus_dsl.schema.documents import LARGEST_DOCUMENT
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
        ("put_document", {"id": "a", "document": {"year": 1}, "fields": {"year": 2}}, "once"),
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


def test_lists_may_come_as_json_text(client):
    documents = [{"id": f"d{n}", "document": {"title": "rust", "year": n}} for n in (1, 2)]
    client.text("put_documents", documents=json.dumps(documents))
    client.text("commit")
    (page,) = client.json(
        "search_batch", queries='["rust"]', fields='["year"]', sort=' ["-year", "title"]'
    )["batch"]
    assert [hit["document"] for hit in page["results"]] == [{"year": 2}, {"year": 1}]
    assert client.json("get_documents", id="d1", fields='["year"]')["documents"] == [{"year": 1}]
    assert client.ids("year:[1 TO 1]") == ["d1"]
    assert "Expected `array`" in client.error("search_batch", queries='["rust"')


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("search", {"query": "rust", "limit": 3}),
        ("search_batch", {"queries": ["rust"], "limit": 3}),
        ("explain_query", {"query": "rust", "limit": 3}),
        ("get_documents", {"id": "b01"}),
        ("count_values", {"field": "tag"}),
    ],
)
@pytest.mark.parametrize("choice", [0, -1])
def test_a_client_may_fill_in_unset_arguments(books, tool, given, choice):
    empty = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": [], "object": {}}
    filled = {
        name: empty[schema.get("anyOf", [schema])[choice]["type"]]
        for name, schema in books.tools()[tool].input_schema["properties"].items()
    }
    assert books.json(tool, **filled | given) == books.json(tool, **given)


def test_errors_repeat_a_bounded_piece_of_their_input(client):
    long = "long " * 20_000
    for tool, arguments in [
        ("search", {"query": "x", long: 1}),
        ("search", {"query": "x", "fusion": {long: {}}}),
        ("search", {"query": "x", "fusion": {"rrf": {long: 1}}}),
        ("search", {"query": "x", "field_boosts": {long: 2}}),
        ("search", {"query": "x", "sort": long}),
        ("put_documents", {"documents": [{"id": "a", long: 1}]}),
        ("put_document", {"id": long, "document": {"year": long}}),
        ("add_field", {"name": "a", "field_option_json": {"Text": {long: 1}}}),
        ("delete_field", {"name": long}),
        ("connect", {"endpoint": long}),
    ]:
        assert len(client.error(tool, **arguments)) < 1_000, tool


def test_the_described_analyzers_work(tmp_path):
    with in_process(connect(tmp_path)) as client:
        described = client.tools()["create_index"].description
        custom = json.loads("{" + described[described.index('"analyzers"') : -1] + "}")
        names = ["universal", "universal:CODE", "list", "list:CODE", "keywords", "codes"]
        assert all(f'"{name}"' in described for name in names)
        fields = {
            f"f{n}": {"Text": {"analyzer": name.replace("CODE", "en")}}
            for n, name in enumerate(names)
        }
        client.text("create_index", schema_json={"fields": fields, **custom})
        values = ["Café", "running", ["x", "y"], ["cats"], ["New York", "Oslo"], "A-1 b"]
        client.text("put_document", id="a", document=dict(zip(fields, values, strict=True)))
        client.text("commit")
        assert client.ids('+f0:café +f1:runs +f2:y +f3:cat +f4:"New York" +f5:a-1 +_id:a') == ["a"]
        (hint,) = client.json("search", query="f4:Lisbon")["why_empty"]["hints"]
        assert hint == "Values of `f4` include `New York`, `Oslo`."


def test_a_write_says_what_it_replaced_added_and_deleted(client):
    def reply(tool, **arguments):
        return client.call(tool, **arguments).structured_content

    assert reply("put_document", id="a", document={"year": 1}, fields={}).keys() == {"message"}
    again = reply("put_document", id="a", document={"year": 2, "colour": "red"})
    assert (again["replaced"], again["added_fields"]) == (1, ["colour"])
    assert "replaced 1 existing" in again["message"] and "`colour`" in again["message"]
    client.text("commit")
    batch = reply("put_documents", documents=[{"id": id, "document": {}} for id in "abb"])
    assert batch["replaced"] == 1 and "1 gave way" in batch["message"]
    assert reply("add_document", id="a", document={"year": 3}).keys() == {"message"}
    assert reply("delete_documents", id="a")["chunks_deleted"] == 2
    assert reply("delete_documents", id="a") == {
        "message": "There is no document `a`, so nothing changed.",
        "chunks_deleted": 0,
    }
    counted = reply("delete_by_query", query="*", confirm_count=0)
    assert (counted["matches"], counted["deleted"]) == (1, False)


def test_a_write_names_the_fields_that_the_schema_drops(tmp_path):
    with in_process(connect(tmp_path)) as client:
        schema = {"fields": {"title": {"Text": {}}}, "dynamic_field_policy": "Ignore"}
        client.text("create_index", schema_json=schema)
        assert "dropped `x`" in client.text("put_document", id="a", document={"x": 1})


def test_a_slip_for_a_field_is_refused_until_it_is_declared(client):
    client.text("put_document", id="a", document={"year": 1})
    for tool in ("put_document", "add_document", "update_document"):
        assert "Did you mean `title`?" in client.error(tool, id="a", document={"titel": "x"})
    batch = [{"id": "b", "document": {"title": "x"}}, {"id": "c", "document": {"Title": "x"}}]
    assert "Document `c`" in client.error("put_documents", documents=batch)
    assert client.json("get_documents", id="b")["documents"] == []
    client.text("add_field", name="titel", field_option_json={"Text": {}})
    client.text("put_document", id="a", document={"titel": "x", "tag": "a", "tags": "b"})


def test_what_counts_as_a_slip():
    names = ["title", "title_en", "line1", "date", "year", "lat", "first_name", "min_price", "名前"]
    slips = ["Title", "titel", "titles", "tile", "yaer", "firstName", "first name", "frist_name"]
    others = ["title_es", "subtitle", "line2", "line", "rate", "lon", "max_price", "名字", "-"]
    assert [key for key in slips + others if slip_for(key, names)] == slips


def test_a_document_past_the_size_limit_is_refused_whole(client):
    half = "x" * (LARGEST_DOCUMENT // 2)
    client.text("put_document", id="a", document={"year": 1})
    for tool in ("put_document", "update_document"):
        error = client.error(tool, id="a", document={"title": half, "new": [half]})
        assert "limit of 16,777,216" in error
    assert client.json("get_documents", id="a")["documents"] == [{"year": 1}]
