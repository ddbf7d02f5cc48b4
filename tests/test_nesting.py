"""One limit on nesting, with one message, wherever JSON, TOML or a Python value comes in."""

import json
from collections import OrderedDict, deque

import pytest

from laurus_dsl import Compiler, Schema, connect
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
