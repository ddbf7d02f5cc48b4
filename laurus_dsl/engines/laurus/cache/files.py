"""The cache on disk. A file that is missing, damaged or made for other documents is not read."""

import hashlib
import os
import shutil
import sys
import zlib
from contextlib import suppress
from pathlib import Path

from laurus_dsl.atomic import replacing
from laurus_dsl.engines.laurus.directory.files import Directory

FOLDER = "laurus-dsl-cache"
#: Raise this when the files' layout changes, or the tokens of any analyzer do.
_VERSION = 1


class CacheFiles:
    def __init__(self, path: Path) -> None:
        self._directory = Directory(path)
        self._folder = path / FOLDER

    @property
    def exist(self) -> bool:
        return self._folder.exists()

    def document_count(self) -> int:
        """Deleted documents included."""
        return self._directory.segments.document_count()

    def key(self) -> str:
        """Names the committed documents and their schema.

        The engine's commit number is among its metadata, but a rebuilt index can repeat one. Its
        segment files are then other files.
        """
        directory = self._directory
        digest = hashlib.sha256(repr((_VERSION, sys.version_info[:2])).encode())
        digest.update(directory.schema_file.read_bytes())
        changing = directory.segments.snapshot()
        for name, content in sorted(changing.items()):
            digest.update(name.encode() + content)
        for file in sorted(os.scandir(directory.store / "lexical"), key=lambda each: each.name):
            if file.name not in changing:
                digest.update(
                    f"{file.name} {file.stat().st_size} {file.stat().st_mtime_ns}".encode()
                )
        return digest.hexdigest()[:32]

    def holds(self, key: str) -> bool:
        return (self._folder / key).is_dir()

    def read(self, key: str, name: str) -> bytes | None:
        with suppress(OSError), open(self._file(key, name), "rb", buffering=0) as file:
            checksum, content = file.read(4), file.readall()
            if checksum == _checksum(key, name, content):
                return content
        return None

    def write(self, key: str, name: str, content: memoryview) -> None:
        """A full disk or a read-only directory only costs time."""
        with suppress(OSError):
            (self._folder / key).mkdir(parents=True, exist_ok=True)
            (self._folder / ".gitignore").write_text("*\n", encoding="ascii")
            with replacing(self._file(key, name)) as file:
                file.write(_checksum(key, name, content))
                file.write(content)

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _file(self, key: str, name: str) -> Path:
        return self._folder / key / hashlib.sha256(name.encode()).hexdigest()[:16]


def _checksum(key: str, name: str, content: bytes | memoryview) -> bytes:
    return zlib.crc32(content, zlib.crc32(f"{key} {name}".encode())).to_bytes(4)
