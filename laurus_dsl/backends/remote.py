"""A `laurus serve` over gRPC."""

import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from laurus_dsl.backends.base import Document, Row, Stats, VectorStats
from laurus_dsl.backends.channel import MAX_REQUEST_BYTES, Channel
from laurus_dsl.backends.gate import LEXICAL, Gate, searchers_of
from laurus_dsl.backends.proto import document_pb2, index_pb2
from laurus_dsl.backends.wire_schema import (
    decode_schema,
    encode_field,
    encode_schema,
    require_plain_stop_words,
)
from laurus_dsl.backends.wire_values import decode_document, decode_rows, encode_document
from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import DocumentError, EngineError, SchemaError, UnavailableError
from laurus_dsl.lowering.request import to_request
from laurus_dsl.lowering.search import Search
from laurus_dsl.lowering.tree import EVERYTHING, Node
from laurus_dsl.schema.changes import FieldChange
from laurus_dsl.schema.fields import Field, read_field
from laurus_dsl.schema.model import Schema

# Building a vector index or embedding a batch can rightly take this long.
_WRITE_SECONDS = 3600.0
_SAMPLE_SIZE = 200
_ENTRY_OVERHEAD = 5  # A tag and a length.
_WANTS_CONFIG = re.compile(r"(Analyzer|Embedder) '.*sets `type` or `params`")
_CHANGES: dict[int, FieldChange] = {1: "metadata_only", 2: "reindex"}


class GrpcBackend:
    sorts = True
    takes_lists = True

    def __init__(self, endpoint: str, timeout: float) -> None:
        self._channel = Channel(endpoint, timeout)
        self.location = self._channel.url
        self._turn = threading.RLock()
        self._gate = Gate()
        #: The channel's count of drops at our first uncommitted write, if there is one.
        self._dirty_since: int | None = None
        try:
            self._channel.check()
        except BaseException:
            self._channel.close()
            raise

    def search(self, search: Search, schema: Schema) -> Sequence[Row]:
        if not search.limit:  # The server would take it for ten.
            return []
        request = to_request(search, schema.vector_fields)
        if not search.vectors:
            request.lexical_params.SetInParent()  # The server then skips its vector parser.
        return self._gate.read(
            searchers_of(search), lambda: decode_rows(self._channel.call("Search", request))
        )

    def runs_beside_vectors(self, node: Node, *, as_filter: bool) -> bool:
        return not as_filter

    def get_schema(self) -> Schema:
        # GetSchema only reads a file, which says nothing of whether an index is open.
        self.stats()
        return decode_schema(self._channel.call("GetSchema", index_pb2.GetSchemaRequest()).schema)

    def stats(self) -> Stats:
        stats = self._channel.call("GetIndex", index_pb2.GetIndexRequest())
        vectors = sorted(stats.vector_fields.items())
        return Stats(
            stats.document_count,
            {name: VectorStats(found.vector_count, found.dimension) for name, found in vectors},
        )

    def create_index(self, schema: Schema) -> None:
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
            schema.fields.values(), self.get_schema(), "The index was created without it."
        )

    def add_fields(self, fields: Sequence[Field]) -> None:
        for field in fields:
            if field.is_vector:
                # If the name was a lexical field's, the vectors would corrupt the lexical index.
                # The server notices only when the new field is lexical too.
                self._add_field(read_field(field.name, {"Text": {}}, {}))
                self.delete_field(field.name)
            self._add_field(field)
        if revived := self._with_values(fields):
            for field in fields:
                self.delete_field(field.name)
            raise _name_was_used(revived[0])

    def delete_field(self, name: str) -> None:
        self._send("DeleteField", index_pb2.DeleteFieldRequest(name=name), repeatable=False)

    def update_field(self, field: Field, *, reindex: bool, dry_run: bool) -> FieldChange:
        if not dry_run:
            _require_safe_retyping(self.get_schema(), field)
        request = index_pb2.UpdateFieldRequest(
            name=field.name, field_option=encode_field(field), reindex=reindex, dry_run=dry_run
        )
        response = self._send("UpdateField", request, repeatable=dry_run)
        if not dry_run:
            _require_kept([field], decode_schema(response.schema), "The rest was changed.")
        return _CHANGES.get(response.classification, "destructive")

    def put_documents(self, documents: Sequence[tuple[str, Document]]) -> None:
        self._write_batches("PutDocuments", document_pb2.PutDocumentsRequest, documents)

    def add_documents(self, documents: Sequence[tuple[str, Document]]) -> None:
        self._write_batches("AddDocuments", document_pb2.AddDocumentsRequest, documents)

    def get_documents(self, document_id: str) -> list[Document]:
        request = document_pb2.GetDocumentsRequest(id=document_id)
        found = self._gate.read(
            LEXICAL, lambda: self._channel.call("GetDocuments", request).documents
        )
        return [decode_document(document_id, document) for document in found]

    def delete_documents(self, document_id: str) -> None:
        with self._writing():
            self._send("DeleteDocuments", document_pb2.DeleteDocumentsRequest(id=document_id))

    def commit(self) -> None:
        with self._turn:
            self._send("Commit", document_pb2.CommitRequest())
            since, self._dirty_since = self._dirty_since, None
            if since not in (None, self._channel.drops):
                raise EngineError(
                    f"The connection to {self.location} dropped before this commit. A server that "
                    "is killed can lose uncommitted writes, so write those documents again."
                )

    def close(self) -> None:
        self._channel.close()

    def remembered_models(self) -> dict[str, str]:
        return {}

    def remember_model(self, field: str, model: str) -> None:
        """A server has nowhere to keep it."""

    def _send(self, name: str, request: Any, *, repeatable: bool = True) -> Any:
        timeout = max(self._channel.timeout, _WRITE_SECONDS)
        with self._gate.writing():
            return self._channel.call(name, request, repeatable=repeatable, timeout=timeout)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._turn:
            yield
            if self._dirty_since is None:
                self._dirty_since = self._channel.drops

    def _write_batches(
        self, name: str, request_type: Any, documents: Sequence[tuple[str, Document]]
    ) -> None:
        # All are encoded first, so that one oversized document stops the whole call.
        is_put = name == "PutDocuments"
        written = 0
        for request in list(_batches(request_type, documents)):
            try:
                with self._writing():
                    self._send(name, request, repeatable=is_put)
            except (EngineError, UnavailableError) as error:
                message = str(error)
                if written:
                    message += f" The first {written:,} documents had been sent, not committed."
                if is_put and type(error) is UnavailableError:
                    message += (
                        " Put these documents again when it is back: "
                        "a server that dies while replacing one can lose it."
                    )
                raise type(error)(message) from None
            written += len(request.documents)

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
            self.delete_field(field.name)
            raise

    def _with_values(self, fields: Sequence[Field]) -> list[str]:
        """Which of these new fields show the values of a deleted field of the same name.

        0.13.2 keeps them, and old vectors of another size would make every commit fail.
        """
        stats = self.stats()
        names = {name for name, found in stats.vector_fields.items() if found.vector_count}
        if stats.document_count:
            sample = Search(EVERYTHING, _SAMPLE_SIZE, ranked=False)
            with suppress(EngineError):
                names.update(*(row.document for row in self.search(sample, Schema({"fields": {}}))))
        return [field.name for field in fields if field.name in names - {"_id"}]

    def _creation_failure(self, error: EngineError) -> EngineError:
        try:
            self._channel.call("GetSchema", index_pb2.GetSchemaRequest())
        except EngineError:
            return error
        return EngineError(
            f"{error} Its directory has a schema.toml that it cannot open, and it will create "
            "no index until that file is repaired or removed."
        )


