"""The real engine in this process, on a directory that upstream's tools can open too."""

import shutil
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import laurus
from msgspec.structs import replace

from laurus_dsl.backends.base import Document, Row, Stats, VectorStats
from laurus_dsl.backends.directory import Directory, Notes
from laurus_dsl.backends.gate import LEXICAL, Gate, searchers_of
from laurus_dsl.backends.objects import has_object, to_engine_query
from laurus_dsl.backends.rebuild import copy_index
from laurus_dsl.backends.wheel import (
    Engine,
    abandon,
    close_when_idle,
    failing_as,
    is_failure,
    reason,
)
from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import EngineError, NoIndexError, SchemaError, UnavailableError, UsageError
from laurus_dsl.lowering.search import Search
from laurus_dsl.lowering.tree import Node
from laurus_dsl.schema.changes import FieldChange, classify_change
from laurus_dsl.schema.fields import DEFAULT_OPTIONS, NEWER_OPTIONS, Field
from laurus_dsl.schema.model import Schema


class EmbeddedBackend:
    """Reads overlap. Everything else takes turns, and may close and reopen the engine."""

    sorts = False
    takes_lists = False

    def __init__(self, path: Path) -> None:
        self.location = str(path)
        self._directory = Directory(path.absolute())
        self._turn = threading.RLock()
        self._gate = Gate()
        self._engine: Engine = None
        self._schema = Schema({"fields": {}})
        self._notes = Notes()
        self._dirty = False
        #: Whether the open engine's log continues the numbering of earlier runs.
        self._numbered = False
        self._closed = False
        with failing_as(f"Cannot open {path}", UnavailableError):
            if self._directory.has_index:
                self._opened()

    def search(self, search: Search, schema: Schema) -> Sequence[Row]:
        engine = self._engine or self._opened()
        try:
            query = to_engine_query(search, schema.vector_fields)
            rows: Sequence[Row] = self._gate.read(
                searchers_of(search),
                lambda: engine.search(query, limit=search.limit, offset=search.offset),
            )
        except BaseException as error:
            self._raise_unless_reopened(engine, error, "The search failed")
            return self.search(search, schema)
        return rows

    def runs_beside_vectors(self, node: Node, *, as_filter: bool) -> bool:
        return has_object(node, scored=not as_filter)

    def get_schema(self) -> Schema:
        return self._read(lambda _: self._schema)

    def stats(self) -> Stats:
        stats = self._read(lambda engine: engine.stats())
        vectors = stats["vector_fields"].items()
        return Stats(
            stats["document_count"],
            {name: VectorStats(found["count"], found["dimension"]) for name, found in vectors},
        )

    def get_documents(self, document_id: str) -> list[Document]:
        return self._read(
            lambda engine: self._gate.read(LEXICAL, lambda: list(engine.get_documents(document_id)))
        )

    def put_documents(self, documents: Sequence[tuple[str, Document]]) -> None:
        self._write(lambda engine: engine.put_documents(documents))

    def add_documents(self, documents: Sequence[tuple[str, Document]]) -> None:
        self._write(lambda engine: engine.add_documents(documents))

    def delete_documents(self, document_id: str) -> None:
        self._write(lambda engine: engine.delete_documents(document_id))

    def commit(self) -> None:
        with self._turn, failing_as(f"Cannot commit to {self.location}"):
            engine = self._opened()
            if self._dirty:
                self._directory.lock.end_write(durably=True)
                with self._gate.writing(), self._abandoning_on_failure():
                    engine.commit()
                self._dirty = False

    def close(self) -> None:
        with self._turn:
            try:
                if self._engine:
                    self.commit()
            finally:
                self._closed = True
                self._stop()
                self._directory.lock.release()

    def create_index(self, schema: Schema) -> None:
        schema = schema.with_fields(map(_for_release, schema.fields.values()))
        directory = self._directory
        with self._turn, failing_as(f"Cannot create an index in {self.location}"):
            self._require_unclosed()
            self._require_no_index()
            directory.path.mkdir(parents=True, exist_ok=True)
            try:
                directory.acquire()
                self._require_no_index()
                try:
                    directory.write_schema(schema)
                    self._start()
                except BaseException:
                    self._stop()
                    directory.schema_file.unlink(missing_ok=True)
                    shutil.rmtree(directory.store, ignore_errors=True)
                    raise
            except BaseException:
                directory.lock.release()
                raise

    def add_fields(self, fields: Sequence[Field]) -> None:
        with self._turn:
            schema = self.get_schema().with_fields(map(_for_release, fields))
            if any(field.name in self._notes.deleted for field in fields):
                self._rebuild("Reusing a deleted field's name", schema)
            else:
                self._reopen_with(schema)

    def delete_field(self, name: str) -> None:
        with self._turn:
            schema = self.get_schema().without_field(name)
            self._note(replace(self._notes, deleted={*self._notes.deleted, name}))
            self._reopen_with(schema)
            self._note(replace(self._notes, models=self._models_without([name])))

    def update_field(self, field: Field, *, reindex: bool, dry_run: bool) -> FieldChange:
        with self._turn:
            field = _for_release(field)
            old = self.get_schema().fields[field.name]
            change = classify_change(old, field)
            if dry_run:
                return change
            schema = self._schema.with_fields([field])
            if change == "metadata_only":
                if not old.stored and self.stats().document_count:
                    self._note(replace(self._notes, unstored={*self._notes.unstored, field.name}))
                self._reopen_with(schema)
            elif reindex:
                dropped = [field.name] if change == "destructive" else []
                self._rebuild(f"This change to {quoted(field.name)}", schema, dropped)
            else:
                raise SchemaError(f"Changing {quoted(field.name)} needs `reindex`.")
            return change

    def remembered_models(self) -> dict[str, str]:
        return dict(self._notes.models)

    def remember_model(self, field: str, model: str) -> None:
        with self._turn:
            if self._notes.models.get(field) != model:
                self._note(replace(self._notes, models={**self._notes.models, field: model}))

    def _read[T](self, read: Callable[[Engine], T]) -> T:
        while True:
            engine = self._engine or self._opened()
            try:
                return read(engine)
            except BaseException as error:
                self._raise_unless_reopened(engine, error, f"Cannot read {self.location}")

    def _raise_unless_reopened(self, engine: Engine, error: BaseException, message: str) -> None:
        if not is_failure(error):
            raise error
        if engine is self._engine:
            raise EngineError(f"{message}: {reason(error)}.") from error

    def _write(self, write: Callable[[Engine], None]) -> None:
        """Do all of `write` or, if it fails, none of it."""
        with self._turn, failing_as(f"Nothing was written to {self.location}"):
            self._opened()
            if not self._numbered and self._directory.log.last_applied():
                self._stop()
                with self._directory.log.continued_numbering():
                    self._opened()
            engine = self._opened()
            self._numbered = self._dirty = True
            self._directory.lock.begin_write()
            with self._gate.writing(), self._abandoning_on_failure():
                write(engine)
            self._directory.lock.end_write()

    @contextmanager
    def _abandoning_on_failure(self) -> Iterator[None]:
        """Treat a failed write as a crash: the next operation reopens, and replays the log."""
        try:
            yield
        except BaseException as error:
            if is_failure(error):
                engine, self._engine = self._engine, None
                abandon(engine)
                self._directory.lock.clear_dead_engine()
            raise

    def _opened(self) -> Engine:
        """The engine, once any schema change is over. Opens an index that has appeared."""
        with self._turn:
            self._require_unclosed()
            if not self._engine:
                if not self._directory.has_index:
                    raise NoIndexError(f"There is no index in {self.location}. Create one first.")
                try:
                    with failing_as(f"Cannot open {self.location}", UnavailableError):
                        self._directory.acquire()
                        self._start()
                except BaseException:
                    self._stop()
                    self._directory.lock.release()
                    raise
            return self._engine

    def _start(self) -> None:
        directory = self._directory
        schema = Schema.from_file(directory.schema_file)
        self._notes = directory.read_notes()
        self._numbered = self._dirty = False  # Opening commits whatever the log holds.
        with self._gate.writing(), directory.lock.opening_engine():
            engine = laurus.Index(str(directory.path))
            # Only a commit makes the engine note where stored documents lie; until then every
            # search reads through them. This one changes nothing, so a full disk may refuse it.
            with suppress(OSError, RuntimeError):
                engine.commit()
            self._schema, self._engine = schema, engine

    def _stop(self) -> None:
        engine, self._engine = self._engine, None
        if engine:
            close_when_idle(engine)

    def _reopen_with(self, schema: Schema) -> None:
        self.commit()
        previous = self._schema
        with failing_as(f"The schema of {self.location} was not changed"):
            self._directory.write_schema(schema)
            try:
                self._stop()
                self._start()
            except BaseException:
                self._directory.write_schema(previous)
                self._opened()
                raise

    def _rebuild(self, purpose: str, schema: Schema, dropped: Collection[str] = ()) -> None:
        self.commit()
        schema = schema.with_fields(schema.needed_beside_vectors())
        kept = self._schema.fields.keys() & schema.fields.keys() - set(dropped)
        for name in sorted(kept) if self.stats().document_count else ():
            field = self._schema.fields[name]
            if field.indexed and (not field.stored or name in self._notes.unstored):
                raise SchemaError(
                    f"{purpose} means rebuilding the index from its stored values, and those of "
                    f"{quoted(name)} were not stored. Load the documents into a new index."
                )
        draft = Directory(self._directory.draft)
        with failing_as(f"Cannot rebuild {self.location}"):
            try:
                with self._gate.writing():
                    copy_index(self._engine, schema, kept, draft)
                draft.write_notes(Notes(models=self._models_without(dropped)))
                self._stop()
                self._directory.swap_in_draft()
            finally:
                shutil.rmtree(draft.path, ignore_errors=True)
        self._opened()

    def _models_without(self, names: Collection[str]) -> dict[str, str]:
        return {name: model for name, model in self._notes.models.items() if name not in names}

    def _note(self, notes: Notes) -> None:
        with failing_as(f"Cannot write to {self.location}"):
            self._directory.write_notes(notes)
        self._notes = notes

    def _require_unclosed(self) -> None:
        if self._closed:
            raise UsageError(f"The connection to {self.location} is closed.")

    def _require_no_index(self) -> None:
        if self._directory.has_index:
            raise SchemaError(f"{self.location} already holds an index.")
        if self._directory.store.exists() and any(self._directory.store.iterdir()):
            raise SchemaError(
                f"{self.location} has files in store/ but no schema.toml. "
                "Put its schema.toml back, or choose an empty directory."
            )


def _for_release(field: Field) -> Field:
    """`field` as 0.13.2 reads it. Refuses what that engine would silently treat otherwise."""
    defaults = DEFAULT_OPTIONS.get(field.kind)
    if defaults is None or (field.multi_valued and "multi_valued" not in defaults):
        kind = f"multi-valued {field.type_name}" if field.multi_valued else field.type_name
        raise SchemaError(f"Field {quoted(field.name)}: the embedded engine has no {kind} fields.")
    if field.options.get("quantizer") == "Float16":
        raise SchemaError(f"Field {quoted(field.name)}: the embedded engine has no Float16.")
    options = {key: value for key, value in field.options.items() if key not in NEWER_OPTIONS}
    return replace(field, options=options)
