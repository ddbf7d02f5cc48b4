"""A schema as laurus holds it, and as users see it.

users see                               laurus holds
user-agent                              u__user_2d_agent, which a query string can name
"analyzer": "universal" or "keywords"   our definition of it, under a name of ours
"analyzer": "list:en", and the like     the same, beside `#analyzer:list:en` and `.__stems`
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import replace
from typing import Any, Self

import msgspec

from laurus_dsl.engines.laurus.companions import (
    ANALYZER,
    BYTES,
    EXACT,
    STEMS,
    UNSTORED,
    Repairs,
    companion,
    embeddings_in,
    owner_of,
)
from laurus_dsl.schema import universal
from laurus_dsl.schema.fields import Field, read_field
from laurus_dsl.schema.model import Schema, without_nulls
from laurus_dsl.schema.names import PLAIN_NAME
from laurus_dsl.schema.types import FieldType

#: Options that engines after 0.13.2 always write, and that change nothing in what is found.
NEWER_OPTIONS = frozenset({"doc_values", "position_increment_gap"})
_DECLARED_ID = read_field("_id", {"Text": {"analyzer": "keyword", "term_vectors": False}}, {})
_OURS = "laurus-dsl:"
#: A server can be given analyzers only when its index is created, so every new index gets these.
DEFINITIONS = {
    _OURS + "universal": universal.DEFINITION,
    _OURS + "keywords": {"tokenizer": {"type": "regex", "pattern": r"[^\x1f]+"}},
}
_ENCODED = "u__"


def stored_name(name: str) -> str:
    if PLAIN_NAME.fullmatch(name) and not name.startswith(("_", _ENCODED)):
        return name
    return _ENCODED + re.sub(r"[^A-Za-z0-9]", lambda found: f"_{ord(found[0]):x}_", name)


def _real_name(key: str) -> str:
    with suppress(ValueError, OverflowError):
        name = re.sub(r"_([0-9a-f]+)_", lambda found: chr(int(found[1], 16)), key[len(_ENCODED) :])
        if key.startswith(_ENCODED) and stored_name(name) == key:
            return name
    return key


class StoredSchema(Schema):
    """Made from what laurus holds. Every attribute of a `Schema` is what users see."""

    def __init__(self, data: Mapping[str, Any]) -> None:
        self._held = held = Schema(data)
        self._stored = data
        #: Every field that the engine knows of, by its name there.
        self.declared = {
            **held.fields,
            **({"_id": _DECLARED_ID} if "_id" in data["fields"] else {}),
        }
        self.companions = {
            key: field
            for key, field in held.fields.items()
            if owner_of(key) in held.fields and (not field.indexed or key.endswith(STEMS))
        }
        keys = {_real_name(key): key for key in held.fields if key not in self.companions}
        analyzers = {name: each for name, each in held.analyzers.items() if name not in DEFINITIONS}
        super().__init__(
            {
                **data,
                "analyzers": analyzers,
                "fields": {name: self._shown(held.fields[key]) for name, key in keys.items()},
                "default_fields": list(map(_real_name, held.default_fields)),
            },
            keys,
        )
        self.is_classic = not DEFINITIONS.keys() <= held.analyzers.keys()
        recorded = embeddings_in(self.companions)
        self.embeddings = {name: recorded[key] for name, key in keys.items() if key in recorded}
        self.partly_stored = {name for name, key in keys.items() if key + UNSTORED in held.fields}
        pending, fields = data.get("pending_reindex") or (), self.fields.values()
        self.repairs = Repairs(
            [key for key in self.companions if key.endswith((BYTES, EXACT))],
            {each.key: each.dimension for each in fields if each.key in pending and each.is_vector},
            [each.key for each in fields if each.analyzer.is_list],
            {key: name for name, key in keys.items() if key != name},
        )

    def _shown(self, field: Field) -> dict[str, Any]:
        spec = field.options.get("analyzer")
        if not (isinstance(spec, str) and spec in DEFINITIONS):
            return field.to_dict()
        marks = (key.partition(ANALYZER) for key in self.companions)
        short = next(
            (name for key, _, name in marks if key == field.name), spec.removeprefix(_OURS)
        )
        return {field.type_name: {**field.options, "analyzer": short}}

    @classmethod
    def of(cls, schema: Schema) -> Self:
        """How laurus is to hold a new index's schema."""
        data = schema.to_dict()
        # The first release showed its companions, so a schema saved from it may have some.
        given = [f for f in schema.fields.values() if owner_of(f.name) not in schema.fields]
        keys = {field.name: _new_key(field) for field in given}
        defaults = [keys.get(name, name) for name in schema.default_fields]
        analyzers = {**schema.analyzers, **DEFINITIONS}
        empty = {**data, "fields": {}, "default_fields": defaults, "analyzers": analyzers}
        return cls(empty).with_fields(given)

    def declarations(self, field: Field) -> list[Field]:
        """The fields that laurus needs for one of the user's, its own first."""
        if field.name == "_id" or owner_of(field.name):
            return [field]
        key = self.fields[field.name].key if field.name in self.fields else _new_key(field)
        analyzer, short = field.analyzer, field.options.get("analyzer")
        if not (analyzer.is_list or analyzer.tokenizer == "universal"):
            return [replace(field, name=key)]
        held = "keywords" if field.is_keyword else "universal"
        fields = [replace(field, name=key, options={**field.options, "analyzer": _OURS + held})]
        if short != held:
            fields.append(companion(f"{key}{ANALYZER}{short}"))
        if analyzer.language and field.indexed:
            stems = {"Text": {"analyzer": "simple", "stored": False, "term_vectors": False}}
            fields.append(read_field(key + STEMS, stems, {}))
        return fields

    def with_fields(self, fields: Iterable[Field]) -> Self:
        held, analyzers = {**self._stored["fields"]}, {**self._held.analyzers}
        for field in fields:
            main, *others = self.declarations(field)
            for old in self.companions_of(field.name):
                if ANALYZER in old or old.endswith(STEMS):
                    del held[old]
            held |= {each.name: each.to_dict() for each in (main, *others)}
            if str(main.options.get("analyzer")) in DEFINITIONS:
                analyzers |= DEFINITIONS
        return type(self)({**self._stored, "fields": held, "analyzers": analyzers})

    def without(self, *keys: str) -> Self:
        data = {**self._stored}
        data["fields"] = {key: kept for key, kept in data["fields"].items() if key not in keys}
        for section in ("default_fields", "pending_reindex"):
            data[section] = [key for key in data.get(section) or () if key not in keys]
        return type(self)(data)

    def companions_of(self, name: str) -> list[str]:
        key = self.fields[name].key if name in self.fields else None
        return [other for other in self.companions if owner_of(other) == key]

    def keys_of(self, name: str) -> list[str]:
        """All that goes when a field, or a companion, is deleted."""
        return [*self.companions_of(name), self.fields[name].key if name in self.fields else name]

    def as_held(self) -> Schema:
        return self._held

    def stored_toml(self) -> bytes:
        data = self._held.to_dict()
        data["fields"] = {key: field.to_dict() for key, field in self.declared.items()}
        return msgspec.toml.encode(without_nulls(data))

    def needed_beside_vectors(self) -> list[Field]:
        """The fields to add before a vector is written (`vectors-only`).

        With no lexical field, 0.13.2 puts vectors in its lexical segments and cannot read those
        back. Declaring `_id`, which every document has anyway, prevents that.
        """
        only_vectors = 0 < len(self.vector_fields) == len(self.fields)
        return [_DECLARED_ID] if only_vectors and "_id" not in self.declared else []


def _new_key(field: Field) -> str:
    """A vector field is named in a request, and needs no spelling."""
    return field.name if field.is_vector else stored_name(field.name)


def is_newer(schema: Schema) -> bool:
    """Whether the schema has an option that only engines after 0.13.2 write."""
    return any(
        field.kind == FieldType.MULTI_VECTOR or not NEWER_OPTIONS.isdisjoint(field.options)
        for field in schema.fields.values()
    )
