"""The fields that a request names: to sort by, to count by, and to return."""

from collections.abc import Sequence
from typing import NamedTuple

from laurus_dsl.diagnostics import closest, quoted
from laurus_dsl.errors import UsageError
from laurus_dsl.schema.fields import ORDERED_KINDS, Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.types import FieldType

_SORTABLE = {FieldType.TEXT, FieldType.BOOLEAN, *ORDERED_KINDS}


class SortKey(NamedTuple):
    field: Field
    descending: bool


class UnknownField(UsageError):
    """An option names a field that the schema lacks."""


def names_in(option: str | Sequence[str]) -> list[str]:
    """The names in a list, or in text that has commas between them."""
    parts = option.split(",") if isinstance(option, str) else option
    return [name for part in parts if (name := str(part).strip())]


def field_named(schema: Schema, name: str, purpose: str) -> Field:
    if name not in schema.queryable:
        meant = closest(name, schema.queryable)
        hint = f" Did you mean {quoted(meant)}?" if meant else ""
        raise UnknownField(f"There is no field {quoted(name)} to {purpose}.{hint}")
    return schema.queryable[name]


def scalar_field(schema: Schema, name: str, purpose: str) -> Field:
    """A field whose stored values can be compared and counted."""
    field = field_named(schema, name, purpose)
    if field.kind not in _SORTABLE or not field.stored:
        reason = f"its type is {field.label}" if field.stored else "it is not stored"
        raise UsageError(f"Cannot {purpose} {quoted(name)}: {reason}.")
    return field


def read_sort(option: str | Sequence[str], schema: Schema) -> tuple[SortKey, ...]:
    """Keys from `-year,title`; `year:desc` and `year desc` are taken too."""
    keys = []
    for name in names_in(option):
        descending = False
        if name not in schema.queryable:
            stem, _, direction = name.replace(" ", ":").rpartition(":")
            if stem and direction.lower() in ("asc", "desc"):
                name, descending = name[: len(stem)].strip(), direction.lower() == "desc"
            elif name[0] in "+-":
                name, descending = name[1:], name[0] == "-"
        keys.append(SortKey(scalar_field(schema, name, "sort by"), descending))
    return tuple(keys)
