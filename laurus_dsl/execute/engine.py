"""What the library needs from an engine."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import Struct

from laurus_dsl.execute.rows import Document, Row
from laurus_dsl.plan.steps import Dialect, SentRequest, Step
from laurus_dsl.schema.changes import FieldChange
from laurus_dsl.schema.fields import Embedding, Field
from laurus_dsl.schema.model import Schema

if TYPE_CHECKING:
    from laurus_dsl.execute.run import Run


class VectorStats(Struct, frozen=True):
    vector_count: int
    dimension: int


class Stats(Struct, frozen=True):
    document_count: int
    vector_fields: Mapping[str, VectorStats]


class Turns(Struct, frozen=True):
    """How clients take turns at an index. The defaults suit a server, which sees to that itself."""

    #: Keeps other clients' writes away, so that several requests see the same documents.
    reading: Callable[[], AbstractContextManager[object]] = nullcontext
    #: Keeps other clients away, so that a write meets the schema that it was checked against.
    writing: Callable[[], AbstractContextManager[object]] = nullcontext
    #: Whether another client is waiting, as it does for our uncommitted writes.
    is_awaited: Callable[[], bool] = bool


class Source(Step, frozen=True):
    """An engine's own step, which `prepare` puts in the place of those that it runs."""

    def rows(self, run: Run[Any]) -> Iterator[Row]:
        raise NotImplementedError


class Reader(Protocol):
    """An engine's state for one run, which its sources send their requests through."""

    #: Where `explain` collects the requests.
    log: list[SentRequest] | None

    def saw_one_state(self) -> bool:
        """Whether all the requests so far were answered from the same documents.

        Called once the run has its answer, or its first rows. `Engine.get_schema` is called next,
        and need not ask the index again if these requests have shown the schema to be current.
        """


class Engine(Dialect, Protocol):
    """One index. Safe to share between threads; raises only `LaurusError`."""

    #: The directory or the endpoint, for messages.
    location: str
    turns: Turns

    def reader(self, schema: Schema) -> Reader: ...

    def without_writes(self) -> AbstractContextManager[object]:
        """Hold up this connection's writes."""

    def get_schema(self) -> Schema:
        """The same object for as long as the schema is the same. Raises `NoIndexError`."""

    def create_index(self, schema: Schema) -> None: ...
    def stats(self) -> Stats: ...
    def add_fields(self, fields: Sequence[Field]) -> None: ...
    def delete_field(self, name: str) -> None: ...
    def update_field(self, field: Field, *, dry_run: bool) -> FieldChange: ...
    def record_embedding(self, name: str, embedding: Embedding) -> None: ...

    def write(
        self, documents: Sequence[tuple[str, Document]], schema: Schema, *, add: bool
    ) -> None:
        """Store validated documents: as more chunks if `add`, or else replacing their ids."""

    def get_documents(self, document_id: str) -> list[Document]: ...
    def delete_documents(self, document_id: str) -> None: ...
    def commit(self) -> None: ...
    def close(self) -> None: ...
