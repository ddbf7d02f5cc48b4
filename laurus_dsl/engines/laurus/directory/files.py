"""The files of an embedded index: the engine's layout, and our notes beside it."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import msgspec

from laurus_dsl.atomic import remove_drafts, replace_file
from laurus_dsl.engines.laurus.companions import UNSTORED, companion, embedding_marker
from laurus_dsl.engines.laurus.directory.lock import EngineLock
from laurus_dsl.engines.laurus.directory.segments import Segments
from laurus_dsl.engines.laurus.directory.write_log import WriteLog
from laurus_dsl.engines.laurus.stored_schema import StoredSchema
from laurus_dsl.errors import UnavailableError
from laurus_dsl.schema.fields import Embedding

_NOTES_VERSION = 1


class Notes(msgspec.Struct):
    """What we know about an index and the engine does not."""

    version: int = _NOTES_VERSION
    #: Deleted fields whose values are still on disk, and would return under the same name.
    deleted: set[str] = msgspec.field(default_factory=set)
    # The first release kept these here. `read_schema` turns them into companion fields.
    models: dict[str, str] = msgspec.field(default_factory=dict)
    unstored: set[str] = msgspec.field(default_factory=set)


class Directory:
    """An index directory. Reading its files needs the `ProcessLock`, and writing needs it alone."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.schema_file = path / "schema.toml"
        self.store = path / "store"
        #: Where a rebuilt index is made, and where it waits once it is whole.
        self.draft = path / ".rebuilding"
        self._rebuilt = path / ".rebuilt"
        self._notes_file = path / "laurus-dsl.json"
        self.lock = EngineLock(path)
        self.log = WriteLog(self.store)
        self.segments = Segments(self.store)

    @property
    def has_index(self) -> bool:
        return self.schema_file.is_file()

    def is_writable(self) -> bool:
        return all(os.access(path, os.W_OK) for path in (self.path, self.store) if path.exists())

    def is_being_swapped(self) -> bool:
        return self._rebuilt.exists()

    def is_at_rest(self) -> bool:
        """Whether no engine is at work here, and none has left work unfinished."""
        return self.lock.is_clear() and not (self.log.size() or self._is_rebuilding())

    def recover(self) -> None:
        """Clear up after a writer that died, and settle its rebuild."""
        self.lock.clear_dead_engine()
        remove_drafts(self.path)
        shutil.rmtree(self.draft, ignore_errors=True)
        self._finish_swap()

    def _is_rebuilding(self) -> bool:
        return self.draft.exists() or self.is_being_swapped()

    def read_schema(self) -> StoredSchema:
        schema, notes = StoredSchema.from_file(self.schema_file), self.read_notes()
        markers = [companion(name + UNSTORED) for name in notes.unstored & schema.fields.keys()]
        for name in notes.models.keys() & schema.fields.keys() - schema.embeddings.keys():
            markers.append(embedding_marker(name, Embedding(notes.models[name])))
        return schema.with_fields(markers) if markers else schema

    def write_schema(self, schema: StoredSchema) -> None:
        replace_file(self.schema_file, schema.stored_toml())

    def read_notes(self) -> Notes:
        try:
            notes = msgspec.json.decode(self._notes_file.read_bytes(), type=Notes)
        except FileNotFoundError:
            return Notes()
        except msgspec.DecodeError as error:
            raise UnavailableError(
                f"{self._notes_file} is damaged ({error}). It records only facts about "
                "fields; the index opens once you repair or delete it."
            ) from None
        if notes.version > _NOTES_VERSION:
            raise UnavailableError(f"{self.path} was written by a newer laurus-dsl. Upgrade it.")
        return notes

    def write_notes(self, notes: Notes) -> None:
        replace_file(self._notes_file, msgspec.json.encode(notes, order="deterministic"))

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
