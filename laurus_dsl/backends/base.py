"""What the rest of the library needs from an engine."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from msgspec import Struct

from laurus_dsl.lowering.search import Search
from laurus_dsl.lowering.tree import Node
from laurus_dsl.schema.changes import FieldChange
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
    def sorts(self) -> bool:
        """Whether a search can ask for its hits in order of id."""

    @property
    def takes_lists(self) -> bool:
        """Whether a multi-valued field can be given more than one value."""

    def search(self, search: Search, schema: Schema) -> Sequence[Row]: ...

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

    def remembered_models(self) -> dict[str, str]:
        """The client-side model that filled each vector field, where that can be recorded."""

    def remember_model(self, field: str, model: str) -> None: ...
