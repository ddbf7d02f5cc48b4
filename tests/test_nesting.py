"""One limit on nesting, with one message, wherever JSON, TOML or a Python value comes in."""

import json
from collections import OrderedDict, deque
from pathlib import Path

import pytest

from laurus_dsl import Compiler, Schema, connect
from laurus_dsl.cli.main import main
from laurus_dsl.errors import DocumentError, SchemaError, UsageError
from laurus_dsl.nesting import (
    MAX_DEPTH,
    TOO_DEEP,
    NestingError,
    check_nesting,
    parse_json,
    parse_json_at,
    parse_toml,
)
from laurus_shell.cli import main as shell
from laurus_shell.storage import HistoryFile
from support.mcp_clients import OURS, bare_client, call_line

SCHEMA = {"fields": {"title": {"Text": {}}, "place": {"Geo": {}}, "v": {"Flat": {"dimension": 1}}}}
# Just past the limit, and past what the parsers' stacks hold.
DEPTHS = pytest.mark.parametrize("depth", [MAX_DEPTH + 1, 200_000])


def brackets(depth):
    return "[" * depth + "]" * depth


def nested(depth, wrap=lambda value: [value]):
    value = 1
    for _ in range(depth):
        value = wrap(value)
    return value


def holding_itself():
    value = []
    value += value, value
    return value


DEEP_VALUES = pytest.mark.parametrize(
    "make",
    [lambda: nested(20_000), lambda: nested(20_000, lambda value: {"a": value}), holding_itself],
    ids=["list", "dict", "cycle"],
)


@pytest.mark.parametrize(
    "read",
    [
        lambda depth: parse_json(brackets(depth)),
        lambda depth: parse_json(brackets(depth).encode()),
        lambda depth: parse_json('{"a":' * depth + "1" + "}" * depth, json.loads),
        lambda depth: parse_json_at(f"1 {brackets(depth)} 2", 2, json.JSONDecoder().raw_decode),
        lambda depth: parse_toml(f"a = {brackets(depth - 1)}"),
        lambda depth: parse_toml("a." * (depth - 1) + "a = 1"),
        lambda depth: check_nesting(nested(depth)),
        lambda depth: check_nesting(nested(depth, lambda value: (0, value))),
        lambda depth: check_nesting(nested(depth, lambda value: deque([value]))),
        lambda depth: check_nesting(nested(depth, lambda value: OrderedDict(a=value))),
    ],
)
def test_the_limit_is_the_same_in_every_form(read):
    read(MAX_DEPTH)
    for depth in (MAX_DEPTH + 1, 5_000):
        with pytest.raises(NestingError, match=TOO_DEEP):
            read(depth)


def test_brackets_in_text_or_side_by_side_are_not_nesting():
    value = ["[{" * 500, *([[]] * 500)]
    assert parse_json(json.dumps(value)) == value


@DEPTHS
def test_text_given_to_the_library(depth, tmp_path):
    deep = brackets(depth)
    with pytest.raises(SchemaError, match=TOO_DEEP):
        Schema.from_json(f'{{"fields": {{}}, "other": {deep}}}')
    with pytest.raises(SchemaError, match=TOO_DEEP):
        Schema.from_toml(f"other = {deep}\n[fields]")
    with connect(tmp_path) as index:
        index.create_index(SCHEMA)
        with pytest.raises(SchemaError, match=TOO_DEEP):
            index.add_field("more", deep)
        with pytest.raises(UsageError, match=TOO_DEEP):
            index.search("rust", fusion=deep)


@DEEP_VALUES
def test_values_given_to_the_library(make, tmp_path):
    deep = make()
    with pytest.raises(SchemaError, match=TOO_DEEP):
        Schema({**SCHEMA, "other": deep})
    with pytest.raises(UsageError, match=TOO_DEEP):
        Compiler(Schema(SCHEMA)).compile("title:$p", {"p": deep})
    with connect(tmp_path) as index:
        index.create_index(SCHEMA)
        with pytest.raises(SchemaError, match=TOO_DEEP):
            index.update_field("title", {"Text": {"analyzer": deep}})
        with pytest.raises(UsageError, match=TOO_DEEP):
            index.search("rust", fusion={"rrf": deep})
        with pytest.raises(UsageError, match=TOO_DEEP):
            index.count("title:$p", params={"p": deep})
        for field in (*SCHEMA["fields"], "new"):
            with pytest.raises(DocumentError, match=f"field `{field}`"):
                index.put_document("a", {field: deep})
        assert index.get_documents("a") == []


