"""Private paths to an index, so that many engines can be open on it at once.

An engine makes `store/engine.lock` and rewrites some small files as it opens, and removes the lock
as it closes, whoever has made it by then. Through a view it does neither to the real directory.
"""

import os
import shutil
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from laurus_dsl.engines.laurus.directory.process_lock import try_lock

#: Segments, which the engine writes once and then only reads or deletes.
_IMMUTABLE = (".cfs", ".docs", ".flat", ".hnsw", ".ivf", ".f32")
#: Cleaners of temporary files go by age, so an old view is made anew.
_LIFETIME_SECONDS = 3600
#: Files here cost nothing to sync and remove, which on a disk is most of the time of opening.
_MEMORY = "/dev/shm"
_PREFIX = "laurus-dsl-view-"


class View:
    def __init__(self, *, in_memory: bool = False) -> None:
        parent = _MEMORY if in_memory and os.access(_MEMORY, os.W_OK) else tempfile.gettempdir()
        _remove_orphans(parent)
        self._folder = tempfile.mkdtemp(prefix=_PREFIX, dir=parent)
        self._in_use = _locked(self._folder)
        self._expiry = time.time() + _LIFETIME_SECONDS
        self.path = Path(self._folder, "index")

    @property
    def is_expired(self) -> bool:
        return time.time() > self._expiry or not os.path.lexists(self.path)

    def link_to(self, directory: Path) -> None:
        """Lead to `directory` itself, for an engine that writes."""
        self.path.symlink_to(directory, target_is_directory=True)

    def mirror(self, directory: Path, *, copy_all: bool) -> None:
        """Hold links to the segments of `directory`, and copies of its small files."""
        self.path.mkdir()
        shutil.copyfile(directory / "schema.toml", self.path / "schema.toml")
        if (journal := directory / "laurus-dsl.journal").exists():
            shutil.copyfile(journal, self.path / journal.name)
        if (directory / "store").exists():
            _mirror(str(directory / "store"), str(self.path / "store"), copy_all)

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        if self._in_use is not None:
            os.close(self._in_use)


def _locked(folder: str) -> int | None:
    """A descriptor that holds the folder's lock, if that can be had."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        if try_lock(descriptor, True):
            return descriptor
        os.close(descriptor)
    return None


@cache
def _remove_orphans(parent: str) -> None:
    """Once in a process, remove the views of killed ones. An empty one may not be locked yet."""
    for folder in Path(parent).glob(_PREFIX + "*/"):
        with suppress(OSError):
            was_locked = any(folder.iterdir()) or folder.lstat().st_mtime < time.time() - 60
            if was_locked and (descriptor := _locked(str(folder))) is not None:
                shutil.rmtree(folder, ignore_errors=True)
                os.close(descriptor)


def _mirror(source: str, target: str, copy_all: bool) -> None:
    os.mkdir(target)
    with os.scandir(source) as entries:
        for entry in entries:
            path = os.path.join(target, entry.name)
            if entry.is_dir():
                _mirror(entry.path, path, copy_all)
            elif copy_all or not entry.name.endswith(_IMMUTABLE):
                shutil.copyfile(entry.path, path)
            elif os.access(entry.path, os.R_OK):
                os.symlink(entry.path, path)
            else:
                raise PermissionError(f"{entry.path} may not be read")
