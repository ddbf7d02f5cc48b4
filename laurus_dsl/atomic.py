"""Writing a file so that it holds either its old content or all of the new."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str], mode: int = 0o666) -> Iterator[BinaryIO]:
    """A draft that takes the place of `path` if the block ends well. `mode` is for a new file."""
    if os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device must stay one.
        with open(path, "wb") as stream:
            yield stream
        return
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".laurus-{os.urandom(6).hex()}.new")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        with suppress(OSError):
            os.unlink(draft)


def remove_drafts(directory: Path) -> None:
    """Clear up after `replacing` in a process that was killed."""
    for draft in directory.glob(".laurus-*.new"):
        draft.unlink(missing_ok=True)


def replace_file(path: Path, content: bytes) -> None:
    """Write `path` so that a crash or a full disk leaves either the old content or the new."""
    with replacing(path) as file:
        file.write(content)
