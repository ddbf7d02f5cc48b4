"""The engine's own lock, and clearing up after a writer that died.

The engine's lock file is empty and outlives a crash. We hold an OS lock on a file of our own and
write a mark that names it into the engine's file. Whoever gets the OS lock and finds that mark
knows that its writer is gone. Opening and committing also leave a journal until they are done.
"""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from laurus_dsl.atomic import replacing
from laurus_dsl.engines.laurus.directory.process_lock import HeldError
from laurus_dsl.engines.laurus.directory.segments import Segments
from laurus_dsl.engines.laurus.directory.write_log import WriteLog


class EngineLock:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._engines = path / "store" / "engine.lock"
        self._journal = path / "laurus-dsl.journal"
        self._segments = Segments(path / "store")
        self._log = WriteLog(path / "store")
        self._mark = b""

    def belong_to(self, inode: int) -> None:
        """The inode tells our lock file from a new one made after somebody deleted it."""
        self._mark = f"laurus-dsl 1 {inode}\n".encode()

    def is_clear(self) -> bool:
        return not (self._engines.exists() or self._journal.exists())

    def require_no_other_program(self) -> bytes:
        """Returns what the engine's lock file holds after the mark of a dead writer, if any."""
        try:
            content = self._engines.read_bytes()
        except FileNotFoundError:
            return b""
        # An engine that dies as it opens has not been marked yet.
        died_opening = not content and self._journal.exists() and _is_unused(self._engines)
        if not (content.startswith(self._mark) or died_opening):
            raise self._held_by_another()
        return content.removeprefix(self._mark)

    def claim(self) -> None:
        """Make the lock file again, for an engine that stayed open without it."""
        with self.committing():
            try:
                self._engines.touch(exist_ok=False)
            except FileExistsError:
                self._journal.unlink(missing_ok=True)
                raise self._held_by_another() from None
            with suppress(OSError):
                self._write_mark(b"")

    def unclaim(self) -> None:
        self._engines.unlink(missing_ok=True)

    def clear_dead_engine(self) -> None:
        """Undo the write or the commit that an engine of ours did not finish, and unlock."""
        if self.is_clear():
            return
        if (log_size := self.require_no_other_program()).isdigit():
            self._log.cut_back(int(log_size))
        if self._journal.exists() and (journal := self._journal.read_bytes()):
            self._segments.roll_back(msgspec.msgpack.decode(journal))
        self._engines.unlink(missing_ok=True)
        self._journal.unlink(missing_ok=True)

    @contextmanager
    def opening_engine(self) -> Iterator[None]:
        """The engine makes its lock file as it opens, and commits what its log holds."""
        if self._engines.exists():
            raise self._held_by_another()
        with self.committing():
            yield
            # An index on a full disk can still be read. `begin_write` insists on the mark.
            with suppress(OSError):
                self._write_mark(b"")

    @contextmanager
    def committing(self) -> Iterator[None]:
        """Keep what is needed to roll the commit back, until it has succeeded."""
        if self._log.size():
            with replacing(self._journal) as file:
                file.write(msgspec.msgpack.encode(self._segments.snapshot()))
        else:
            with suppress(OSError):
                self._journal.touch()
        yield
        self._journal.unlink(missing_ok=True)

    def begin_write(self) -> None:
        """Note where the log ends, so that a write that never ends can be undone.

        The engine logs a put as a delete and then an insert. Replaying half of one would lose a
        committed document.
        """
        self._write_mark(str(self._log.size()).encode())

    def end_write(self, *, durably: bool = False) -> None:
        self._write_mark(b"", durably)

    def _write_mark(self, suffix: bytes, durably: bool = False) -> None:
        with open(self._engines, "r+b", buffering=0) as file:
            file.truncate(file.write(self._mark + suffix))
            if durably:
                os.fsync(file.fileno())

    def _held_by_another(self) -> HeldError:
        return HeldError(
            f"{self._path} is locked by another program, such as `laurus serve`. Connect to that "
            f"server or stop it. If none is running, delete {self._engines}."
        )


def _is_unused(path: Path) -> bool:
    """Whether it is certain that no process has `path` open, as a live engine has its lock."""
    if sys.platform != "linux":
        return False
    import fcntl

    with suppress(OSError), open(path, "rb") as file:
        # Opening a leased file signals the holder, by default fatally.
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)  # Granted only to a sole user.
        return True
    return False
