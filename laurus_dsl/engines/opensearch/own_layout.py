"""An index that we created: its record in the mapping, and its documents."""

import re
import secrets
from collections.abc import Collection, Iterable, Sequence
from copy import replace
from typing import Any, Self

import msgspec
from msgspec import Struct

from laurus_dsl.engines.opensearch import columns
from laurus_dsl.engines.opensearch.columns import OURS
from laurus_dsl.engines.opensearch.layout import Column, Layout
from laurus_dsl.engines.opensearch.transport import Json
from laurus_dsl.errors import EngineError
from laurus_dsl.execute.rows import Document
from laurus_dsl.nesting import parse_json
from laurus_dsl.schema.documents import unfit_value
from laurus_dsl.schema.fields import Embedding, Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.values import Unfit

META_KEY = "laurus_dsl"
ID_PATH, CHUNK_PATH = f"{OURS}.id", f"{OURS}.chunk"
_IDENTITY_PATH = f"{OURS}.identity"
REVISION_PATH = f"{OURS}.revision"
_FORMAT = 1
_RESERVED_NAMES = (OURS, "id", "chunk", "identity", "revision")


class Record(Struct, frozen=True):
    """What the mapping's `_meta` holds."""

    #: As JSON text, because the cluster would reorder an object's keys.
    schema: str
    has_knn: bool = False
    #: Each field's column. A mapping never forgets a column, so a name is used only once.
    names: dict[str, str] = {}
    retired: list[str] = []
    embeddings: dict[str, Embedding] = {}
    partly_stored: list[str] = []
    revision: int = 0
    #: Tells this index from a deleted one of the same name.
    identity: str = ""
    #: Tells this revision from another client's attempt at the same one.
    token: str = ""
    format: int = _FORMAT

    def revised(self, schema: Schema, *, rebuilt: Collection[str] = ()) -> Record:
        """The next revision, with new columns for the fields that are new or `rebuilt`."""
        names = {f: name for f, name in self.names.items() if f in schema.fields}
        names = {f: name for f, name in names.items() if f not in rebuilt}
        retired = [*self.retired, *sorted({*self.names.values()} - {*names.values()})]
        embeddings = {f: each for f, each in self.embeddings.items() if f in names}
        partly_stored = [f for f in self.partly_stored if f in names]
        taken = {*_RESERVED_NAMES, *names.values(), *retired}
        for field in schema.fields:
            if field not in names:
                names[field] = _column_name(field, taken)
                taken.add(names[field])
        return replace(
            self,
            schema=schema.to_json(),
            names=names,
            retired=retired,
            embeddings=embeddings,
            partly_stored=partly_stored,
            revision=self.revision + 1,
            identity=self.identity or secrets.token_hex(8),
            token=secrets.token_hex(8),
        )


def _column_name(field: str, taken: Collection[str]) -> str:
    """To the cluster, dots make objects, stars make patterns and `_` starts its own names."""
    stem = name = "_".join(re.findall("[A-Za-z][A-Za-z0-9]*", field))[:60] or "field"
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name


def read_record(meta: object) -> Record:
    try:
        record = msgspec.convert(meta, Record)
    except msgspec.ValidationError:
        record = None
    if record is None or record.format != _FORMAT:
        raise EngineError("This index was made by another version of laurus-dsl. Upgrade it.")
    return record


class OwnLayout(Layout):
    id_order: Sequence[Any] = (ID_PATH, CHUNK_PATH)

    def __init__(self, record: Record) -> None:
        super().__init__(parse_json(record.schema), record.names)
        self.record, self.embeddings = record, record.embeddings
        self.partly_stored = record.partly_stored
        self.columns = {"_id": Column(ID_PATH, "keyword", True)}
        self._encoders: dict[str, tuple[str, columns.Encoder | None]] = {}
        self._decoders = []
        for field in self.fields.values():
            name = record.names[field.name]
            column = self.columns[field.name] = columns.column_of(field, name, record.has_knn)
            self._encoders[field.name] = name, columns.encoder_of(field, name, column)
            if field.stored:
                self._decoders.append((field.name, name, columns.decoder_of(field)))
        # It finds nothing in another index of this name, and fails once there is a next revision.
        # Finding nothing would not do for that, because shards learn of a revision one by one.
        next_revision = {
            _marker(record.revision + 1): [0, 0],
            "distance": 1,
            "ignore_unmapped": True,
        }
        self.guard = {
            "filter": {"term": {_IDENTITY_PATH: record.identity}},
            "must_not": {"geo_distance": next_revision},
        }

    def with_fields(self, fields: Iterable[Field]) -> Self:
        return type(self)(self.record.revised(Schema(self.to_dict()).with_fields(fields)))

    def without_field(self, name: str) -> Schema:
        data = self.to_dict()
        del data["fields"][name]
        return Schema(data | {"default_fields": [f for f in self.default_fields if f != name]})

    def properties(self) -> dict[str, Json]:
        paths: dict[str, Json] = {ID_PATH: {"type": "keyword"}, CHUNK_PATH: {"type": "integer"}}
        for name, field in self.fields.items():
            paths |= columns.mapping_of(field, self.record.names[name], self.columns[name])
        return paths

    def mapping(self) -> Json:
        """A constant can be set only once, so of two clients that revise a schema one fails."""
        record = self.record
        constants = {_IDENTITY_PATH: record.identity, _marker(record.revision): record.token}
        markers = {path: {"type": "constant_keyword", "value": v} for path, v in constants.items()}
        return {
            "dynamic": "strict",
            "_meta": {META_KEY: self.record},
            "properties": self.properties() | markers,
        }

    def source_of(self, document_id: str, document: Document) -> Json:
        """As the first chunk of its id."""
        derived: Json = {"id": document_id, "chunk": 0}
        source: Json = {OURS: derived}
        encoders = self._encoders
        for field, value in document.items():
            name, encode = encoders[field]
            if encode is None:
                source[name] = value
                continue
            try:
                encode(value, source, derived)
            except Unfit as reason:
                raise unfit_value(document_id, field, value, str(reason)) from None
        return source

    def fetching(self, names: Sequence[str] | None) -> Json:
        if names is None:  # Trimming a source costs the cluster more than sending it.
            return {}
        return {"_source": [ID_PATH, *(self.record.names[name] for name in names if name != "_id")]}

    def document_of(self, hit: Json) -> Document:
        source = hit["_source"]
        document = {"_id": source[OURS]["id"]}
        for field, name, decode in self._decoders:
            if name in source:
                document[field] = decode(source[name]) if decode else source[name]
        return document


def _marker(revision: int) -> str:
    return f"{REVISION_PATH}.{revision}"
