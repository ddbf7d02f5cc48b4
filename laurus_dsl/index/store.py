"""An index's schema and documents. Every write is checked here, the same for every engine."""

import os
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from copy import replace
from typing import Any, Self, cast

from laurus_dsl.deadline import DEFAULT_TIMEOUT
from laurus_dsl.diagnostics import quoted
from laurus_dsl.embedding import Embedder, model_name, recorded_model, source_text
from laurus_dsl.errors import DocumentError, NoIndexError, SchemaError, UsageError
from laurus_dsl.execute.engine import Engine, Stats, Turns
from laurus_dsl.execute.rows import Document
from laurus_dsl.frames import Frame, frame_documents, is_frame
from laurus_dsl.index.rewriting import updated_chunks
from laurus_dsl.nesting import check_nesting, parse_json
from laurus_dsl.schema.changes import FieldChange
from laurus_dsl.schema.documents import (
    check_document_size,
    public_fields,
    undeclared_fields,
    unfit_value,
    validate_document,
    validate_id,
)
from laurus_dsl.schema.fields import Embedding, Field, read_field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.values import Unfit, to_vector

#: A field's schema entry, such as `{"Text": {}}`, or the same as JSON text.
type FieldOption = Mapping[str, Any] | str
type Documents = Iterable[tuple[str, Mapping[str, Any]]]
type _Batch = list[tuple[str, Document]]

_EMBEDDING_BATCH = 256


class _WritersTurn:
    """Keeps other threads and other clients from writing between our checks and our write."""

    def __init__(self, lock: threading.RLock, turns: Turns) -> None:
        self._lock, self._turns = lock, turns
        self._entered: list[ExitStack] = []

    def __enter__(self) -> None:
        with ExitStack() as stack:
            stack.enter_context(self._lock)
            stack.enter_context(self._turns.writing())
            self._entered.append(stack.pop_all())

    def __exit__(self, *exception: object) -> None:
        self._entered.pop().close()


