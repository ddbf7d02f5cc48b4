"""What the rest of the library needs from an engine."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol
from zlib import crc32

import msgspec
from msgspec import Struct

from laurus_dsl.lowering.search import Search
from laurus_dsl.lowering.tree import Node
from laurus_dsl.schema.changes import FieldChange
from laurus_dsl.schema.companions import Repairs, restore
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import Schema

#: Field values as the engine's Python binding has them: a Geo is `(lat, lon)`, a Geo3d
#: `(x, y, z)`, a DateTime RFC 3339 text in UTC, and a vector a list of floats.
Document = dict[str, Any]


class Row(Protocol):
    """One hit as the engine returned it."""

    @property
    def id(self) -> str: ...
    @property
    def score(self) -> float: ...
    @property
    def document(self) -> Document: ...


#: Tells hits apart: the engine reveals no number for a document, and chunks share their id.
type Key = tuple[str, int]

#: A limit that no search reaches.
ALL = 2**31

_encode = msgspec.msgpack.Encoder(order="sorted").encode


def key_of(row: Row) -> Key:
    return row.id, crc32(_encode(row.document))


class Scored(Struct):
    """A row whose score the client has worked out."""

    id: str
    score: float
    document: Document


class Restored:
    """A hit with the values of its companion fields put back, when they are first asked for."""

    __slots__ = ("_document", "_repairs", "_row", "id", "score")

    def __init__(self, row: Row, repairs: Repairs) -> None:
        self.id, self.score = row.id, row.score
        self._row, self._repairs = row, repairs
        self._document: Document | None = None

    @property
    def document(self) -> Document:
        if self._document is None:
            self._document = restore(self._row.document, self._repairs)
        return self._document


def restored(rows: Sequence[Row], schema: Schema) -> Sequence[Row]:
    repairs = schema.repairs
    return [Restored(row, repairs) for row in rows] if repairs else rows


class VectorStats(Struct, frozen=True):
    vector_count: int
    dimension: int


class Stats(Struct, frozen=True):
    document_count: int
    vector_fields: Mapping[str, VectorStats]


class Backend(Protocol):
    """The laurus.v1 operations. Safe to share between threads; raises only `LaurusError`."""

    @property
    def location(self) -> str:
        """The directory or the endpoint, for messages."""

    @property
    def generation(self) -> int | None:
        """A number that changes with every write, where all writes can be seen."""

    @property
    def may_hold_deleted(self) -> bool:
        """Whether the tokens of deleted documents may still be in the index."""

    @property
    def takes_lists(self) -> bool:
        """Whether a multi-valued field can be given more than one value."""

    def search(self, search: Search, schema: Schema) -> Sequence[Row]: ...

    def scan(self, node: Node, schema: Schema) -> Iterator[Row]:
        """Every hit of a flat query, as of the first one's moment. All whole reads use this."""

    def count(self, node: Node, schema: Schema) -> int: ...

    def without_writes(self) -> AbstractContextManager[object]:
        """Hold up this connection's writes."""

    def runs_beside_vectors(self, node: Node, *, as_filter: bool) -> bool:
        """Whether one search can hold `node` and a raw vector, to fuse with it or to filter it."""

    def get_schema(self) -> Schema: ...
    def create_index(self, schema: Schema) -> None: ...
    def stats(self) -> Stats: ...
    def add_fields(self, fields: Sequence[Field]) -> None: ...
    def delete_field(self, name: str) -> None: ...
    def update_field(self, field: Field, *, reindex: bool, dry_run: bool) -> FieldChange: ...
    def put_documents(self, documents: Sequence[tuple[str, Document]]) -> None: ...
    def add_documents(self, documents: Sequence[tuple[str, Document]]) -> None: ...
    def get_documents(self, document_id: str) -> list[Document]: ...
    def delete_documents(self, document_id: str) -> None: ...
    def commit(self) -> None: ...
    def close(self) -> None: ...
