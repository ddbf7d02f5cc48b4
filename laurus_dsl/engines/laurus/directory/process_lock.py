"""The OS lock by which processes take turns: many readers, or one writer.

The OS releases it when its holder dies. It is the lock that the first release holds for a whole
connection. Those who wait hold a shared lock on the directory itself, so that others can see them.
"""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from laurus_dsl import deadline
from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import UnavailableError

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.001, 0.02
#: How long a newcomer stands back for those who wait. One of them may have been suspended.
_GIVE_WAY_SECONDS = 0.25

if sys.platform == "win32":
    from filelock import lock_descriptor
    from filelock import unlock_descriptor as _unlock

    def try_lock(descriptor: int, exclusive: bool) -> bool:
        return lock_descriptor(descriptor, blocking=False)  # Readers take turns too.

else:
    import fcntl

    def try_lock(descriptor: int, exclusive: bool) -> bool:
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def _unlock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)


class HeldError(UnavailableError):
    """Somebody else has the index, and may soon be done with it."""


class ProcessLock:
    """Not for several threads at once, apart from `is_awaited` and `give_way`."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._file = directory / "laurus-dsl.lock"
        self._descriptor: int | None = None
        self.inode = 0
        self.held = self.exclusive = False

    def try_sharing(self) -> bool:
        """Take a reader's lock on the file as it was last opened."""
        self.held = self._descriptor is None or try_lock(self._descriptor, False)
        return self.held

    def take(self, *, exclusive: bool) -> None:
        """Raises `HeldError`. A reader's lock is let go first, so another writer may get in."""
        self.close()  # The file may have been replaced.
        self._open()
        if self._descriptor is not None and not try_lock(self._descriptor, exclusive):
            raise HeldError(f"{self._directory} is open in another laurus-dsl connection")
        self.held, self.exclusive = True, exclusive
        if exclusive:
            self._sign(f"{os.getpid()} {os.path.basename(sys.argv[0] if sys.argv else '')}")

    def downgrade(self) -> None:
        self._sign("")
        self.exclusive = False
        if sys.platform != "win32":
            self.try_sharing()

    def release(self) -> None:
        if self.exclusive:
            self._sign("")
        held, self.held, self.exclusive = self.held, False, False
        if held and self._descriptor is not None:
            _unlock(self._descriptor)

    def close(self) -> None:
        self.release()
        self.disown()

    def disown(self) -> None:
        """Close the file without unlocking it, as a forked child must."""
        descriptor, self._descriptor = self._descriptor, None
        self.held = self.exclusive = False
        if descriptor is not None:
            os.close(descriptor)

    def wait_for(self, attempt: Callable[[], object], seconds: float) -> None:
        """Repeat `attempt` while it raises `HeldError`. After `seconds`, say who is in the way."""
        seconds = min(seconds, deadline.remaining())
        end, pause = time.monotonic() + seconds, _SHORTEST_PAUSE
        with ExitStack() as stack:
            in_queue = False
            while True:
                try:
                    attempt()
                    return
                except HeldError as error:
                    by_connection = not self.held
                    self.release()
                    if time.monotonic() >= end:
                        message = f"{error}{self._holder(seconds) if by_connection else ''}"
                        raise UnavailableError(message) from None
                deadline.check()
                if not in_queue:
                    stack.close()
                    in_queue = stack.enter_context(self._queue(exclusive=False))
                time.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)
                if not deadline.remaining():
                    end = 0

    def is_awaited(self) -> bool:
        with self._queue(exclusive=True) as is_empty:
            return not is_empty

    def give_way(self) -> None:
        """Let those who already wait go first."""
        end = time.monotonic() + min(_GIVE_WAY_SECONDS, deadline.remaining() / 2)
        while self.is_awaited() and time.monotonic() < end:
            time.sleep(_SHORTEST_PAUSE)

    @contextmanager
    def _queue(self, *, exclusive: bool) -> Iterator[bool]:
        """Whether the directory could be locked. Where none can be, there is no queue."""
        with ExitStack() as stack:
            locked = True
            with suppress(OSError):
                descriptor = os.open(self._directory, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                if locked := try_lock(descriptor, exclusive):
                    stack.callback(_unlock, descriptor)  # A forked child may have a copy.
            yield locked

    def _open(self) -> None:
        try:
            self._descriptor = os.open(self._file, os.O_RDWR | os.O_CREAT, 0o666)
        except OSError:
            try:
                self._descriptor = os.open(self._file, os.O_RDONLY)
            except FileNotFoundError:
                if os.access(self._directory, os.W_OK):
                    raise
                return  # Only upstream's tools have used this directory, and we may only read it.
        self.inode = os.fstat(self._descriptor).st_ino

    def _sign(self, signature: str) -> None:
        if self._descriptor is not None:
            with suppress(OSError):
                os.lseek(self._descriptor, 0, os.SEEK_SET)
                os.write(self._descriptor, os.fsencode(signature).ljust(100)[:100])

    def _holder(self, seconds: float) -> str:
        """The end of the sentence that `take` began."""
        waited = f"Waited {seconds:.2g} seconds."
        is_read = self.try_sharing()
        self.release()
        signature = ""
        with suppress(OSError):
            signature = self._file.read_text(errors="replace")
        if not is_read and (writer := re.fullmatch(r"(\d+) (.*?) *", signature)):
            return (
                f", process {writer[1]} ({quoted(writer[2])}), which is writing or has "
                f"uncommitted writes. {waited} Commit there, or try again."
            )
        # Readers sign nothing, and nor does the first release. Linux lists them.
        processes = []
        with suppress(OSError):
            listed = rf"FLOCK +\w+ +\w+ +(\d+) +\w+:\w+:{self.inode} "
            processes = re.findall(listed, Path("/proc/locks").read_text())
        who = f", process {', '.join(processes)}" if processes else ""
        if is_read:
            return f"{who}, which is reading it. {waited} Try again."
        return f"{who}. {waited} Close that one, or try again."
