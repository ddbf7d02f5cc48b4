"""A function as a tool: its schemas come from its annotations, and its text from its docstring."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

import msgspec
from mcp import types
from msgspec import Struct

from laurus_dsl.diagnostics import abridged, quoted
from laurus_dsl.display.problems import suggestion
from laurus_dsl.nesting import check_nesting, parse_json

#: An object, or the same as JSON text: upstream's tools take only the text.
type JsonObject = dict[str, Any] | str


class ToolError(Exception):
    """A failed call. The message is the whole reply."""

    def __str__(self) -> str:
        return abridged(super().__str__())


class Message(Struct, omit_defaults=True):
    message: str


def _effect(*hints: str) -> types.ToolAnnotations:
    """Every hint is spelled out, since two of them are true unless denied."""
    names = ("read_only", "destructive", "idempotent", "open_world")
    return types.ToolAnnotations.model_validate({f"{name}_hint": name in hints for name in names})


READS = _effect("read_only", "idempotent")
CONNECTS = _effect("idempotent", "open_world")
CREATES = _effect("idempotent")
APPENDS = _effect()
DESTROYS = _effect("destructive", "idempotent")


class Tool:
    """`function` takes the index (or, if it connects, the session) and then the arguments."""

    def __init__(
        self, function: Callable[..., Any], effect: types.ToolAnnotations, failure: str
    ) -> None:
        self.function, self.effect = function, effect
        #: What the message of any error from the library starts with.
        self.failure = failure
        self.name = function.__name__
        signature = inspect.signature(function)
        self._reply_type = signature.return_annotation
        _, *parameters = signature.parameters.values()
        fields = [
            (p.name, p.annotation, msgspec.NODEFAULT if p.default is p.empty else p.default)
            for p in parameters
        ]
        self._arguments = msgspec.defstruct(self.name, fields, forbid_unknown_fields=True)

    @cached_property
    def _input_schema(self) -> dict[str, Any]:
        return _json_schema(self._arguments)

    def listing(self) -> dict[str, Any]:
        """This tool's entry in the reply to `tools/list`."""
        return {
            "name": self.name,
            "title": self.name.replace("_", " ").capitalize(),
            "description": inspect.getdoc(self.function),
            "inputSchema": self._input_schema,
            "outputSchema": _json_schema(self._reply_type),
            "annotations": self.effect,
        }

    def read_arguments(self, given: dict[str, Any]) -> tuple[Any, ...]:
        """The function's arguments, in order."""
        check_nesting(given, ToolError)
        schemas, required = self._input_schema["properties"], self._input_schema.get("required", ())
        present = {}
        for name, value in given.items():
            schema = schemas.get(name, {})
            value = _list_from_text(value, schema)
            if value is not None and (name in required or not _is_placeholder(value, schema)):
                present[name] = value
        try:
            return msgspec.structs.astuple(msgspec.convert(present, self._arguments, strict=False))
        except msgspec.ValidationError as error:
            names = self._arguments.__struct_fields__
            fault = f"{error}."
            if (unknown := next((name for name in present if name not in names), None)) is not None:
                fault = f"there is no {quoted(unknown)}. {suggestion(unknown, names, '')}".rstrip()
            takes = ", ".join(names) or "no arguments"
            raise ToolError(f"Invalid arguments: {fault} `{self.name}` takes {takes}.") from None


def _list_from_text(value: object, schema: dict[str, Any]) -> object:
    """Some clients send every list as JSON text. Other text, such as `-year,title`, stays."""
    if isinstance(value, str) and any(
        option.get("type") == "array" for option in schema.get("anyOf", [schema])
    ):
        with suppress(ValueError):
            if isinstance(parsed := parse_json(value), list):
                return parsed
    return value


def _is_placeholder(value: object, schema: dict[str, Any]) -> bool:
    """Whether this is what a client fills in for an unset argument. An allowed 0 is not."""
    return value in ("", []) or (value in (0, "0") and schema.get("minimum", 0) > 0)


def tool(effect: types.ToolAnnotations, failure: str) -> Callable[[Callable[..., Any]], Tool]:
    return lambda function: Tool(function, effect, failure)


def read_object(value: JsonObject, failure: str) -> dict[str, Any]:
    if not isinstance(value, str):
        return value
    try:
        return msgspec.convert(parse_json(value), dict[str, Any])
    except ValueError as error:
        raise ToolError(f"{failure}: {error}") from None


def _json_schema(shape: object) -> dict[str, Any]:
    """A schema that strict clients accept: no references, and optional rather than nullable."""
    schema = msgspec.json.schema(shape)
    definitions = schema.pop("$defs", {})

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        node = dict(node)
        options = [plain(option) for option in node.pop("anyOf", ()) if option != {"type": "null"}]
        if options:
            node = (options[0] if len(options) == 1 else {"anyOf": options}) | node
        if reference := node.pop("$ref", None):
            node = definitions[reference.rpartition("/")[2]] | node
        if "items" in node:
            node["items"] = plain(node["items"])
        if "properties" in node:
            node["properties"] = {name: plain(inner) for name, inner in node["properties"].items()}
        return {k: v for k, v in node.items() if k != "title" and v not in (None, [], ())}

    return plain(schema)