class Store:
    """Safe to share between threads. Closing commits."""

    def __init__(
        self,
        engine: Engine,
        embedders: Mapping[str, Embedder] | None = None,
        after_closing: Callable[[], object] | None = None,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        self.engine = engine
        #: How many seconds a search may take, unless it has a `timeout` of its own.
        self.timeout = timeout
        self.embedders = dict(embedders or {})
        #: How many of our writes await a commit.
        self.uncommitted = 0
        self._schema: Schema | None = None
        self._remembered: dict[str, Embedder] = {}
        self._committing = threading.RLock()
        self._writing = _WritersTurn(self._committing, engine.turns)
        self._schema_changes = 0
        # Never held while calling the engine, whose own locks are held while this is taken.
        self._keeping_schema = threading.Lock()
        # Also runs at exit, so that a forgotten `close` leaves no lock behind.
        self._close_engine = weakref.finalize(self, _close_in, os.getpid(), engine, after_closing)
        self._process = os.getpid()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.location!r})"

    @property
    def location(self) -> str:
        return self.engine.location

    @property
    def schema(self) -> Schema:
        """The schema as last fetched. Raises `NoIndexError` if there is no index."""
        return self._schema or self.refresh_schema()

    @property
    def exists(self) -> bool:
        try:
            return bool(self.schema)
        except NoIndexError:
            return False

    def refresh_schema(self) -> Schema:
        """Fetch the schema again."""
        changes, schema = self._schema_changes, self.engine.get_schema()
        if schema is not self._schema:
            with self._keeping_schema:
                if changes == self._schema_changes:  # Or a slow fetch would undo a change.
                    self._schema = schema
        return schema

    def get_schema(self) -> Schema:
        return self.refresh_schema()

    def get_stats(self) -> Stats:
        """How many documents and vectors are committed."""
        return self.engine.stats()

    def create_index(self, schema: Schema | Mapping[str, Any] | str) -> None:
        from laurus_dsl.schema.validation import validate_schema

        if not isinstance(schema, Schema):
            schema = Schema.from_json(schema) if isinstance(schema, str) else Schema(schema)
        validate_schema(schema)
        self._change_schema(lambda: self.engine.create_index(schema))

    def add_field(self, name: str, option: FieldOption) -> None:
        with self._writing:
            schema = self.refresh_schema()
            field = _checked_field(schema, name, option)
            if name in schema.fields:
                raise SchemaError(f"The field {quoted(name)} already exists.")
            self._change_schema(lambda: self.engine.add_fields([field]))

    def delete_field(self, name: str) -> None:
        with self._writing:
            self._schema_with(name)
            self._change_schema(lambda: self.engine.delete_field(name))

    def update_field(
        self, name: str, option: FieldOption, *, reindex: bool = False, dry_run: bool = False
    ) -> FieldChange:
        """Replace a field's whole option. Any change but `metadata_only` needs `reindex`."""
        with self._committing if dry_run else self._writing:
            field = _checked_field(self._schema_with(name), name, option)
            change = self.engine.update_field(field, dry_run=True)
            if dry_run:
                return change
            if change != "metadata_only" and not reindex:
                cost = "rebuilds the field" if change == "reindex" else "discards the field's data"
                raise SchemaError(f"This change to {quoted(name)} {cost}. Allow it with `reindex`.")
            self._change_schema(lambda: self.engine.update_field(field, dry_run=False))
            return change

    def put_document(self, document_id: str, fields: Mapping[str, Any]) -> None:
        """Replace every document that has this id."""
        self.put_documents([(document_id, fields)])

    def add_document(self, document_id: str, fields: Mapping[str, Any]) -> None:
        """Add a chunk: one more document under this id."""
        self.add_documents([(document_id, fields)])

    def put_documents(self, documents: Documents | Frame) -> int:
        """Put `(id, fields)` pairs, or the rows of a frame with an `id` column. Returns how many.

        If one is refused, none is written.
        """
        return self._write(documents, add=False)

    def add_documents(self, documents: Documents | Frame) -> int:
        return self._write(documents, add=True)

    def update_document(self, document_id: str, fields: Mapping[str, Any]) -> None:
        """Change some fields of each chunk with this id; keep the rest. None removes a value."""
        ((document_id, fields),) = _pairs([(validate_id(document_id), fields)])
        check_document_size(document_id, fields)
        with self._writing:
            schema, chunks = self.refresh_schema(), self.get_documents(document_id)
            self._put_chunks({document_id: updated_chunks(schema, document_id, chunks, fields)})

    def write_validated(self, documents: _Batch, schema: Schema, *, add: bool) -> None:
        """Write what `validate_document` gave for `schema`, without checking it all again."""
        with self._writing:
            self._send(self._prepared(documents, valid_for=schema), add=add)

    def get_documents(self, document_id: str) -> list[dict[str, Any]]:
        """The stored fields of each chunk with this id, uncommitted writes included."""
        return list(map(public_fields, self.engine.get_documents(validate_id(document_id))))

    def delete_documents(self, document_id: str) -> None:
        with self._writing:
            self.engine.delete_documents(validate_id(document_id))
            self.uncommitted += 1

    def commit(self) -> None:
        """Make all writes durable, and visible to searches."""
        with self._committing:
            self.engine.commit()
            self.uncommitted = 0

    def close(self) -> None:
        if os.getpid() != self._process:
            return
        with self._committing:
            try:
                if self.uncommitted and self._close_engine.alive:
                    self.commit()
            finally:
                self._close_engine()

    def remembered_models(self) -> dict[str, str]:
        """The client-side model that filled each vector field."""
        return {
            name: model_name(each.model)
            for name, each in self.schema.embeddings.items()
            if each.model
        }

    def embed_from(self, field: str, sources: Sequence[str]) -> None:
        """From now on, fill the vector `field` from the text of `sources` where it is not given."""
        with self._writing:
            known = self.refresh_schema().embeddings.get(field, Embedding())
            self._record(field, Embedding(known.model, tuple(sources)))

    def embedder_for(self, field: str) -> Embedder | None:
        """The client-side embedder of a vector field: the given one, else the remembered one."""
        given, schema = self.embedders.get(field), self.schema
        record = schema.embeddings.get(field, Embedding()).model
        if given is None:
            return None if record is None else self._recorded(record)
        if field in schema.fields and schema.engine_embedder(schema.fields[field]):
            raise UsageError(
                f"The engine embeds {quoted(field)} itself, and its vectors do not mix with a "
                "client's. Leave out the embedder for this field."
            )
        model = getattr(given, "model", None)
        if not isinstance(model, str) or record is None or record == model:
            return given
        if model_name(record) != model_name(model):
            raise UsageError(
                f"{quoted(field)} was filled by the model {quoted(model_name(record), 200)}, whose "
                f"vectors do not mix with those of {quoted(model_name(model), 200)}."
            )
        # The same model, run in another way: only the recorded way gives comparable vectors.
        return self._recorded(record)

    def query_embedder_for(self, field: str) -> Embedder | None:
        """As `embedder_for`, for the text of queries, which some models give another prompt."""
        embedder = self.embedder_for(field)
        return getattr(embedder, "embed_queries", embedder)

    def _recorded(self, record: str) -> Embedder:
        if record not in self._remembered:
            self._remembered[record] = recorded_model(record)
        return self._remembered[record]

    def _record(self, field: str, embedding: Embedding) -> None:
        if self.schema.embeddings.get(field) != embedding:
            self._change_schema(lambda: self.engine.record_embedding(field, embedding))

    def _schema_with(self, name: str) -> Schema:
        from laurus_dsl.schema.validation import require_known

        schema = self.refresh_schema()
        require_known("Cannot change the schema", "field", name, schema.fields)
        return schema

    def _change_schema(self, change: Callable[[], object]) -> None:
        with self._committing:
            try:
                # Some engines have to commit here, so all do.
                if self.uncommitted:
                    self.commit()
                change()
            finally:
                with self._keeping_schema:
                    self._schema, self._schema_changes = None, self._schema_changes + 1

    def _write(self, documents: Documents | Frame, *, add: bool) -> int:
        pairs = _pairs(documents)
        for document_id, fields in pairs:
            check_document_size(document_id, fields)
        with self._writing:
            self._send(self._prepared(pairs), add=add)
        return len(pairs)

    def _put_chunks(self, chunks: Mapping[str, Sequence[Document]]) -> None:
        """Replace each id by its chunks. If one is refused, none is written."""
        firsts = [(id, each[0]) for id, each in chunks.items()]
        others = [(id, chunk) for id, each in chunks.items() for chunk in each[1:]]
        batch = self._prepared(firsts + others)
        self._send(batch[: len(firsts)], add=False)
        self._send(batch[len(firsts) :], add=True)

    def _prepared(self, documents: Documents, valid_for: Schema | None = None) -> _Batch:
        """Documents as the engine takes them, once the index has the fields that they need."""
        schema = self.refresh_schema()  # Another client may have changed it.
        documents = _with_sources(schema, documents)
        if valid_for and _value_types(valid_for) == _value_types(schema):
            batch = cast(_Batch, list(documents))
        else:
            batch = self._validated(schema, documents)
        new_fields = undeclared_fields(schema, (document for _, document in batch))
        if new_fields:
            schema = schema.with_fields(new_fields)
            batch = self._validated(schema, batch)
        models = {name: self._embed(schema, name, batch) for name in schema.vector_fields}
        if new_fields:
            self._change_schema(lambda: self.engine.add_fields(new_fields))
        for name, model in models.items():
            if isinstance(model, str):
                self._record(name, replace(schema.embeddings.get(name, Embedding()), model=model))
        return batch

    def _send(self, batch: _Batch, *, add: bool) -> None:
        if batch:
            self.engine.write(batch, self.schema, add=add)
            self.uncommitted += len(batch)

    def _validated(self, schema: Schema, documents: Documents) -> _Batch:
        return [
            (validate_id(id), validate_document(schema, id, fields)) for id, fields in documents
        ]

    def _embed(self, schema: Schema, name: str, batch: _Batch) -> object:
        """Replace the texts of one vector field by vectors. Returns the name of the model used."""
        waiting = [(id, document) for id, document in batch if type(document.get(name)) is str]
        if not waiting:
            return None
        field, embedder = schema.fields[name], self.embedder_for(name)
        if embedder is None:
            if schema.engine_embedder(field):
                return None
            id, document = waiting[0]
            reason = (
                f"is text, and the field has no embedder. Give {field.dimension} numbers, "
                "or connect with an embedder for it"
            )
            raise unfit_value(id, name, document[name], reason)
        for start in range(0, len(waiting), _EMBEDDING_BATCH):
            _embed_batch(embedder, field, waiting[start : start + _EMBEDDING_BATCH])
        return getattr(embedder, "model", None)


