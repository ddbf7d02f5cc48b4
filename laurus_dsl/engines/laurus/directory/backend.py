"""The real engine in this process, on a directory that upstream's tools can open too."""

import os
import shutil
import threading
import weakref
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

import laurus
from msgspec.structs import replace

from laurus_dsl.diagnostics import quoted
from laurus_dsl.engines.laurus.backend import restored
from laurus_dsl.engines.laurus.companions import EXACT, FLOATING, companion, restore
from laurus_dsl.engines.laurus.counting import count_hits
from laurus_dsl.engines.laurus.directory.cursor import Cursor
from laurus_dsl.engines.laurus.directory.files import Directory, Notes
from laurus_dsl.engines.laurus.directory.objects import has_object, to_engine_query
from laurus_dsl.engines.laurus.directory.rebuild import copy_index
from laurus_dsl.engines.laurus.directory.wheel import (
    Engine,
    abandon,
    close_when_idle,
    failing_as,
    is_failure,
    reason,
)
from laurus_dsl.engines.laurus.gate import LEXICAL, Gate, searchers_of
from laurus_dsl.engines.laurus.lowering.search import Search
from laurus_dsl.engines.laurus.stored_schema import NEWER_OPTIONS, StoredSchema
from laurus_dsl.errors import EngineError, NoIndexError, SchemaError, UnavailableError, UsageError
from laurus_dsl.execute.engine import Stats, VectorStats
from laurus_dsl.execute.rows import (
    Document,
    Row,
)
from laurus_dsl.plan.tree import (
    EVERYTHING,
    Node,
)
from laurus_dsl.schema.changes import FieldChange, classify_change
from laurus_dsl.schema.fields import DEFAULT_OPTIONS, Field
from laurus_dsl.schema.types import FieldType

_PAGE = 10_000
_BACKENDS: weakref.WeakSet[DirectoryBackend] = weakref.WeakSet()


