"""The lexical segments of an index directory, and the two repairs that we make to them.

Both are made while no engine is open.
"""

import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from laurus_dsl.atomic import replacing


class Segments:
    def __init__(self, store: Path) -> None:
        self._folder = store / "lexical"
        self._manifest = self._folder / "segments.json"
        #: The engine writes this file last, and atomically, when it commits the segments.
        self._metadata = self._folder / "metadata.json"

    def listed(self) -> list[dict[str, Any]]:
        segments: list[dict[str, Any]] = self._read_manifest().get("segments", [])
        return segments

    def document_count(self) -> int:
        """Deleted documents included."""
        return sum(segment["doc_count"] for segment in self.listed())

    def has_empty(self) -> bool:
        """A commit that merges segments may leave one without documents."""
        return any(not segment["doc_count"] for segment in self.listed())

    def drop_empty(self) -> None:
        """Unlist the segments without documents, which invent some when negated (`ghosts`)."""
        manifest = self._read_manifest()
        kept = [segment for segment in manifest.get("segments", ()) if segment["doc_count"]]
        if len(kept) < len(manifest.get("segments", ())):
            with replacing(self._manifest) as file:
                file.write(_framed(msgspec.json.encode({**manifest, "segments": kept})))

    def snapshot(self) -> dict[str, bytes]:
        """The files that a commit changes, by name. All others are only made and deleted."""
        paths = (self._metadata, self._manifest, *self._folder.glob("*.delmap"))
        return {path.name: path.read_bytes() for path in paths if path.exists()}

    def roll_back(self, snapshot: dict[str, bytes]) -> None:
        """Return to `snapshot`, unless the commit that followed it got to its end (`torn-commit`).

        The engine rewrites its lists of deleted documents in place, and takes a torn one for
        empty. Its log still holds the whole commit, which it makes again on opening.
        """
        if not snapshot or self._metadata.read_bytes() != snapshot.get(self._metadata.name):
            return
        present = self.snapshot()
        for name, content in present.items():
            if name not in snapshot:
                (self._folder / name).unlink()
            elif content != snapshot[name]:
                with replacing(self._folder / name) as file:
                    file.write(snapshot[name])

    def _read_manifest(self) -> dict[str, Any]:
        """Empty if it is missing or damaged, which is for the engine to report."""
        with suppress(FileNotFoundError, StopIteration):
            content = self._manifest.read_bytes()
            payload = content[next(n for n, byte in enumerate(content, 1) if byte < 0x80) : -4]
            if _framed(payload) == content:
                return msgspec.json.decode(payload, type=dict[str, Any])
        return {}


def _framed(payload: bytes) -> bytes:
    """A manifest is its length as a varint, then JSON, then a CRC-32."""
    length, head = len(payload), bytearray()
    while length >= 0x80:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*head, length]) + payload + zlib.crc32(payload).to_bytes(4, "little")
