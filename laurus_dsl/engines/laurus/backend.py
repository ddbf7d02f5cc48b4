"""The laurus.v1 operations, which a directory and a server both offer."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from laurus_dsl.engines.laurus.companions import Repairs, restore
from laurus_dsl.engines.laurus.lowering.search import Search
from laurus_dsl.engines.laurus.stored_schema import StoredSchema
from laurus_dsl.execute.engine import Stats, Turns
from laurus_dsl.execute.rows import (
    Document,
    Row,
)
from laurus_dsl.plan.tree import (
    Node,
)
from laurus_dsl.schema.changes import FieldChange
from laurus_dsl.schema.fields import Field

#: A limit that no search reaches.
ALL = 2**31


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


def restored(rows: Sequence[Row], schema: StoredSchema) -> Sequence[Row]:
    repairs = schema.repairs
    return [Restored(row, repairs) for row in rows] if repairs else rows


class Backend(Protocol):
    """The laurus.v1 operations. Safe to share between threads; raises only `LaurusError`."""

    turns: Turns

    @property
    def location(self) -> str:
        """The directory or the endpoint, for messages."""

    @property
    def generation(self) -> int | None:
        """A number that changes with every write by any process, where all writes can be seen."""

    @property
    def takes_lists(self) -> bool:
        """Whether a multi-valued field can be given more than one value."""

    def search(self, search: Search, schema: StoredSchema) -> Sequence[Row]: ...

    def scan(self, node: Node, schema: StoredSchema) -> Iterator[Row]:
        """Every hit of a flat query, as of the first one's moment. All whole reads use this."""

    def count(self, node: Node, schema: StoredSchema) -> int: ...

    def without_writes(self) -> AbstractContextManager[object]:
        """Hold up this connection's writes."""

    def runs_beside_vectors(self, node: Node, *, as_filter: bool) -> bool:
        """Whether one search can hold `node` and a raw vector, to fuse with it or to filter it."""

    def get_schema(self) -> StoredSchema: ...
    def create_index(self, schema: StoredSchema) -> None: ...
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