class DirectoryBackend:
    """Reads overlap. Everything else takes turns, and may close and reopen the engine."""

    takes_lists = False

    def __init__(self, path: Path) -> None:
        self.location = str(path)
        self._directory = Directory(path.absolute())
        self._turn = threading.RLock()
        self._gate = Gate()
        self._engine: Engine = None
        self._schema = StoredSchema({"fields": {}})
        self._cursors: weakref.WeakSet[Cursor] = weakref.WeakSet()
        self.may_hold_deleted = False
        self._dirty = False
        #: Whether the open engine's log continues the numbering of earlier runs.
        self._numbered = False
        self._closed = False
        _BACKENDS.add(self)
        with failing_as(f"Cannot open {path}", UnavailableError):
            if self._directory.has_index:
                self._opened()

    @property
    def generation(self) -> int:
        return self._gate.writes

    def without_writes(self) -> AbstractContextManager[object]:
        return self._turn

    def search(self, search: Search, schema: StoredSchema) -> Sequence[Row]:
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
        return restored(rows, schema)

    def scan(self, node: Node, schema: StoredSchema) -> Iterator[Row]:
        def fetch(limit: int, offset: int) -> Sequence[Row]:
            return self.search(Search(node, limit, offset), schema)

        # A hit's vectors come with it, and take a hundred times the memory of the rest.
        cursor = Cursor(fetch, _PAGE // 5 if schema.vector_fields else _PAGE, self._turn)
        with self._turn:
            self._cursors.add(cursor)
        yield from cursor

    def count(self, node: Node, schema: StoredSchema) -> int:
        return count_hits(
            lambda limit, offset: self.search(Search(node, limit, offset, ranked=False), schema)
        )

    def runs_beside_vectors(self, node: Node, *, as_filter: bool) -> bool:
        return has_object(node, scored=not as_filter)

    def get_schema(self) -> StoredSchema:
        return self._read(lambda _: self._schema)

    def stats(self) -> Stats:
        stats = self._read(lambda engine: engine.stats())
        vectors = stats["vector_fields"].items()
        return Stats(
            stats["document_count"],
            {name: VectorStats(found["count"], found["dimension"]) for name, found in vectors},
        )

    def get_documents(self, document_id: str) -> list[Document]:
        found: list[Document] = self._read(
            lambda engine: self._gate.read(LEXICAL, lambda: engine.get_documents(document_id))
        )
        return [restore(document, self._schema.repairs) for document in found]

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
                lock = self._directory.lock
                self._finish_scans()
                lock.end_write(durably=True)
                with self._gate.writing():
                    with self._abandoning_on_failure(), lock.committing():
                        engine.commit()
                    self._dirty = False
                    if self._has_ghosts():
                        self._stop()
                        self._opened()

    def close(self) -> None:
        with self._turn:
            self._cursors.clear()
            try:
                if self._engine:
                    self.commit()
            finally:
                self._closed = True
                self._stop()
                self._directory.lock.release()

    def create_index(self, schema: StoredSchema) -> None:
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
            if any(field.name in self._directory.read_notes().deleted for field in fields):
                self._rebuild("Reusing a deleted field's name", schema)
            else:
                self._reopen_with(schema)

    def delete_field(self, name: str) -> None:
        """Erase the field's values by a copy or, where the index cannot be copied, hide them."""
        with self._turn, failing_as(f"Cannot write to {self.location}"):
            schema = self.get_schema().without(*self._schema.keys_of(name))
            if name in self._schema.companions:
                self._reopen_with(schema)
                return
            # An engine embedder would be run again on every document.
            if not any(map(schema.engine_embedder, schema.fields.values())):
                with suppress(SchemaError):
                    self._rebuild("Erasing the field", schema)
                    return
            notes = self._directory.read_notes()
            self._directory.write_notes(replace(notes, deleted={*notes.deleted, name}))
            self._reopen_with(schema)

    def update_field(self, field: Field, *, reindex: bool, dry_run: bool) -> FieldChange:
        with self._turn:
            field = _for_release(field)
            change = classify_change(self.get_schema().fields[field.name], field)
            if dry_run:
                return change
            if change == "metadata_only":
                self._reopen_with(self._schema.with_fields([field]))
            elif reindex:
                dropped = [field.name] if change == "destructive" else []
                gone = self._schema.companions_of(field.name) if dropped else ()
                schema = self._schema.without(*gone).with_fields([field])
                self._rebuild(f"This change to {quoted(field.name)}", schema, dropped)
            else:
                raise SchemaError(f"Changing {quoted(field.name)} needs `reindex`.")
            return change

    def disown(self) -> None:
        """In a forked child: leave the engine, its lock and its writes to the parent."""
        self._closed, self._turn = True, threading.RLock()
        if self._engine:
            abandon(self._engine)
            self._engine = None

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
        schema = directory.read_schema()
        self._numbered = self._dirty = False  # Opening commits whatever the log holds.
        with self._gate.writing():
            while not self._engine:
                directory.segments.drop_empty()
                with directory.lock.opening_engine():
                    engine = laurus.Index(str(directory.path))
                    # Only a commit makes the engine note where stored documents lie; until then
                    # every search reads through them. A full disk may refuse this empty one.
                    with suppress(OSError, RuntimeError):
                        engine.commit()
                if self._has_ghosts():
                    engine.close()
                else:
                    self._schema, self._engine = schema, engine

    def _has_ghosts(self) -> bool:
        """Look at the segments after a commit, which may have merged some."""
        segments = self._directory.segments.listed()
        self.may_hold_deleted = any(segment["has_deletions"] for segment in segments)
        return any(not segment["doc_count"] for segment in segments)

    def _finish_scans(self) -> None:
        for cursor in list(self._cursors):
            cursor.read_ahead()

    def _stop(self) -> None:
        engine, self._engine = self._engine, None
        if engine:
            close_when_idle(engine)

    def _reopen_with(self, schema: StoredSchema) -> None:
        self.commit()
        self._finish_scans()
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

    def _rebuild(self, purpose: str, schema: StoredSchema, dropped: Collection[str] = ()) -> None:
        self.commit()
        self._finish_scans()
        old = self._schema
        schema = schema.with_fields(schema.needed_beside_vectors())
        kept = old.fields.keys() & schema.fields.keys() - set(dropped)
        for name in sorted(kept) if self.search(Search(EVERYTHING, 1), old) else ():
            if old.fields[name].indexed and not old.is_always_stored(old.fields[name]):
                raise SchemaError(
                    f"{purpose} means rebuilding the index from its stored values, and those of "
                    f"{quoted(name)} were not stored. Load the documents into a new index."
                )
        fields = schema.fields.values()
        numbers = (f for f in fields if f.kind in FLOATING or f.options.get("multi_valued"))
        schema = schema.with_fields(companion(field.key + EXACT) for field in numbers)
        draft = self._directory.draft
        with failing_as(f"Cannot rebuild {self.location}"):
            try:
                with closing(DirectoryBackend(draft)) as copy:
                    copy.create_index(schema)
                    copy_index(self, copy, kept)
                Directory(draft).write_notes(Notes())
                with self._gate.writing():
                    self._stop()
                self._directory.swap_in_draft()
            finally:
                shutil.rmtree(draft, ignore_errors=True)
        self._opened()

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
    several = field.options.get("multi_valued")
    if defaults is None or (several and "multi_valued" not in defaults):
        kind = f"multi-valued {field.type_name}" if several else field.type_name
        hint = ' Give it the analyzer "list" or "keywords".' * (field.kind == FieldType.TEXT)
        raise SchemaError(f"Field {quoted(field.name)}: the engine has no {kind} fields.{hint}")
    if field.options.get("quantizer") == "Float16":
        raise SchemaError(f"Field {quoted(field.name)}: the embedded engine has no Float16.")
    options = {key: value for key, value in field.options.items() if key not in NEWER_OPTIONS}
    return replace(field, options=options)


def _disown_all() -> None:
    for backend in _BACKENDS:
        backend.disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
