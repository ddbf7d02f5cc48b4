"""The files of an embedded index: the engine's layout, and our own two beside it."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from laurus_dsl.errors import UnavailableError
from laurus_dsl.schema.model import Schema

_NOTES_VERSION = 1


class Notes(msgspec.Struct):
    """What we know about an index and the engine does not."""

    version: int = _NOTES_VERSION
    #: The client-side model that filled each vector field.
    models: dict[str, str] = {}
    #: Deleted fields whose values are still on disk, and would return under the same name.
    deleted_fields: list[str] = []


def replace_file(path: Path, content: bytes) -> None:
    """Write `path` so that a crash or a full disk leaves either the old content or the new."""
    draft = path.with_name(f".{path.name}.new")
    try:
        with open(draft, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


class Directory:
    """An index directory. All but `has_index` need the lock that `acquire` takes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.schema_file = path / "schema.toml"
        self.store = path / "store"
        #: Where a rebuilt index is made, and where it waits once it is whole.
        self.draft = path / ".rebuilding"
        self._rebuilt = path / ".rebuilt"
        self._notes_file = path / "laurus-dsl.json"
        self._engine_lock = self.store / "engine.lock"
        self._lock = FileLock(path / "laurus-dsl.lock", timeout=0, thread_local=False)

    @property
    def has_index(self) -> bool:
        return self.schema_file.is_file()

    def acquire(self) -> None:
        """Take the directory, clearing up after a process of ours that died holding it."""
        try:
            self._lock.acquire()
        except Timeout:
            raise UnavailableError(
                f"{self.path} is open in another laurus-dsl connection. Close that one, "
                "or share the index by running `laurus serve` and connecting to it."
            ) from None
        with suppress(FileNotFoundError):
            # We hold the OS lock that the mark names, so whoever left the mark is gone.
            if self._engine_lock.read_bytes() != self._mark():
                raise self.locked_by_another()
            self._engine_lock.unlink()
        shutil.rmtree(self.draft, ignore_errors=True)
        self._finish_swap()

    def release(self) -> None:
        self._lock.release(force=True)

    def locked_by_another(self) -> UnavailableError:
        return UnavailableError(
            f"{self.path} is locked by another program, such as `laurus serve`. Connect to that "
            f"server or stop it. If none is running, delete {self._engine_lock}."
        )

    @contextmanager
    def marking_engine_lock(self) -> Iterator[None]:
        """Around opening the engine: mark the empty lock file that it makes as ours.

        Opening can take long after a crash, and may itself be killed, so a slow open is marked
        while it runs. Had another program held the lock, the engine would have failed at once.
        """
        if self._engine_lock.exists():
            raise self.locked_by_another()
        slow_open = threading.Timer(0.1, self._write_mark)
        slow_open.start()
        try:
            yield
        except BaseException:
            slow_open.cancel()
            slow_open.join()
            with suppress(OSError):
                if self._engine_lock.read_bytes() == self._mark():
                    self._engine_lock.write_bytes(b"")
            raise
        slow_open.cancel()
        self._write_mark()

    def _write_mark(self) -> None:
        # Without the mark (on a full disk, say) a crash only costs a lock to delete by hand.
        with suppress(OSError), open(self._engine_lock, "r+b") as file:
            file.write(self._mark())

    def _mark(self) -> bytes:
        # The inode tells our lock file from a new one made after somebody deleted it.
        return f"laurus-dsl 1 {os.stat(self._lock.lock_file).st_ino}\n".encode()

    def write_schema(self, schema: Schema) -> None:
        replace_file(self.schema_file, schema.to_toml().encode())

    def read_notes(self) -> Notes:
        try:
            notes = msgspec.json.decode(self._notes_file.read_bytes(), type=Notes)
        except FileNotFoundError:
            return Notes()
        except msgspec.DecodeError as error:
            raise UnavailableError(
                f"{self._notes_file} is damaged ({error}). It records only embedding models "
                "and deleted fields; the index opens once you repair or delete it."
            ) from None
        if notes.version > _NOTES_VERSION:
            raise UnavailableError(f"{self.path} was written by a newer laurus-dsl. Upgrade it.")
        return notes

    def write_notes(self, notes: Notes) -> None:
        replace_file(self._notes_file, msgspec.json.encode(notes))

    def swap_in_draft(self) -> None:
        """Make the draft the index. After the first rename, a crash cannot undo it."""
        self.draft.rename(self._rebuilt)
        self._finish_swap()

    def _finish_swap(self) -> None:
        if not self._rebuilt.is_dir():
            return
        rebuilt = Directory(self._rebuilt)
        if rebuilt.store.exists():
            if self.store.exists():
                self.store.rename(self._rebuilt / "replaced")
            rebuilt.store.rename(self.store)
        for file in (rebuilt._notes_file, rebuilt.schema_file):
            with suppress(FileNotFoundError):
                file.replace(self.path / file.name)
        shutil.rmtree(self._rebuilt)
