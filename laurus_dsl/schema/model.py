"""The schema of an index, read from and written to the engine's JSON and TOML forms."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import msgspec

from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import SchemaError, UsageError
from laurus_dsl.nesting import NestingError, check_nesting, parse_json, parse_toml
from laurus_dsl.schema.fields import ID_FIELD, Embedding, Field, read_field
from laurus_dsl.schema.names import names_pattern
from laurus_dsl.schema.types import FieldType

POLICIES = ("Dynamic", "Strict", "Ignore")


class Schema:
    """Fields by name, with the defaults filled in. Never changed once made."""

    #: How the client fills each vector field, where an index has recorded that.
    embeddings: Mapping[str, Embedding] = {}
    #: The fields that are stored now, but were not when some documents were written.
    partly_stored: Collection[str] = ()
    #: Whether the index dates from before our own analyzers, which new fields then do not get.
    is_classic = False

    def __init__(self, data: Mapping[str, Any], keys: Mapping[str, str] = {}) -> None:
        """`keys` are the names under which an engine holds the fields."""
        if not isinstance(data, Mapping) or not isinstance(data.get("fields"), Mapping):
            raise SchemaError('A schema needs "fields", as in {"fields": {"title": {"Text": {}}}}.')
        check_nesting(data, SchemaError)
        self._data = data
        self.analyzers: Mapping[str, Any] = _section(data, "analyzers", dict[str, Any]) or {}
        self.embedders: Mapping[str, Any] = _section(data, "embedders", dict[str, Any]) or {}
        self.default_fields: tuple[str, ...] = (
            _section(data, "default_fields", tuple[str, ...]) or ()
        )
        self.dynamic_field_policy: str = data.get("dynamic_field_policy") or "Dynamic"
        if self.dynamic_field_policy not in POLICIES:
            raise SchemaError(f"`dynamic_field_policy` must be one of {', '.join(POLICIES)}.")
        fields = {
            name: read_field(name, option, self.analyzers, keys.get(name))
            for name, option in data["fields"].items()
        }
        if "_id" in fields and fields["_id"].is_keyword:  # As it is in every index.
            del fields["_id"]
        self.fields: Mapping[str, Field] = fields
        #: The fields that a query may name: the declared ones and `_id`.
        self.queryable: Mapping[str, Field] = {**self.fields, "_id": ID_FIELD}
        #: The fields that a clause without a field searches.
        self.searched_by_default: tuple[Field, ...] = self._searched_by_default()
        self.vector_fields = tuple(name for name, field in self.fields.items() if field.is_vector)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read the output of `get_schema`."""
        try:
            return cls(parse_json(text))
        except (msgspec.DecodeError, UnicodeError, NestingError) as error:
            raise SchemaError(f"The schema is not valid JSON: {error}") from None

    @classmethod
    def from_toml(cls, text: str) -> Self:
        try:
            return cls(parse_toml(text))
        except (msgspec.DecodeError, NestingError) as error:
            raise SchemaError(f"The schema is not valid TOML: {error}") from None

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Self:
        """Read a JSON or TOML schema file; its name or else its first character tells which."""
        try:
            with open(path, encoding="utf-8-sig") as file:
                text = file.read()
            is_json = os.fspath(path).lower().endswith(".json") or text.lstrip().startswith("{")
            return cls.from_json(text) if is_json else cls.from_toml(text)
        except OSError as error:
            raise UsageError(f"Cannot read the schema {path}: {error.strerror}.") from None
        except UnicodeError:
            raise SchemaError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        except SchemaError as error:
            raise SchemaError(f"{path}: {error}") from None

    @property
    def sections(self) -> tuple[str, ...]:
        """The top-level keys as they were given, known or not."""
        return tuple(self._data)

    def to_dict(self) -> dict[str, Any]:
        return {
            **{key: value for key, value in self._data.items() if value},
            "default_fields": list(self.default_fields),
            "dynamic_field_policy": self.dynamic_field_policy,
            "fields": {name: field.to_dict() for name, field in self.fields.items()},
        }

    def to_json(self) -> str:
        return msgspec.json.encode(self.to_dict()).decode()

    def to_toml(self) -> str:
        """The form of the engine's `schema.toml`."""
        return msgspec.toml.encode(without_nulls(self.to_dict())).decode()

    def with_fields(self, fields: Iterable[Field]) -> Self:
        """A copy in which `fields` are added, or replace those of their names."""
        added = {field.name: field.to_dict() for field in fields}
        return type(self)({**self._data, "fields": {**self._data["fields"], **added}})

    def engine_embedder(self, field: Field) -> str | None:
        """The name of the embedder with which the engine itself turns text into `field`."""
        name: str | None = field.options.get("embedder")
        definition = self.embedders.get(name) if isinstance(name, str) else None
        runs = isinstance(definition, Mapping) and definition.get("type") != "precomputed"
        return name if runs else None

    @cached_property
    def odd_names(self) -> re.Pattern[str] | None:
        """Finds, in a query, the fields whose names are not plain words."""
        return names_pattern(self.fields)

    @cached_property
    def is_transparent(self) -> bool:
        """Whether the stored values show all that is indexed."""
        return all(
            self.is_always_stored(field)
            and (field.kind != FieldType.TEXT or field.analyzer.has_tokens)
            for field in self.fields.values()
        )

    def is_always_stored(self, field: Field) -> bool:
        return field.stored and field.name not in self.partly_stored

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Schema) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return f"Schema({', '.join(f'{f.name}: {f.label}' for f in self.fields.values())})"

    def _searched_by_default(self) -> tuple[Field, ...]:
        if not self.default_fields:
            return tuple(f for f in self.fields.values() if f.kind == "Text" and f.indexed)
        named = (self.queryable.get(name) for name in dict.fromkeys(self.default_fields))
        return tuple(field for field in named if field and field.indexed and not field.is_vector)


def without_nulls(value: Any) -> Any:
    """In schema JSON a null means the same as no key, and TOML has no null."""
    if isinstance(value, Mapping):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, (list, tuple)):
        return [without_nulls(item) for item in value]
    return value


def _section(data: Mapping[str, Any], key: str, shape: Any) -> Any:
    try:
        return msgspec.convert(data.get(key), shape | None)
    except msgspec.ValidationError as error:
        raise SchemaError(f"The schema's {quoted(key)} is malformed: {error}") from None
