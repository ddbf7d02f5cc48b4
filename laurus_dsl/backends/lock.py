"""Owning an index directory, and clearing up after an owner that died.

The engine's lock file is empty and outlives a crash. We hold an OS lock on a file of our own and
write a mark that names it into the engine's file. Whoever gets the OS lock and finds that mark
knows that its writer is gone. Any other lock is left alone.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from laurus_dsl.backends.write_log import WriteLog
from laurus_dsl.errors import UnavailableError


class DirectoryLock:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._ours = FileLock(path / "laurus-dsl.lock", timeout=0, thread_local=False)
        self._engines = path / "store" / "engine.lock"
        self._log = WriteLog(path / "store")
        self._mark = b""

    def acquire(self) -> None:
        try:
            self._ours.acquire()
        except Timeout:
            raise UnavailableError(
                f"{self._path} is open in another laurus-dsl connection. Close that one, "
                "or share the index by running `laurus serve` and connecting to it."
            ) from None
        # The inode tells our lock file from a new one made after somebody deleted it.
        self._mark = f"laurus-dsl 1 {os.stat(self._ours.lock_file).st_ino}\n".encode()
        self.clear_dead_engine()

    def release(self) -> None:
        self._ours.release(force=True)

    def clear_dead_engine(self) -> None:
        """Undo the write that an engine of ours did not finish, and remove its lock."""
        try:
            content = self._engines.read_bytes()
        except FileNotFoundError:
            return
        if not content.startswith(self._mark):
            raise self._held_by_another()
        if (log_size := content.removeprefix(self._mark)).isdigit():
            self._log.cut_back(int(log_size))
        self._engines.unlink()

    @contextmanager
    def opening_engine(self) -> Iterator[None]:
        """Mark the lock file that the engine makes as it opens.

        Opening can take long after a crash, and may itself be killed, so a slow open is marked
        while it runs. Had another program taken the lock first, the engine would fail at once.
        """
        if self._engines.exists():
            raise self._held_by_another()
        slow_open = threading.Timer(0.1, self._try_marking)
        slow_open.start()
        try:
            yield
        finally:
            slow_open.cancel()
            slow_open.join()
        self._try_marking()

    def begin_write(self) -> None:
        """Note where the log ends, so that a write that never ends can be undone.

        The engine logs a put as a delete and then an insert. Replaying half of one would lose a
        committed document.
        """
        self._write_mark(str(self._log.size()).encode())

    def end_write(self, *, durably: bool = False) -> None:
        self._write_mark(b"", durably)

    def _try_marking(self) -> None:
        # An index on a full disk can still be read. `begin_write` insists on the mark.
        with suppress(OSError):
            self._write_mark(b"")

    def _write_mark(self, suffix: bytes, durably: bool = False) -> None:
        with open(self._engines, "r+b", buffering=0) as file:
            file.truncate(file.write(self._mark + suffix))
            if durably:
                os.fsync(file.fileno())

    def _held_by_another(self) -> UnavailableError:
        return UnavailableError(
            f"{self._path} is locked by another program, such as `laurus serve`. Connect to that "
            f"server or stop it. If none is running, delete {self._engines}."
        )
