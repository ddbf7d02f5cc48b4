"""A schema as laurus holds it: with the fields that we add and hide."""

from typing import Any

import msgspec

from laurus_dsl.engines.laurus.companions import (
    BYTES,
    EXACT,
    UNSTORED,
    Repairs,
    embeddings_in,
    owner_of,
)
from laurus_dsl.schema.fields import Field, read_field
from laurus_dsl.schema.model import Schema, without_nulls
from laurus_dsl.schema.types import FieldType

#: Options that engines after 0.13.2 always write, and that change nothing in what is found.
NEWER_OPTIONS = frozenset({"doc_values", "position_increment_gap"})
_DECLARED_ID = read_field("_id", {"Text": {"analyzer": "keyword", "term_vectors": False}}, {})


class StoredSchema(Schema):
    def _without_hidden(self, fields: dict[str, Field]) -> dict[str, Field]:
        #: Every field that the engine knows of.
        self.declared = dict(fields)
        self.companions = {
            name: fields.pop(name)
            for name, field in self.declared.items()
            if owner_of(name) in fields and not field.indexed
        }
        self.embeddings = embeddings_in(self.companions)
        self.partly_stored = {name for name in fields if name + UNSTORED in self.companions}
        pending = self._data.get("pending_reindex") or ()
        self.repairs = Repairs(
            [name for name in self.companions if name.endswith((BYTES, EXACT))],
            {name: f.dimension for name, f in fields.items() if name in pending and f.is_vector},
        )
        return super()._without_hidden(fields)

    def stored_toml(self) -> bytes:
        data: dict[str, Any] = self.to_dict()
        data["fields"] = {name: field.to_dict() for name, field in self.declared.items()}
        return msgspec.toml.encode(without_nulls(data))

    def companions_of(self, name: str) -> list[str]:
        return [other for other in self.companions if owner_of(other) == name]

    def needed_beside_vectors(self) -> list[Field]:
        """The fields to add before a vector is written (`vectors-only`).

        With no lexical field, 0.13.2 puts vectors in its lexical segments and cannot read those
        back. Declaring `_id`, which every document has anyway, prevents that.
        """
        only_vectors = 0 < len(self.vector_fields) == len(self.fields)
        return [_DECLARED_ID] if only_vectors and "_id" not in self.declared else []


def is_newer(schema: Schema) -> bool:
    """Whether the schema has an option that only engines after 0.13.2 write."""
    return any(
        field.kind == FieldType.MULTI_VECTOR or not NEWER_OPTIONS.isdisjoint(field.options)
        for field in schema.fields.values()
    )
