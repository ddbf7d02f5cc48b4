"""Creating a server's index and changing its fields, and refusing what it would do wrongly."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any

from laurus_dsl.diagnostics import quoted
from laurus_dsl.engines.laurus.backend import Backend
from laurus_dsl.engines.laurus.companions import EMBED, owner_of
from laurus_dsl.engines.laurus.lowering.search import Search
from laurus_dsl.engines.laurus.lowering.tree import (
    Spelled,
)
from laurus_dsl.engines.laurus.server.channel import Channel
from laurus_dsl.engines.laurus.server.proto import index_pb2
from laurus_dsl.engines.laurus.server.wire_schema import (
    decode_schema,
    encode_field,
    encode_schema,
    require_plain_stop_words,
)
from laurus_dsl.engines.laurus.stored_schema import StoredSchema, is_newer
from laurus_dsl.errors import EngineError, SchemaError
from laurus_dsl.plan.tree import (
    EVERYTHING,
    Bool,
    unscored,
)
from laurus_dsl.schema.changes import FieldChange, classify_change
from laurus_dsl.schema.fields import Field, read_field
from laurus_dsl.schema.types import FieldType

_WANTS_CONFIG = re.compile(r"(Analyzer|Embedder) '.*sets `type` or `params`")
_CHANGES: dict[int, FieldChange] = {1: "metadata_only", 2: "reindex"}


class SchemaChanges:
    def __init__(self, backend: Backend, channel: Channel, send: Callable[..., Any]) -> None:
        """`send` makes a call that writes, while none of the backend's reads is under way."""
        self._backend, self._channel, self._send = backend, channel, send

    def create_index(self, schema: StoredSchema) -> None:
        require_plain_stop_words(schema)
        as_config: set[str] = set()
        while True:
            request = index_pb2.CreateIndexRequest(schema=encode_schema(schema, as_config))
            try:
                self._send("CreateIndex", request, repeatable=False)
                break
            except EngineError as error:
                # No encoding suits every server, and this refusal has written nothing.
                wanted = _WANTS_CONFIG.search(str(error))
                if wanted is None or wanted[1] in as_config:
                    raise self._creation_failure(error) from None
                as_config.add(wanted[1])
        _require_kept(
            schema.declared.values(),
            self._backend.get_schema(),
            "The index was created without it.",
        )

    def add_fields(self, fields: Sequence[Field]) -> None:
        schema = self._backend.get_schema()
        declared = [self._declarations(schema, field) for field in fields]
        pairs = zip(fields, declared, strict=True)
        self._require_unused({f.name: held[0].name for f, held in pairs if _is_users(f.name)})
        for each in chain.from_iterable(declared):
            self._add_field(each)

    def delete_field(self, name: str) -> None:
        for key in self._backend.get_schema().keys_of(name):
            self._delete(key)

    def update_field(self, field: Field, *, reindex: bool, dry_run: bool) -> FieldChange:
        schema = self._backend.get_schema()
        if not dry_run:
            self._require_safe_change(field)
        held, *companions = self._declarations(schema, field)
        request = index_pb2.UpdateFieldRequest(
            name=held.name, field_option=encode_field(held), reindex=reindex, dry_run=dry_run
        )
        response = self._send("UpdateField", request, repeatable=dry_run)
        change = _CHANGES.get(response.classification, "destructive")
        if not dry_run:
            _require_kept([held], decode_schema(response.schema), "The rest was changed.")
            wanted = schema.with_fields([field]).companions
            for key in schema.companions_of(field.name):
                if key not in wanted or (change == "destructive" and EMBED in key):
                    self._delete(key)
            for each in companions:
                if each.name not in schema.companions:
                    self._add_field(each)
        old = schema.fields[field.name]
        return "reindex" if change == "metadata_only" and old.analyzer != field.analyzer else change

    def _declarations(self, schema: StoredSchema, field: Field) -> list[Field]:
        declared = schema.declarations(field)
        if schema.is_classic and declared[0].options != field.options:
            raise SchemaError(
                f"Field {quoted(field.name)}: this index dates from before that analyzer, and a "
                "server cannot be given one. Stop it, and make the change in its directory."
            )
        return declared

    def _delete(self, key: str) -> None:
        self._send("DeleteField", index_pb2.DeleteFieldRequest(name=key), repeatable=False)

    def _add_field(self, field: Field) -> None:
        request = index_pb2.AddFieldRequest(name=field.name, field_option=encode_field(field))
        try:
            schema = decode_schema(self._send("AddField", request, repeatable=False).schema)
        except EngineError as error:
            if "already exists in the lexical index" in str(error):
                raise _name_was_used(field.name) from None
            raise
        try:
            _require_kept([field], schema, "It was not added.")
        except SchemaError:
            self._delete(field.name)
            raise

    def _require_unused(self, keys: Mapping[str, str]) -> None:
        """Refuse the name of a deleted field whose values the server still holds.

        They would return, and old vectors of another size would make every commit fail. Declaring
        the name as text brings them to light.
        """
        if not keys:
            return
        declared = []
        try:
            for key in keys.values():
                self._add_field(read_field(key, {"Text": {}}, {}))
                declared.append(key)
            if used := self._with_values(list(keys)):
                raise _name_was_used(min(used))
        finally:
            for key in declared:
                self._delete(key)

    def _with_values(self, names: Sequence[str]) -> set[str]:
        schema = self._backend.get_schema()
        found = set()
        for name in names:
            if not (field := schema.fields[name]).stored or field.kind == FieldType.TEXT:
                any_token = Bool(should=[Spelled(field.key, "*"), Spelled(field.key, "x~255")])
                if field.addressable and self._backend.search(
                    Search(unscored(any_token), 1), schema
                ):
                    found.add(name)
        for row in () if found else self._backend.scan(EVERYTHING, schema):
            if found := row.document.keys() & names:
                break
        return found

    def _require_safe_change(self, field: Field) -> None:
        """The server reindexes the values as they are stored, and keeps discarded vectors."""
        schema = self._backend.get_schema()
        old, name = schema.fields[field.name], quoted(field.name)
        if is_newer(schema):
            return
        if old.kind != field.kind and (old.is_vector or field.is_vector):
            raise SchemaError(
                f"Changing {name} from {old.kind} to {field.kind} would corrupt the "
                "index on this server. Add a field with another name."
            )
        discards = old.is_vector and classify_change(old, field) == "destructive"
        if discards and old.dimension == field.dimension and self._with_values([field.name]):
            raise SchemaError(
                f"A server would go on returning the discarded vectors of {name}. Stop it and "
                "make the change in its directory, or add a field with another name."
            )
        retyped = old.kind != field.kind and (old.kind, field.kind) != (
            FieldType.INTEGER,
            FieldType.FLOAT,
        )
        form = attrgetter("is_list", "language")
        if form(old.analyzer) != form(field.analyzer) and self._with_values([field.name]):
            raise SchemaError(
                f"A server cannot change whether {name} is a list, or its language. Stop it and "
                "make the change in its directory, or add a field with another name."
            )
        if retyped and self._with_values([field.name]):
            raise SchemaError(
                f"A server cannot turn the {old.kind} values of {name} into {field.kind}. Stop it "
                "and make the change in its directory, or add a field with another name."
            )

    def _creation_failure(self, error: EngineError) -> EngineError:
        try:
            self._channel.call("GetSchema", index_pb2.GetSchemaRequest())
        except EngineError:
            return error
        return EngineError(
            f"{error} Its directory has a schema.toml that it cannot open, and it will create "
            "no index until that file is repaired or removed."
        )


def _is_users(name: str) -> bool:
    return name != "_id" and not owner_of(name)


def _name_was_used(name: str) -> SchemaError:
    return SchemaError(
        f"The server still holds a deleted field named {quoted(name)}. Choose another name."
    )


def _require_kept(sent: Iterable[Field], kept: StoredSchema, outcome: str) -> None:
    """An older server drops, without a word, the options that it does not know."""
    for field in sent:
        options = kept.declared[field.name].options
        for key in field.options.keys() & {"multi_valued", "quantizer"}:
            if field.options[key] and field.options[key] != options.get(key):
                raise SchemaError(
                    f"Field {quoted(field.name)}: this server does not support its `{key}`"
                    f" setting. {outcome}"
                )
