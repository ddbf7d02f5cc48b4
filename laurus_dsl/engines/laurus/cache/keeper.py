"""When the column cache is built, updated, saved and thrown away."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING

from laurus_dsl.deadline import Deadline
from laurus_dsl.engines.laurus.backend import Backend
from laurus_dsl.engines.laurus.cache.coverage import Gain
from laurus_dsl.engines.laurus.cache.files import CacheFiles
from laurus_dsl.engines.laurus.lowering.clauses import lower_node
from laurus_dsl.engines.laurus.lowering.leaves import Target
from laurus_dsl.errors import LaurusError
from laurus_dsl.execute.rows import Document, Row
from laurus_dsl.plan.tree import EVERYTHING, Native, any_of, unscored
from laurus_dsl.schema.fields import ID_FIELD
from laurus_dsl.semantics import query as q

if TYPE_CHECKING:
    from laurus_dsl.engines.laurus.cache.columns import Columns

FEWEST_DOCUMENTS = 2_000
#: The engine lists this many documents in about the time that Polars takes to import.
_DOCUMENTS_PER_IMPORT = 25_000
#: Slow answers may add up to this much for each document before the cache is built. That is about
#: a tenth of what building takes, so a connection that asks once never pays.
_PATIENCE = 1.5e-6
_PATIENCE_TO_LOAD = 0.02
_IDS_PER_REQUEST = 250


class ColumnCache:
    """`_columns` are the documents that `_key` names, but for the ids in `_written`."""

    def __init__(self, backend: Backend, path: Path) -> None:
        self._backend, self._files = backend, CacheFiles(path)
        self._columns: Columns | None = None
        self._key = ""
        self._written: set[str] = set()
        self._uncommitted = False
        #: The backend's generation at which the columns were last seen to be right.
        self._current: tuple[int | None, Columns] | None = None
        #: Seconds spent on answers that the cache could have given.
        self.missed = 0.0
        with suppress(OSError):
            if self._files.exist and not self._files.holds(self._files.key()):
                self._files.remove()  # It may hold documents that another tool has deleted.

    def columns(
        self, gain: Gain, missed: float, watched: Callable[[Iterator[Row]], Iterator[Row]]
    ) -> Columns | None:
        """The committed documents, if they are at hand or worth getting."""
        if (current := self._current) and current[0] == self._backend.generation:
            return current[1]
        with self._backend.without_writes(), self._backend.turns.reading():
            if self._uncommitted:
                return None
            generation = self._backend.generation
            try:
                self._catch_up()
                if self._columns is None:
                    self._obtain(gain, missed, watched)
            except OSError:  # The index's files cannot be listed, so there is no key.
                self._drop()
            if self._columns is not None:
                self._current = generation, self._columns
            return self._columns

    @contextmanager
    def writing(self, ids: Iterable[str]) -> Iterator[None]:
        with self._backend.without_writes():
            if not self._uncommitted:
                self._drop_if_stale()
                self._files.remove()
                self._uncommitted, self._current = True, None
            if self._columns is not None:
                self._written.update(ids)
                # Looking up one id costs as much as scanning many documents.
                if len(self._written) > 100 + len(self._columns) // 10:
                    self._drop()
            with self._dropping_on_failure():
                yield

    def commit(self) -> None:
        backend = self._backend
        with backend.without_writes(), self._dropping_on_failure():
            needs_key = self._uncommitted and self._columns is not None
            # No other process may commit before we have the key.
            with backend.turns.writing() if needs_key else nullcontext():
                backend.commit()
                if needs_key:
                    self._key = self._files.key()
            self._uncommitted = False

    @contextmanager
    def _dropping_on_failure(self) -> Iterator[None]:
        """A failed write lets other processes in, whose writes are not among `_written`."""
        try:
            yield
        except BaseException:
            self._drop()
            raise

    @contextmanager
    def changing_schema(self) -> Iterator[None]:
        with self._backend.without_writes():
            self._drop()
            self._files.remove()
            yield

    def close(self) -> None:
        """Save what has been learned since the columns were built or loaded."""
        with self._backend.without_writes():
            with suppress(OSError, LaurusError), ExitStack() as stack:
                if self._columns is not None and not self._uncommitted:
                    with Deadline(0):  # Saving is not worth a wait.
                        stack.enter_context(self._backend.turns.reading())
                    self._catch_up()
                    if self._columns is not None:
                        self._columns.save(self._files, self._key)
            self._drop()

    def _catch_up(self) -> None:
        self._drop_if_stale()
        if self._columns is not None and self._written:
            chunks = self.chunks_of(self._written)
            self._columns = self._columns.updated(chunks)
            self._written = set()

    def chunks_of(self, ids: Collection[str]) -> dict[str, list[Document]]:
        """The documents of these ids, in few requests, since one costs as much as many hits."""
        backend, schema = self._backend, self._backend.get_schema()
        chunks: dict[str, list[Document]] = {id: [] for id in ids}
        clauses = []
        for id in ids:
            clause = lower_node(q.Term(0, 0, ID_FIELD, id), Target(schema, []))
            if isinstance(clause, Native):
                clauses.append(clause)
            else:
                chunks[id] = backend.get_documents(id)
        for batch in batched(clauses, _IDS_PER_REQUEST, strict=False):
            for row in backend.scan(unscored(any_of(batch)), schema):
                chunks[row.id].append(row.document)
        return chunks

    def _drop_if_stale(self) -> None:
        if self._columns is not None:
            self._backend.get_schema()  # Opens the engine, which commits what a crash left.
            if self._key != self._files.key():
                self._drop()
                self._files.remove()

    def _drop(self) -> None:
        self._columns, self._current, self._written, self.missed = None, None, set(), 0.0

    def _obtain(
        self, gain: Gain, missed: float, watched: Callable[[Iterator[Row]], Iterator[Row]]
    ) -> None:
        files, schema = self._files, self._backend.get_schema()
        if (count := files.document_count()) < FEWEST_DOCUMENTS:
            return
        is_big_scan = gain is Gain.SCAN and count >= _DOCUMENTS_PER_IMPORT
        may_build = gain is Gain.BUILD or is_big_scan or missed > count * _PATIENCE
        may_load = (gain is Gain.LOAD or missed > _PATIENCE_TO_LOAD) and files.exist
        if not (may_build or may_load):
            return
        from laurus_dsl.engines.laurus.cache.columns import Columns

        self._key = files.key()
        self._columns = Columns.load(files, self._key, schema)
        if self._columns is None:
            files.remove()
            if may_build:
                self._columns = Columns.of(watched(self._backend.scan(EVERYTHING, schema)), schema)
                self._columns.save(files, self._key)