def _close_in(process: int, engine: Engine, then: Callable[[], object] | None) -> None:
    """A forked child must not close what its parent still uses."""
    if os.getpid() == process:
        try:
            engine.close()
        finally:
            if then:
                then()


def _value_types(schema: Schema) -> dict[str, tuple[str, bool]]:
    """All that decides which values each field takes."""
    return {name: (field.label, field.multi_valued) for name, field in schema.fields.items()}


def _with_sources(schema: Schema, documents: Documents) -> Documents:
    """Give each document that lacks a vector the text that is recorded as its source."""
    filled = {name: each.sources for name, each in schema.embeddings.items() if each.sources}
    for id, fields in documents:
        for name, sources in filled.items():
            if fields.get(name) is None:
                parts = (id if source == "_id" else fields.get(source) for source in sources)
                if text := source_text(parts):
                    fields = {**fields, name: text}
        yield id, fields


def _embed_batch(embedder: Embedder, field: Field, batch: _Batch) -> None:
    vectors = list(embedder([document[field.name] for _, document in batch]))
    if len(vectors) != len(batch):
        raise DocumentError(
            f"The embedder of {quoted(field.name)} gave {len(vectors)} vectors "
            f"for {len(batch)} texts."
        )
    for (id, document), vector in zip(batch, vectors, strict=True):
        try:
            document[field.name] = to_vector(vector, field.dimension)
        except Unfit as reason:
            text = document[field.name]
            raise unfit_value(id, field.name, text, f"got an embedding that {reason}") from None


def _pairs(documents: Documents | Frame) -> Sequence[tuple[str, Mapping[str, Any]]]:
    if is_frame(documents):
        return frame_documents(documents)
    if not isinstance(documents, Iterable):
        raise DocumentError("Documents are given as a list of (id, fields) pairs.")
    pairs = list(documents.items() if isinstance(documents, Mapping) else documents)
    for position, pair in enumerate(pairs):
        paired = isinstance(pair, (tuple, list)) and len(pair) == 2
        if not (paired and (type(pair[1]) is dict or isinstance(pair[1], Mapping))):
            raise DocumentError(
                f'documents[{position}] must be an id and its fields, as in ("a", {{"n": 1}}).'
            )
    return pairs


def _checked_field(schema: Schema, name: str, option: FieldOption) -> Field:
    from laurus_dsl.schema.validation import validate_field

    try:
        entry = parse_json(option) if isinstance(option, str) else option
        check_nesting(entry)
    except ValueError as error:
        raise SchemaError(
            f'A field\'s option is JSON such as {{"Text": {{}}}}, and this is not: {error}'
        ) from None
    field = read_field(name, entry, schema.analyzers)
    validate_field(field, schema)
    return field
