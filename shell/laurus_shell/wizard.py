"""Questions at the prompt: yes or no, and a schema field by field."""

from collections.abc import Iterable
from typing import Any

from prompt_toolkit import prompt
from prompt_toolkit.completion import WordCompleter

from laurus_dsl.display.answers import note
from laurus_dsl.display.problems import print_error
from laurus_dsl.errors import SchemaError
from laurus_dsl.schema.fields import DEFAULT_OPTIONS, VECTOR_KINDS
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.validation import validate_schema

_TYPES = {name.lower(): name for name in ("Text", "keyword", *DEFAULT_OPTIONS)}


def _ask(question: str, choices: Iterable[str] = ()) -> str:
    completer = WordCompleter(list(choices), ignore_case=True)
    try:
        return prompt(f"{question} ", completer=completer, reserve_space_for_menu=0).strip()
    except EOFError:
        raise KeyboardInterrupt from None


def confirm(question: str) -> bool:
    return _ask(f"{question} [y/N]").lower() in ("y", "yes")


def ask_schema() -> Schema:
    note(f"Types: {', '.join(_TYPES.values())}.", "")
    note("Text is searched by word, and keyword by whole value. An empty name ends the list.", "")
    fields: dict[str, Any] = {}
    while name := _ask("Field name:"):
        entry = _ask_type()
        try:
            validate_schema(Schema({"fields": {name: entry}}))
        except SchemaError as error:
            print_error(error)
        else:
            fields[name] = entry
    if not fields:
        raise SchemaError("A schema needs a field, so nothing was created.")
    texts = [
        field.name for field in Schema({"fields": fields}).fields.values() if field.is_analysed
    ]
    return Schema({"fields": fields, "default_fields": texts})


def _ask_type() -> dict[str, Any]:
    while not (kind := _TYPES.get(_ask("  Type [Text]:", _TYPES.values()).lower() or "text")):
        note(f"Choose one of {', '.join(_TYPES.values())}.", "red")
    if kind == "keyword":
        return {"Text": {"analyzer": "keyword"}}
    if kind not in VECTOR_KINDS:
        return {kind: {}}
    while not (dimension := _ask("  Dimension:")).isdecimal() or len(dimension) > 9:
        note("Give how many numbers each vector has, such as 384.", "red")
    return {kind: {"dimension": int(dimension)}}
