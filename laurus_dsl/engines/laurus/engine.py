"""A laurus index, in a directory or on a server, as the library sees it."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from copy import replace
from pathlib import Path

from laurus_dsl.diagnostics import quoted
from laurus_dsl.engines.laurus.backend import Backend
from laurus_dsl.engines.laurus.cache.keeper import ColumnCache
from laurus_dsl.engines.laurus.companions import (
    BYTES,
    EMBED,
    UNSTORED,
    companion,
    divert,
    embedding_marker,
)
from laurus_dsl.engines.laurus.dialect import LaurusDialect
from laurus_dsl.engines.laurus.retrieval.frequencies import Shares
from laurus_dsl.engines.laurus.retrieval.reader import Reader
from laurus_dsl.engines.laurus.stored_schema import StoredSchema
from laurus_dsl.errors import EngineError, SchemaError
from laurus_dsl.execute.engine import Stats
from laurus_dsl.execute.rows import Document
from laurus_dsl.plan.tree import EVERYTHING
from laurus_dsl.schema.changes import FieldChange
from laurus_dsl.schema.fields import Embedding, Field
from laurus_dsl.schema.model import Schema


class LaurusEngine(LaurusDialect):
    """Adds to a backend what both need: companion fields, checks of schemas, and true counts.

    A directory also gets the column cache.
    """

    def __init__(self, backend: Backend) -> None:
        self.backend, self._shares = backend, Shares()
        self.location = backend.location
        self.without_writes, self.get_schema = backend.without_writes, backend.get_schema
        self.get_documents, self.turns = backend.get_documents, backend.turns
        # Only where every write can be seen is a cache never stale.
        self.has_cache = backend.generation is not None
        self.cache = (
            ColumnCache(backend, Path(self.location).absolute()) if self.has_cache else None
        )
        self.commit = self.cache.commit if self.cache else backend.commit

    def reader(self, schema: Schema) -> Reader:
        assert isinstance(schema, StoredSchema)
        return Reader(self.backend, schema, self.cache, self._shares)

    def create_index(self, schema: Schema) -> None:
        stored = StoredSchema.of(schema)
        self.check_schema(stored)
        self.backend.create_index(stored)

    def stats(self) -> Stats:
        stats = self.backend.stats()
        # The engine's own number drifts once segments merge (`drifting-stats`). It cannot list
        # Bytes that another tool stored, but such an index does not outlive its first merge.
        with suppress(EngineError):
            count = self.backend.count(EVERYTHING, self.get_schema())
            stats = replace(stats, document_count=count)
        return stats

    def add_fields(self, fields: Sequence[Field]) -> None:
        self._check_fields(fields)
        with self._changing_schema():
            self.backend.add_fields(fields)

    def delete_field(self, name: str) -> None:
        with self._changing_schema():
            self.backend.delete_field(name)

    def update_field(self, field: Field, *, dry_run: bool) -> FieldChange:
        self._check_fields([field])
        schema, name = self.get_schema(), field.name
        key = schema.fields[name].key
        if key + BYTES in schema.companions and field != schema.fields[name]:
            raise SchemaError(f"{quoted(name)} holds bytes, and can only be deleted.")
        change = self.backend.update_field(field, reindex=False, dry_run=True)
        if dry_run:
            return change
        newly_stored = field.stored and not schema.fields[name].stored and change == "metadata_only"
        if newly_stored and name not in schema.partly_stored and self.stats().document_count:
            self.backend.add_fields([companion(key + UNSTORED)])
        with self._changing_schema():
            return self.backend.update_field(field, reindex=True, dry_run=False)

    def record_embedding(self, name: str, embedding: Embedding) -> None:
        schema = self.get_schema()
        old = [each for each in schema.companions_of(name) if EMBED in each]
        with self._changing_schema():
            self.backend.add_fields([embedding_marker(schema.fields[name].key, embedding)])
            for each in old:
                self.backend.delete_field(each)

    def write(
        self, documents: Sequence[tuple[str, Document]], schema: Schema, *, add: bool
    ) -> None:
        assert isinstance(schema, StoredSchema)
        used = divert(
            schema.fields.values(),
            [each for _, each in documents],
            takes_lists=self.backend.takes_lists,
        )
        missing = [*map(companion, sorted(used - schema.companions.keys()))]
        if missing := missing + schema.needed_beside_vectors():
            with self._changing_schema():
                self.backend.add_fields(missing)
        with self._writing(id for id, _ in documents):
            (self.backend.add_documents if add else self.backend.put_documents)(documents)

    def delete_documents(self, document_id: str) -> None:
        with self._writing([document_id]):
            self.backend.delete_documents(document_id)

    def close(self) -> None:
        try:
            if self.cache:
                self.cache.close()
        finally:
            self.backend.close()

    def _writing(self, ids: Iterable[str]) -> AbstractContextManager[None]:
        return self.cache.writing(ids) if self.cache else nullcontext()

    def _changing_schema(self) -> AbstractContextManager[None]:
        return self.cache.changing_schema() if self.cache else nullcontext()

    def _check_fields(self, fields: Sequence[Field]) -> None:
        from laurus_dsl.engines.laurus.schema_checks import check_field

        for field in fields:
            check_field(field)
