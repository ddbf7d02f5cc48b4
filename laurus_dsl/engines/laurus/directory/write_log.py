"""The two repairs that we make to the write-ahead log of laurus 0.13.2, while no engine is open."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from laurus_dsl.errors import UnavailableError

_LAST_APPLIED = re.compile(rb'"last_wal_seq":\s*(\d+)')


class WriteLog:
    def __init__(self, store: Path) -> None:
        self._store = store
        self._file = store / "engine.wal"

    def size(self) -> int:
        with suppress(FileNotFoundError):
            return self._file.stat().st_size
        return 0

    def cut_back(self, size: int) -> None:
        if size < self.size():
            os.truncate(self._file, size)

    def last_applied(self) -> int:
        """The highest record number that any part of the index has committed."""
        files = (*self._store.glob("lexical/metadata.json"), *self._store.glob("vector/*/*.json"))
        found = (_LAST_APPLIED.search(file.read_bytes()) for file in files)
        return max((int(match[1]) for match in found if match), default=0)

    @contextmanager
    def continued_numbering(self) -> Iterator[None]:
        """An engine opened here numbers its records after those committed (`log-restart`).

        Left alone it starts again from 1, and recovery skips the numbers that it has seen: a crash
        then drops some writes, and leaves others beside the documents that they replace. This
        record deletes a document that cannot exist. The log must hold nothing still to replay.
        """
        entry = {"Delete": {"doc_id": 0, "external_id": ""}}
        record = msgspec.json.encode({"seq": self.last_applied() + 1, "entry": entry})
        frame = len(record).to_bytes(4, "little") + record
        try:
            self._file.write_bytes(frame)
            yield
        except OSError, UnavailableError:  # Without the record, a full disk can still be read.
            if self.size() <= len(frame):
                self.cut_back(0)
            raise
