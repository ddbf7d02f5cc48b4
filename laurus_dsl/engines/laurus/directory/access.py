"""One connection's engine, and its turns at a directory that other processes use too.

An idle connection keeps its engine and holds no lock. A read takes the shared lock, and opens a
new engine if the index has changed. A write takes the exclusive lock and the engine's own, and
keeps both until the commit.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

import laurus

from laurus_dsl.engines.laurus.directory.files import Directory
from laurus_dsl.engines.laurus.directory.process_lock import ProcessLock
from laurus_dsl.engines.laurus.directory.stamp import Stamp
from laurus_dsl.engines.laurus.directory.view import View
from laurus_dsl.engines.laurus.directory.wheel import (
    Engine,
    abandon,
    close_later,
    close_when_idle,
    failing_as,
)
from laurus_dsl.engines.laurus.gate import Gate
from laurus_dsl.engines.laurus.stored_schema import StoredSchema
from laurus_dsl.errors import NoIndexError, UnavailableError, UsageError

#: How often a connection that keeps reading looks whether anybody waits.
_LOOK_SECONDS = 0.05
#: No other program can open the index and commit to it within this time.
_UNCHANGED_SECONDS = 0.001
_LARGE_DOCUMENTS = 20_000
_ALREADY_HELD = nullcontext()


class Access:
    """`with access.reading()` or `writing()` goes round every use of `opened`."""

    def __init__(self, directory: Directory, location: str, patience: float) -> None:
        self._directory, self._location, self._patience = directory, location, patience
        self.lock = ProcessLock(directory.path)
        self._stamp = Stamp(directory.path)
        #: Held for anything but a read. Taken before the gate, and that before `_state`.
        self.turn = threading.RLock()
        self.gate = Gate()
        self._state = threading.RLock()
        self.engine: Engine = None
        self.schema = StoredSchema({"fields": {}})
        #: Whether there are uncommitted writes.
        self.dirty = False
        #: Whether the open engine's log continues the numbering of earlier runs.
        self.numbered = False
        self.closed = False
        self._is_large = False
        self._view: View | None = None
        #: Whether the engine works on the real files, and whether it has `engine.lock` just now.
        self._in_place = self._claimed = False
        #: The threads and scans that need the lock, and the blocks that work with it.
        self._readers: set[object] = set()
        self._keepers: set[object] = set()
        #: Whether the lock is held, and the engine is known to be up to date.
        self._ready = False
        self._next_look = self._checked_until = 0.0

    def reading(self) -> AbstractContextManager[object]:
        """Keep other processes' writes away."""
        return _ALREADY_HELD if threading.get_ident() in self._readers else self

    def __enter__(self) -> None:
        try:
            if (now := time.monotonic()) > self._next_look and not self.lock.exclusive:
                self._look_round()
            with self._state:
                self._readers.add(threading.get_ident())
                if self._ready:
                    return
                if self.engine and not self._keepers and self.lock.try_sharing():  # noqa: SIM102
                    if self._stamp.is_untouched():
                        self._ready, self._checked_until = True, now + _UNCHANGED_SECONDS
                        return
            self.opened()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *exception: object) -> None:
        self.end_read(threading.get_ident())

    def extend_read(self, reader: object) -> None:
        """Within `reading`: keep the lock after the block, until `end_read`."""
        self._readers.add(reader)

    def end_read(self, reader: object) -> None:
        with self._state:
            self._readers.discard(reader)
            if self._keepers or self.dirty:
                return
            if self.lock.exclusive:
                self._stop_writing()
            if not self._readers:
                self._ready, self._checked_until = False, 0.0
                self.lock.release()

    @contextmanager
    def writing(self, before_waiting: Callable[[], object]) -> Iterator[None]:
        """Keep all other processes away. The index need not exist, but its directory must."""
        with self._keeping_lock():
            with self.turn:
                self.require_unclosed()
                if not self.lock.exclusive:
                    before_waiting()
                    self.lock.give_way()
                    self._wait_for(self._try_writing)
            yield

    def generation(self) -> int:
        # Without an engine there is nothing to check: opening one will change the number.
        if self.engine and time.monotonic() > self._checked_until and not self.lock.exclusive:
            with self.reading():
                # Upstream's tools know nothing of our lock, and may have come during this read.
                if not self._stamp.is_untouched():
                    with self.turn, self._keeping_lock():
                        if not self.lock.exclusive and not self._is_up_to_date():
                            self._wait_for(self._try_reading)
        return self.gate.writes

    def current_schema(self) -> StoredSchema:
        if not (self._ready and self.engine):
            with self.reading():
                self.opened()
        return self.schema

    def opened(self) -> Engine:
        """The engine, once any schema change is over. Opens an index that has appeared."""
        if self._ready and (engine := self.engine):
            return engine
        with self.turn, self._keeping_lock():
            self.require_unclosed()
            if self.lock.exclusive:
                return self.opened_in_place()
            if not (self._ready and self.engine):
                self.require_index()
                self._wait_for(self._try_reading)
            return self.engine

    def opened_in_place(self) -> Engine:
        """Within `writing`: an engine that can write."""
        if not (self.engine and self._in_place):
            self.require_index()
            with failing_as(f"Cannot open {self._location}", UnavailableError):
                self.start()
        return self.engine

    def start(self) -> None:
        """Within `writing`: open the real files anew."""
        self.stop()
        self._start(in_place=True)

    def stop(self, close: Callable[[Engine], None] = close_when_idle) -> None:
        engine, self.engine = self.engine, None
        view, self._view = self._view, None
        claimed, self._claimed, self.numbered = self._claimed, False, False
        if view and not claimed:
            view.remove()  # First, or the engine would remove the lock of whoever has it now.
        if engine:
            (close_when_idle if claimed else close)(engine)
        if view and claimed:
            view.remove()

    def abandon(self) -> None:
        """Treat a failed write as a crash: the next to open the index replays the log."""
        engine, self.engine = self.engine, None
        abandon(engine)
        self.dirty = False
        self.stop()
        self._directory.lock.clear_dead_engine()

    def close(self) -> None:
        with self.turn, self._state:
            self.closed, self._ready, self.dirty = True, False, False
            try:
                self.stop(close_later if self._is_large else close_when_idle)
            finally:
                self.lock.close()

    def disown(self) -> None:
        """In a forked child: leave the engine, its lock and its writes to the parent."""
        self.turn, self._state = threading.RLock(), threading.RLock()
        self.closed, self._ready, self._view = True, False, None
        self.lock.disown()
        if self.engine:
            abandon(self.engine)
            self.engine = None

    def require_unclosed(self) -> None:
        if self.closed:
            raise UsageError(f"The connection to {self._location} is closed.")

    def require_index(self) -> None:
        if not self._directory.has_index:
            raise NoIndexError(f"There is no index in {self._location}. Create one first.")

    @contextmanager
    def _keeping_lock(self) -> Iterator[None]:
        """No read that ends during this block lets the lock go."""
        block = object()
        try:
            with self._state:
                self._keepers.add(block)
            yield
        finally:
            self._keepers.discard(block)
            self.end_read(block)

    def _look_round(self) -> None:
        self.lock.give_way()
        if (view := self._view) and view.is_expired:
            with self.turn, self._keeping_lock():
                if view is self._view and not self.lock.held:
                    self.stop()
        self._next_look = time.monotonic() + _LOOK_SECONDS

    def _wait_for(self, attempt: Callable[[], None]) -> None:
        # The lock is let go on the way, so reads that have begun in other threads must pause.
        was_read, self._ready = self._ready, False
        try:
            with (
                self.gate.writing() if was_read else nullcontext(),
                failing_as(f"Cannot open {self._location}", UnavailableError),
            ):
                try:
                    self.lock.wait_for(attempt, self._patience)
                except BaseException:
                    if was_read or self._claimed:
                        self.stop()
                    raise
        except BaseException:
            self.lock.release()
            raise
        self._ready = True

    def _take(self, *, exclusive: bool) -> None:
        self.lock.take(exclusive=exclusive)
        self._directory.lock.belong_to(self.lock.inode)

    def _is_up_to_date(self) -> bool:
        """With the lock held. Drops an engine that others have committed past."""
        if self._stamp.renew():
            self.stop()
        return bool(self.engine) and self._directory.is_at_rest()

    def _try_reading(self) -> None:
        directory = self._directory
        self._take(exclusive=False)
        self.require_index()
        if self._is_up_to_date():
            return
        directory.lock.require_no_other_program()
        if not directory.is_writable():
            if not self.engine:
                self._start(in_place=False)
            return
        if directory.is_at_rest():
            with suppress(OSError):  # No room for a view, or no links: read as a writer does.
                self.stop()
                self._start(in_place=False)
                return
        self._try_writing()
        self.opened_in_place()

    def _try_writing(self) -> None:
        directory = self._directory
        if not directory.is_writable():
            raise UnavailableError(f"{self._location} is read-only, so it can only be searched.")
        self._take(exclusive=True)
        if not directory.is_at_rest() or (self._view and self._view.is_expired):
            self.stop()
        directory.recover()
        if self.engine and self._in_place:
            directory.lock.claim()
            self._claimed = True
        if self._stamp.renew():
            self.stop()

    def _stop_writing(self) -> None:
        """Give up the engine's lock and keep the engine, which a lone writer will need again."""
        if self._claimed and not self._view:
            if self._readers:
                return
            self.stop()
        # Renewed while the engine's lock still keeps upstream's tools out.
        if self._claimed:
            self._stamp.renew()
            self._claimed = False
            self._directory.lock.unclaim()
        self.lock.downgrade()
        self._ready = self.lock.held

    def _start(self, *, in_place: bool) -> None:
        real = self._directory
        try:
            with self.gate.writing():
                schema = real.read_schema()
                directory, path = (real, self._link()) if in_place else self._mirror()
                self.dirty = False  # Opening commits whatever the log holds.
                while not self.engine:
                    directory.segments.drop_empty()
                    with directory.lock.opening_engine():
                        engine = laurus.Index(str(path))
                        # Only a commit makes the engine note where stored documents lie; until
                        # then every search reads through them. A full disk may refuse this one.
                        with suppress(OSError, RuntimeError):
                            engine.commit()
                    if directory.segments.has_empty():
                        engine.close()
                    else:
                        self._in_place = self._claimed = in_place
                        self._is_large = directory.segments.document_count() > _LARGE_DOCUMENTS
                        self.schema, self.engine = schema, engine
        except BaseException:
            self.stop()
            raise

    def _link(self) -> Path:
        try:
            self._view = View()
            self._view.link_to(self._directory.path)
            return self._view.path
        except OSError:
            self.stop()
            return self._directory.path

    def _mirror(self) -> tuple[Directory, Path]:
        """What a killed writer left in a read-only directory is put right in the copy."""
        if self._directory.is_being_swapped():
            raise UnavailableError(
                f"A rebuild of {self._location} was interrupted. Open it once as a user who may "
                "write to it."
            )
        is_at_rest = self._directory.is_at_rest()
        self._view = View(in_memory=is_at_rest)
        self._view.mirror(self._directory.path, copy_all=not is_at_rest)
        mirror = Directory(self._view.path)
        mirror.lock.belong_to(self.lock.inode)
        mirror.lock.clear_dead_engine()
        return mirror, mirror.path
