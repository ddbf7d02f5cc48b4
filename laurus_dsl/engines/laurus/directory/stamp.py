"""Noticing that another program has changed an index, with one `stat` when none has."""

import os
import time
from contextlib import suppress
from pathlib import Path

_SECOND = 10**9
_MANIFESTS = (
    "schema.toml",
    "store/commit_generation.json",
    "store/lexical/*.json",
    "store/vector/*/*.json",
)


class Stamp:
    """The state of an index at rest. Every engine that opens it makes a lock file in `store/`."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._store = str(directory / "store")
        self._store_time: int | None = None
        self._manifests: dict[Path, tuple[int, bytes]] = {}

    def is_untouched(self) -> bool:
        """True if nothing has opened the index since `renew`. False says nothing."""
        try:
            return os.stat(self._store).st_mtime_ns == self._store_time
        except OSError:
            return False

    def renew(self) -> bool:
        """Take the present state as known. Returns whether it differs from the last."""
        self._store_time = store_time = None
        manifests = {}
        with suppress(FileNotFoundError):
            store_time = os.stat(self._store).st_mtime_ns
            for pattern in _MANIFESTS:
                for file in self._directory.glob(pattern):
                    manifests[file] = file.stat().st_mtime_ns, file.read_bytes()
        # File times move in ticks, of up to two seconds. A change in this tick would not show.
        if store_time is not None and not (self._directory / "store" / "engine.lock").exists():
            tick = _SECOND // 50 if store_time % _SECOND else 2 * _SECOND
            if abs(time.time_ns() - store_time) > tick:
                self._store_time = store_time
        previous, self._manifests = self._manifests, manifests
        return previous != manifests