def _batches(request_type: Any, documents: Iterable[tuple[str, Document]]) -> Iterator[Any]:
    request, room = request_type(), MAX_REQUEST_BYTES
    for document_id, document in documents:
        entry = request.documents.add(id=document_id)
        encode_document(document, entry.document)
        size = entry.ByteSize() + _ENTRY_OVERHEAD
        if size > MAX_REQUEST_BYTES:
            raise DocumentError(
                f"Document {quoted(document_id)} takes {size / 2**20:.1f} MiB, and a laurus "
                "server accepts at most 4 MiB. Split it into chunks with add_document."
            )
        if size > room:
            following = request_type(documents=[entry])
            del request.documents[-1]
            yield request
            request, room = following, MAX_REQUEST_BYTES
        room -= size
    yield request


def _require_safe_retyping(schema: Schema, field: Field) -> None:
    old = schema.fields[field.name]
    if old.kind != field.kind and (old.is_vector or field.is_vector) and not schema.newer_engine:
        raise SchemaError(
            f"Changing {quoted(field.name)} from {old.kind} to {field.kind} would corrupt the "
            "index on this server. Add a field with another name."
        )


def _name_was_used(name: str) -> SchemaError:
    return SchemaError(
        f"The server still holds a deleted field named {quoted(name)}. Choose another name."
    )


def _require_kept(sent: Iterable[Field], kept: Schema, outcome: str) -> None:
    """An older server drops, without a word, the options that it does not know."""
    for field in sent:
        options = kept.queryable[field.name].options
        for key in field.options.keys() & {"multi_valued", "quantizer"}:
            if field.options[key] and field.options[key] != options.get(key):
                raise SchemaError(
                    f"Field {quoted(field.name)}: this server does not support its `{key}`"
                    f" setting. {outcome}"
                )
