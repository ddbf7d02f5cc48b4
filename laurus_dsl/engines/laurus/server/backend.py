"""A `laurus serve` over gRPC."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import chain, islice
from typing import Any

from laurus_dsl.diagnostics import quoted
from laurus_dsl.engines.laurus.backend import ALL, Restored, restored
from laurus_dsl.engines.laurus.companions import restore
from laurus_dsl.engines.laurus.counting import count_hits
from laurus_dsl.engines.laurus.gate import LEXICAL, Gate, searchers_of
from laurus_dsl.engines.laurus.lowering.search import Search
from laurus_dsl.engines.laurus.lowering.tree import (
    is_flat,
)
from laurus_dsl.engines.laurus.server.channel import MAX_REQUEST_BYTES, Channel
from laurus_dsl.engines.laurus.server.ghosts import (
    GhostFilter,
    in_number_order,
    is_ghost,
    matches_blank,
)
from laurus_dsl.engines.laurus.server.proto import document_pb2, index_pb2
from laurus_dsl.engines.laurus.server.proto.search_pb2 import SearchRequest
from laurus_dsl.engines.laurus.server.request import to_request
from laurus_dsl.engines.laurus.server.schema_changes import SchemaChanges
from laurus_dsl.engines.laurus.server.wire_schema import (
    decode_schema,
)
from laurus_dsl.engines.laurus.server.wire_values import (
    WireRow,
    decode_document,
    decode_rows,
    encode_document,
)
from laurus_dsl.engines.laurus.stored_schema import StoredSchema, is_newer
from laurus_dsl.errors import DocumentError, EngineError, UnavailableError
from laurus_dsl.execute.engine import Stats, Turns, VectorStats
from laurus_dsl.execute.rows import (
    Document,
    Row,
    Scored,
    key_of,
    unseen,
)
from laurus_dsl.plan.tree import (
    EVERYTHING,
    Node,
)
from laurus_dsl.schema.changes import FieldChange
from laurus_dsl.schema.fields import Field

# Building a vector index or embedding a batch can rightly take this long.
_WRITE_SECONDS = 3600.0
# A request of 4 MiB without vectors cannot.
_BATCH_SECONDS = 120.0
_BATCHES = ("PutDocuments", "AddDocuments", "DeleteDocuments")
_LEAST_SCORE = 1e-37
_ENTRY_OVERHEAD = 5  # A tag and a length.


class ServerBackend:
    generation = None
    turns = Turns()
    takes_lists = True

    def __init__(self, endpoint: str, timeout: float) -> None:
        self._channel = Channel(endpoint, timeout)
        self.location = self._channel.url
        self._turn, self._decoding = threading.RLock(), threading.Lock()
        self._gate = Gate()
        self._ghosts: GhostFilter | None = None
        #: The channel's count of drops at our first uncommitted write, if there is one.
        self._dirty_since: int | None = None
        self._schema: tuple[index_pb2.Schema, StoredSchema] | None = None
        try:
            self._channel.check()
        except BaseException:
            self._channel.close()
            raise

    def without_writes(self) -> AbstractContextManager[object]:
        return self._turn

    def search(self, search: Search, schema: StoredSchema) -> Sequence[Row]:
        if not search.limit:  # The server would take it for ten.
            return []
        request, node = self._request(search, schema), search.query
        if node is None or not _may_find_ghosts(node, schema):
            return restored(self._rows(request, searchers_of(search)), schema)
        if is_flat(node):
            rows = self._rows(in_number_order(request))
            haunted = rows and (self._has_ghosts() if search.offset else is_ghost(rows[0]))
        else:
            rows = self._rows(request)
            haunted = (
                rows and (rows[-1].score == 0 or any(map(is_ghost, rows))) and self._has_ghosts()
            )
        return restored(self._real_hits(search, node, schema) if haunted else rows, schema)

    def scan(self, node: Node, schema: StoredSchema) -> Iterator[Row]:
        if _may_find_ghosts(node, schema) and self._has_ghosts():
            rows = self._ghost_filter().rows(node)
        else:
            rows = self._stream(self._request(Search(node, ALL), schema))
        return (Restored(row, schema.repairs) for row in rows) if schema.repairs else rows

    def count(self, node: Node, schema: StoredSchema) -> int:
        if _may_find_ghosts(node, schema) and self._has_ghosts():
            return self._ghost_filter().count(node)
        return count_hits(
            lambda limit, offset: self._rows(
                self._request(Search(node, limit, offset, ranked=False), schema)
            )
        )

    def runs_beside_vectors(self, node: Node, *, as_filter: bool) -> bool:
        return not (as_filter or matches_blank(node))

    def get_schema(self) -> StoredSchema:
        """The same object for as long as the schema is the same."""
        try:
            message = self._channel.call("GetSchema", index_pb2.GetSchemaRequest()).schema
        except EngineError:
            self.stats()  # Says so if there is no index.
            raise
        if (known := self._schema) is None or known[0] != message:
            self.stats()  # GetSchema only reads a file, which the server may have failed to open.
            with self._decoding:
                if (known := self._schema) is None or known[0] != message:
                    known = self._schema = message, decode_schema(message)
        return known[1]

    def stats(self) -> Stats:
        stats = self._channel.call("GetIndex", index_pb2.GetIndexRequest())
        vectors = sorted(stats.vector_fields.items())
        return Stats(
            stats.document_count,
            {name: VectorStats(found.vector_count, found.dimension) for name, found in vectors},
        )

    def create_index(self, schema: StoredSchema) -> None:
        self._changes().create_index(schema)

    def add_fields(self, fields: Sequence[Field]) -> None:
        self._changes().add_fields(fields)

    def delete_field(self, name: str) -> None:
        self._changes().delete_field(name)

    def update_field(self, field: Field, *, reindex: bool, dry_run: bool) -> FieldChange:
        return self._changes().update_field(field, reindex=reindex, dry_run=dry_run)

    def put_documents(self, documents: Sequence[tuple[str, Document]]) -> None:
        self._write_batches("PutDocuments", document_pb2.PutDocumentsRequest, documents)

    def add_documents(self, documents: Sequence[tuple[str, Document]]) -> None:
        self._write_batches("AddDocuments", document_pb2.AddDocumentsRequest, documents)

    def get_documents(self, document_id: str) -> list[Document]:
        request = document_pb2.GetDocumentsRequest(id=document_id)
        found = self._gate.read(
            LEXICAL, lambda: self._channel.call("GetDocuments", request).documents
        )
        repairs = self.get_schema().repairs
        return [restore(decode_document(document_id, each), repairs) for each in found]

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

    def _request(self, search: Search, schema: StoredSchema) -> SearchRequest:
        request = to_request(search, schema.vector_fields)
        if not search.vectors:
            request.lexical_params.SetInParent()  # The server then skips its vector parser.
        return request

    def _rows(self, request: SearchRequest, searchers: int = LEXICAL) -> Sequence[Row]:
        return self._gate.read(
            searchers, lambda: decode_rows(self._channel.call("Search", request))
        )

    def _stream(self, request: SearchRequest) -> Iterator[Row]:
        """The server finds all the hits before it sends the first."""
        if request.limit < ALL:
            return iter(self._rows(request))
        replies: Iterator[Any] = iter(())

        def first() -> list[Any]:
            nonlocal replies
            replies = self._channel.stream("SearchStream", request)
            return list(islice(replies, 1))

        scalars: dict[str, str] = {}
        head = self._gate.read(LEXICAL, first)
        return (WireRow(result, scalars) for result in chain(head, replies))

    def _has_ghosts(self) -> bool:
        rows = self._rows(in_number_order(to_request(Search(EVERYTHING, 1), ())))
        return any(map(is_ghost, rows))

    def _ghost_filter(self) -> GhostFilter:
        self._ghosts = self._ghosts or GhostFilter(self._stream, self.stats().document_count)
        return self._ghosts

    def _real_hits(self, search: Search, node: Node, schema: StoredSchema) -> list[Row]:
        """Ghosts have the lowest score, so only the hits that tie with them need sifting."""
        end = search.offset + search.limit
        request = self._request(Search(node, end), schema)
        if is_flat(node):
            floor, found = self._rows(request)[0].score, []
        else:
            request.lexical_params.min_score = _LEAST_SCORE
            floor, found = 0.0, list(self._rows(request))
        real = self._ghost_filter().rows(node, min(end + len(found), ALL))
        tied = unseen(real, Counter(map(key_of, found)))
        found += [Scored(row.id, floor, row.document) for row in tied]
        return found[search.offset : end]

    def _send(self, name: str, request: Any, *, repeatable: bool = True) -> Any:
        is_quick = name in _BATCHES and self._schema and not self._schema[1].vector_fields
        timeout = max(self._channel.timeout, _BATCH_SECONDS if is_quick else _WRITE_SECONDS)
        with self._gate.writing():
            return self._channel.call(name, request, repeatable=repeatable, timeout=timeout)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._turn:
            yield
            if self._dirty_since is None:
                self._channel.watch()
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

    def _changes(self) -> SchemaChanges:
        return SchemaChanges(self, self._channel, self._send)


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


def _may_find_ghosts(node: Node, schema: StoredSchema) -> bool:
    return matches_blank(node) and not is_newer(schema)
