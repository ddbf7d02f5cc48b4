"""Load files into an index: check all of them, change the schema, then write and commit."""

import os
from collections.abc import Sequence
from contextlib import closing, nullcontext
from functools import partial
from typing import TYPE_CHECKING, BinaryIO

from laurus_dsl.diagnostics import counted, quoted
from laurus_dsl.display.progress import Progress, no_progress
from laurus_dsl.errors import UsageError
from laurus_dsl.loading.checking import CheckedRows, Input
from laurus_dsl.loading.destination import Destination
from laurus_dsl.loading.options import LoadOptions
from laurus_dsl.loading.report import LoadReport
from laurus_dsl.loading.storing import store

if TYPE_CHECKING:
    from laurus_dsl.index.index import Index

_DEFAULTS = LoadOptions()


def open_data(path: str | os.PathLike[str]) -> BinaryIO:
    try:
        return open(os.path.expanduser(path), "rb")
    except OSError as error:
        raise UsageError(f"Cannot read {os.fspath(path)}: {error.strerror}.") from None


def file_input(path: str | os.PathLike[str]) -> Input:
    return Input(os.fspath(path), partial(open_data, path))


def stream_input(stream: BinaryIO, name: str) -> Input:
    return Input(name, lambda: nullcontext(stream))


def load_file(
    index: Index,
    path: str | os.PathLike[str],
    options: LoadOptions = _DEFAULTS,
    progress: Progress = no_progress,
) -> LoadReport:
    """Load a data file or a folder of notes, creating the index if there is none, and commit.

    Bad data raises `DocumentError` with nothing stored. If the engine fails, its error goes on
    to say which documents were stored; a `KeyboardInterrupt` says so in a note.
    """
    return load_files(index, [path], options, progress)


def load_files(
    index: Index,
    paths: Sequence[str | os.PathLike[str] | Input],
    options: LoadOptions = _DEFAULTS,
    progress: Progress = no_progress,
) -> LoadReport:
    """As `load_file`, for files that share one schema. If one is bad, none is stored."""
    if not paths or isinstance(paths, str):
        raise UsageError("Give a list of one or more files to load.")
    for path in paths:
        if isinstance(path, Input):
            continue
        if os.path.isdir(os.path.expanduser(path)):
            if len(paths) > 1:
                raise UsageError(f"{os.fspath(path)} is a folder. Load it by itself.")
            from laurus_dsl.loading.folder import load_folder

            return load_folder(index, os.fspath(path), options, progress)
        if os.fspath(path).lower().endswith((".md", ".markdown")) and not options.format:
            raise UsageError(f"{os.fspath(path)} is Markdown. Load the folder that holds it.")
    if options.prune:
        raise UsageError("--prune is for a folder of notes.")
    inputs = [path if isinstance(path, Input) else file_input(path) for path in paths]
    name = inputs[0].name if len(inputs) == 1 else counted(len(inputs), "file")
    report = LoadReport(name, index.location, dry_run=options.dry_run)
    destination = Destination(index, options, report)
    with closing(CheckedRows(options, report)) as rows:
        with destination.checking():
            schema = rows.read(inputs, destination.schema, destination.dimension_of, progress)
            for field, where in rows.text_for_vectors.items():
                destination.require_embedder(schema, field, where)
        if not options.dry_run:
            with destination.writing(schema, rows.embedded):
                store(index, rows, schema, report, progress)
    return report


def load_stream(
    index: Index,
    stream: BinaryIO,
    name: str,
    options: LoadOptions = _DEFAULTS,
    progress: Progress = no_progress,
) -> LoadReport:
    """As `load_file`, from a stream of bytes that messages call `name`."""
    return load_files(index, [stream_input(stream, name)], options, progress)


def check_stream(stream: BinaryIO, name: str, options: LoadOptions = _DEFAULTS) -> LoadReport:
    """Read and check a file against `options.schema`, with no index. Raises only `LaurusError`."""

    def dimension_of(field: str) -> int:
        raise UsageError(f"--embed: declare {quoted(field)} in the schema, or name an index.")

    report = LoadReport(name, dry_run=True)
    with closing(CheckedRows(options, report)) as rows:
        rows.read([stream_input(stream, name)], options.schema, dimension_of)
    return report