@pytest.fixture
def directory(tmp_path, monkeypatch):
    """The working directory, with the index that commands open by themselves."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with connect("laurus_index") as index:
        index.create_index(SCHEMA)
    return tmp_path / "laurus_index"


@DEPTHS
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("first.jsonl", '{"id": "a", "title": DEEP}\n'),
        ("later.jsonl", '{"id": "a"}\n{"id": "b", "title": DEEP}\n'),
        ("array.json", '[{"id": "a"}, {"id": "b", "title": DEEP}]'),
        ("point.csv", "id,place\na,DEEP\n"),
        ("vector.csv", 'id,v\na,"[1,DEEP]"\n'),
    ],
)
def test_data_files(directory, capsys, name, content, depth):
    Path(name).write_text(content.replace("DEEP", brackets(depth)))
    assert main(["load", name]) == 1
    assert TOO_DEEP in capsys.readouterr().err
    with connect(directory) as index:
        assert index.get_documents("a") == []


@DEPTHS
def test_a_deep_line_costs_only_itself_and_brackets_in_a_text_cell_are_text(directory, depth):
    deep = brackets(depth)
    Path("a.jsonl").write_text(f'{{"id": "deep", "title": {deep}}}\n{{"id": "a", "title": "x"}}')
    Path("b.csv").write_text(f"id,new\nb,{deep}")
    assert main(["load", "a.jsonl", "--skip-bad-rows"]) == main(["load", "b.csv"]) == 0
    with connect(directory) as index:
        assert {hit.id: hit.fields for hit in index.scan()} == {
            "a": {"title": "x"},
            "b": {"new": deep},
        }


@DEPTHS
def test_commands_and_their_files(directory, capsys, depth):
    deep = brackets(depth)
    Path("pyproject.toml").write_text(f"[tool.laurus-dsl]\nselect = {deep}")
    Path("a.laurus").write_text("rust")
    Path("laurus-dsl").mkdir()
    Path("laurus-dsl/saved-queries.json").write_text(
        f'{{"version": 1, "queries": {{}}, "a": {deep}}}'
    )
    for program, *arguments in [
        (main, "search", "$p", "--param", f"p={deep}"),
        (main, "search", "rust", "--fusion", deep),
        (main, "check", "a.laurus"),
        (shell, "-c", f"\\param p={deep}"),
        (shell, "-c", f'put doc a {{"title": {deep}}}'),
        (shell, "-c", f"add field more {deep}"),
        (shell, "-c", "\\saved"),
    ]:
        assert program(arguments) in (1, 2)
        assert TOO_DEEP in capsys.readouterr().err
    Path("history").write_text(f'{{"text": "deep", "a": {deep}}}\n{{"text": "kept"}}\n')
    assert HistoryFile("history").recent() == ["kept"]


def test_the_mcp_server_always_replies(directory):
    with bare_client([*OURS, "--index-dir", directory]) as client:
        for depth in (MAX_DEPTH + 1, 1_000, 200_000):
            deep = brackets(depth)
            as_text = client.call("search", query="$p", params=f'{{"p": {deep}}}')
            assert TOO_DEEP in as_text["content"][0]["text"]
            line = call_line(0, "put_document", id='"}]', document={"title": "DEEP"})
            # The id comes after the deep part.
            line = line.replace(b'"id": 0, ', b"").replace(b"}\n", b', "id": "last"}\n')
            client.send(line.replace(b'"DEEP"', deep.encode()))
            reply = client.receive()
            assert reply["id"] == "last" and TOO_DEEP in str(reply)
        client.send(b"[" * 200_000 + b"\n")
        reply = client.receive()
        assert reply["id"] is None and TOO_DEEP in reply["error"]["message"]
        assert client.call("get_stats")["structuredContent"]["document_count"] == 0
