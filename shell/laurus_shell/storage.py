"""What the shell keeps between runs. Only the owner can read it, and each format has a version."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from platformdirs import user_data_path, user_state_path

from laurus_dsl.atomic import replacing
from laurus_dsl.diagnostics import quoted
from laurus_dsl.display.problems import suggestion
from laurus_dsl.display.records import json_text
from laurus_dsl.errors import UsageError
from laurus_dsl.nesting import parse_json

_VERSION = 1
_OWNER_ONLY = 0o600
_RECALLED_BYTES = 2 << 20
_is_name = re.compile(r"\w[\w.-]{0,99}").fullmatch


class _Entry(msgspec.Struct):
    text: str
    version: int = _VERSION
    time: int = 0


class HistoryFile:
    """JSON Lines that are only ever appended to, so that several shells can share the file."""

    def __init__(self, path: str | None = None) -> None:
        usual = user_state_path("laurus-dsl", appauthor=False) / "history.jsonl"
        self.path = Path(os.path.expanduser(path)) if path else usual

    def recent(self) -> list[str]:
        """The latest entries, oldest first. A damaged line costs only itself."""
        try:
            with open(self.path, "rb") as file:
                file.seek(max(0, os.fstat(file.fileno()).st_size - _RECALLED_BYTES))
                lines = file.readlines()
        except OSError:
            return []
        entries = []
        for line in lines:
            with suppress(ValueError):
                entries.append(msgspec.convert(parse_json(line), _Entry).text)
        return entries

    def append(self, text: str) -> None:
        """Raises `OSError`, or `UnicodeError` for text that is not valid Unicode."""
        line = msgspec.json.encode(_Entry(text, _VERSION, int(time.time()))) + b"\n"
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with open(self.path, "a+b", 0, opener=partial(os.open, mode=_OWNER_ONLY)) as file:
            if self.path.is_file():
                self.path.chmod(_OWNER_ONLY)
                if file.seek(0, os.SEEK_END):
                    file.seek(-1, os.SEEK_END)
                    line = line if file.read(1) == b"\n" else b"\n" + line
            file.write(line)


class _Saved(msgspec.Struct):
    query: str


class SavedQueries:
    """One JSON file. Keys that a later release adds are kept when it is written again."""

    def __init__(self) -> None:
        self.path = user_data_path("laurus-dsl", appauthor=False) / "saved-queries.json"

    def all(self) -> dict[str, str]:
        return {name: entry["query"] for name, entry in sorted(self._read()["queries"].items())}

    def get(self, name: str) -> str:
        queries = self.all()
        if name not in queries:
            hint = suggestion(name, queries, "`\\saved` lists them.")
            raise UsageError(f"There is no saved query {quoted(name)}. {hint}")
        return queries[name]

    def put(self, name: str, query: str) -> str | None:
        """Save a query, and return the one that it replaces."""
        if not _is_name(name):
            raise UsageError(
                f"A name has letters, digits, `_`, `.` and `-`, unlike {quoted(name)}."
            )
        with self._changing() as queries:
            entry = queries.setdefault(name, {})
            old: str | None = entry.get("query")
            entry["query"] = query
        return old

    def remove(self, name: str) -> str:
        with self._changing() as queries:
            old = self.get(name)
            del queries[name]
        return old

    def _read(self) -> dict[str, Any]:
        try:
            data = msgspec.convert(parse_json(self.path.read_bytes()), dict[str, Any])
            if data.get("version") != _VERSION:
                raise ValueError(f"it is not in version {_VERSION} of the format")
            msgspec.convert(data.get("queries"), dict[str, _Saved])
        except FileNotFoundError:
            return {"version": _VERSION, "queries": {}}
        except (OSError, ValueError) as error:
            raise UsageError(f"Cannot read {self.path}, which is left as it is: {error}.") from None
        return data

    @contextmanager
    def _changing(self) -> Iterator[dict[str, Any]]:
        from filelock import FileLock

        try:
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock"), timeout=10, mode=_OWNER_ONLY):
                data = self._read()
                yield data["queries"]
                with replacing(self.path, _OWNER_ONLY) as file:
                    file.write(json_text(data))
        except OSError as error:
            raise UsageError(f"Cannot write {self.path}: {error.strerror or error}.") from None
