"""The real engine in this process, on a directory that upstream's tools can open too."""

import os
import shutil
import weakref
from collections.abc import Callable, Collection, Iterator, Sequence, Sized
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from laurus_dsl import deadline
from laurus_dsl.diagnostics import quoted
from laurus_dsl.engines.laurus.backend import restored
from laurus_dsl.engines.laurus.companions import EXACT, FLOATING, companion, restore
from laurus_dsl.engines.laurus.counting import count_hits
from laurus_dsl.engines.laurus.directory.access import Access
from laurus_dsl.engines.laurus.directory.files import Directory, Notes
from laurus_dsl.engines.laurus.directory.objects import has_object, to_engine_query
from laurus_dsl.engines.laurus.directory.rebuild import copy_index
from laurus_dsl.engines.laurus.directory.scans import Scans
from laurus_dsl.engines.laurus.directory.wheel import Engine, failing_as, is_failure, reason
from laurus_dsl.engines.laurus.gate import LEXICAL, searchers_of
from laurus_dsl.engines.laurus.lowering.search import Search
from laurus_dsl.engines.laurus.stored_schema import NEWER_OPTIONS, StoredSchema
from laurus_dsl.errors import EngineError, SchemaError, UnavailableError
from laurus_dsl.execute.engine import Stats, Turns, VectorStats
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

    def __init__(self, path: Path, patience: float = 0) -> None:
        """`patience` is how many seconds a call waits for other processes."""
        self.location = str(path)
        self._directory = Directory(path.absolute())
        self._access = access = Access(self._directory, self.location, patience)
        self._gate, self._scans = access.gate, Scans(access)
        self.turns = Turns(access.reading, self._holding, access.lock.is_awaited)
        _BACKENDS.add(self)
        try:
            with failing_as(f"Cannot open {path}", UnavailableError):
                if self._directory.has_index:
                    self.get_schema()
        except BaseException:
            access.close()
            raise

    @property
    def generation(self) -> int:
        return self._access.generation()

    def without_writes(self) -> AbstractContextManager[object]:
        return self._access.turn

    def search(self, search: Search, schema: StoredSchema) -> Sequence[Row]:
        def run(engine: Engine) -> Sequence[Row]:
            query = to_engine_query(search, schema.vector_fields)
            rows: Sequence[Row] = engine.search(query, limit=search.limit, offset=search.offset)
            return rows

        deadline.check()
        return restored(self._read(searchers_of(search), run, "The search failed"), schema)

    def scan(self, node: Node, schema: StoredSchema) -> Iterator[Row]:
        def fetch(limit: int, offset: int) -> Sequence[Row]:
            return self.search(Search(node, limit, offset), schema)

        # A hit's vectors come with it, and take a hundred times the memory of the rest.
        return self._scans.run(fetch, _PAGE // 5 if schema.vector_fields else _PAGE)

    def count(self, node: Node, schema: StoredSchema) -> int:
        return count_hits(
            lambda limit, offset: self.search(Search(node, limit, offset, ranked=False), schema)
        )

    def runs_beside_vectors(self, node: Node, *, as_filter: bool) -> bool:
        return has_object(node, scored=not as_filter)

    def get_schema(self) -> StoredSchema:
        return self._access.current_schema()

    def stats(self) -> Stats:
        stats = self._read(0, lambda engine: engine.stats())
        vectors = stats["vector_fields"].items()
        return Stats(
            stats["document_count"],
            {name: VectorStats(found["count"], found["dimension"]) for name, found in vectors},
        )

    def get_documents(self, document_id: str) -> list[Document]:
        found: list[Document] = self._read(
            LEXICAL, lambda engine: engine.get_documents(document_id)
        )
        return [restore(document, self._access.schema.repairs) for document in found]

    def put_documents(self, documents: Sequence[tuple[str, Document]]) -> None:
        self._write(lambda engine: engine.put_documents(documents))

    def add_documents(self, documents: Sequence[tuple[str, Document]]) -> None:
        self._write(lambda engine: engine.add_documents(documents))

    def delete_documents(self, document_id: str) -> None:
        self._write(lambda engine: engine.delete_documents(document_id))

    def commit(self) -> None:
        access, lock = self._access, self._directory.lock
        with access.turn, failing_as(f"Cannot commit to {self.location}"):
            if not access.dirty:
                if not access.engine:  # Opening commits what a failed engine left in the log.
                    self.get_schema()
                return
            with self._writing():
                self._scans.finish()
                lock.end_write(durably=True)
                with self._gate.writing():
                    with self._abandoning_on_failure(), lock.committing():
                        access.engine.commit()
                    access.dirty = False
                    if self._directory.segments.has_empty():
                        access.start()

    def close(self) -> None:
        with self._access.turn:
            self._scans = Scans(self._access)  # Nobody needs the rest of the open ones.
            try:
                if self._access.engine:
                    self.commit()
            finally:
                self._access.close()

    def create_index(self, schema: StoredSchema) -> None:
        schema = schema.with_fields(map(_for_release, schema.fields.values()))
        access, directory = self._access, self._directory
        with access.turn, failing_as(f"Cannot create an index in {self.location}"):
            access.require_unclosed()
            self._require_no_index()
            directory.path.mkdir(parents=True, exist_ok=True)
            with access.writing(self._scans.finish):
                self._require_no_index()
                try:
                    directory.write_schema(schema)
                    access.start()
                except BaseException:
                    directory.schema_file.unlink(missing_ok=True)
                    shutil.rmtree(directory.store, ignore_errors=True)
                    raise

    def add_fields(self, fields: Sequence[Field]) -> None:
        with self._writing():
            schema = self.get_schema().with_fields(map(_for_release, fields))
            if any(field.name in self._directory.read_notes().deleted for field in fields):
                self._rebuild("Reusing a deleted field's name", schema)
            else:
                self._reopen_with(schema)

    def delete_field(self, name: str) -> None:
        """Erase the field's values by a copy or, where the index cannot be copied, hide them."""
        with self._writing(), failing_as(f"Cannot write to {self.location}"):
            schema = self.get_schema().without(*self._access.schema.keys_of(name))
            if name in self._access.schema.companions:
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
        with self._access.reading() if dry_run else self._writing():
            field = _for_release(field)
            change = classify_change(self.get_schema().fields[field.name], field)
            if dry_run:
                return change
            if change == "metadata_only":
                self._reopen_with(self._access.schema.with_fields([field]))
            elif reindex:
                dropped = [field.name] if change == "destructive" else []
                gone = self._access.schema.companions_of(field.name) if dropped else ()
                schema = self._access.schema.without(*gone).with_fields([field])
                self._rebuild(f"This change to {quoted(field.name)}", schema, dropped)
            else:
                raise SchemaError(f"Changing {quoted(field.name)} needs `reindex`.")
            return change

    def disown(self) -> None:
        self._access.disown()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._access.turn, self._holding():
            yield

    def _holding(self) -> AbstractContextManager[object]:
        self._access.require_unclosed()
        if not self._access.dirty:
            self._access.require_index()
        return self._access.writing(self._scans.finish)

    def _read[T: Sized](self, searchers: int, read: Callable[[Engine], T], failure: str = "") -> T:
        access = self._access
        with access.reading():
            while True:
                engine = access.opened()
                try:
                    return self._gate.read(searchers, partial(read, engine))
                except BaseException as error:
                    if not is_failure(error):
                        raise
                    if engine is access.engine:  # Or else it was reopened under us.
                        failure = failure or f"Cannot read {self.location}"
                        raise EngineError(f"{failure}: {reason(error)}.") from error

    def _write(self, write: Callable[[Engine], None]) -> None:
        """Do all of `write` or, if it fails, none of it."""
        access, directory = self._access, self._directory
        with self._writing(), failing_as(f"Nothing was written to {self.location}"):
            if directory.log.size():
                access.opened_in_place()  # This replays a log that is not our own.
            if not access.numbered and directory.log.last_applied():
                access.stop()
                directory.lock.require_no_other_program()
                with directory.log.continued_numbering():
                    access.opened_in_place()
            engine = access.opened_in_place()
            access.numbered = access.dirty = True
            directory.lock.begin_write()
            with self._gate.writing(), self._abandoning_on_failure():
                write(engine)
            directory.lock.end_write()

    @contextmanager
    def _abandoning_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            if is_failure(error):
                self._access.abandon()
            raise

    def _prepare_change(self) -> None:
        """Leave no write uncommitted, no scan unfinished, and no room for upstream's tools."""
        self._access.opened_in_place()
        self.commit()
        self._scans.finish()

    def _reopen_with(self, schema: StoredSchema) -> None:
        self._prepare_change()
        previous = self._access.schema
        with failing_as(f"The schema of {self.location} was not changed"):
            self._directory.write_schema(schema)
            try:
                self._access.start()
            except BaseException:
                self._directory.write_schema(previous)
                self._access.opened_in_place()
                raise

    def _rebuild(self, purpose: str, schema: StoredSchema, dropped: Collection[str] = ()) -> None:
        self._prepare_change()
        old = self._access.schema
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
                    self._access.stop()
                self._directory.swap_in_draft()
            finally:
                shutil.rmtree(draft, ignore_errors=True)
        self._access.opened_in_place()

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
