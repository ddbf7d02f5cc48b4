"""Load a file into an index: check all of it, change the schema, then write and commit."""

import os
from contextlib import closing, suppress
from typing import TYPE_CHECKING, BinaryIO

from laurus_dsl.diagnostics import quoted
from laurus_dsl.display.problems import listed
from laurus_dsl.display.progress import Progress, no_progress
from laurus_dsl.embedding import DEFAULT_MODEL, Embedder, load_model
from laurus_dsl.errors import DocumentError, SchemaError, UsageError
from laurus_dsl.loading.checking import CheckedFile
from laurus_dsl.loading.options import LoadOptions
from laurus_dsl.loading.report import LoadReport
from laurus_dsl.loading.storing import store
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.validation import validate_schema

if TYPE_CHECKING:
    from laurus_dsl.index.store import Store

_DEFAULTS = LoadOptions()


def open_data(path: str | os.PathLike[str]) -> BinaryIO:
    try:
        return open(os.path.expanduser(path), "rb")
    except OSError as error:
        raise UsageError(f"Cannot read {os.fspath(path)}: {error.strerror}.") from None


def load_file(
    index: Store,
    path: str | os.PathLike[str],
    options: LoadOptions = _DEFAULTS,
    progress: Progress = no_progress,
) -> LoadReport:
    """Load JSON Lines, JSON, CSV or TSV, creating the index if there is none, and commit.

    Bad data raises `DocumentError` with nothing stored. If the engine fails, its error goes on
    to say which documents were stored; a `KeyboardInterrupt` says so in a note.
    """
    with open_data(path) as stream:
        return load_stream(index, stream, os.fspath(path), options, progress)


def load_stream(
    index: Store,
    stream: BinaryIO,
    name: str,
    options: LoadOptions = _DEFAULTS,
    progress: Progress = no_progress,
) -> LoadReport:
    """As `load_file`, from a stream of bytes that messages call `name`."""
    report = LoadReport(name, index.location, dry_run=options.dry_run)
    existing = index.refresh_schema() if index.exists else None
    if existing and options.schema:
        _require_fields(existing, options.schema, index.location)
    elif options.schema:
        validate_schema(options.schema)
        index.engine.check_schema(options.schema)

    def dimension_of(field: str) -> int:
        if field not in index.embedders:
            index.embedders[field] = load_model(DEFAULT_MODEL)
            report.notes.append(f"{quoted(field)} is embedded with {DEFAULT_MODEL}.")
        return _dimension(index.embedders[field])

    with closing(CheckedFile(options, report, lists=index.engine.takes_lists)) as file:
        try:
            given = existing or options.schema
            schema = file.read(stream, given, dimension_of, progress, _size(stream))
            for field, line in file.text_for_vectors.items():
                _require_embedder(index, schema, field, f"{name}, line {line}")
        except KeyboardInterrupt as interrupt:
            interrupt.add_note("Nothing was stored.")
            raise
        if options.dry_run:
            return report
        if existing is None:
            index.create_index(schema)
        else:
            for new in report.inferred:
                index.add_field(new.name, new.to_dict())
        for field, sources in file.embedded.items():
            index.embed_from(field, sources)
        store(index, file, report, progress)
    return report


def check_stream(stream: BinaryIO, name: str, options: LoadOptions = _DEFAULTS) -> LoadReport:
    """Read and check a file against `options.schema`, with no index. Raises only `LaurusError`."""

    def dimension_of(field: str) -> int:
        raise UsageError(f"--embed: declare {quoted(field)} in the schema, or name an index.")

    report = LoadReport(name, dry_run=True)
    with closing(CheckedFile(options, report)) as file:
        file.read(stream, options.schema, dimension_of)
    return report


def _size(stream: BinaryIO) -> int | None:
    with suppress(OSError):
        if stream.seekable():
            return os.fstat(stream.fileno()).st_size
    return None


def _dimension(embedder: Embedder) -> int:
    return len(embedder(["dimension"])[0])


def _require_fields(existing: Schema, wanted: Schema, location: str) -> None:
    differing = [
        name
        for name, field in wanted.fields.items()
        if name not in existing.fields or existing.fields[name].label != field.label
    ]
    if differing:
        raise SchemaError(
            f"{location} already holds an index, which differs from the given schema in "
            f"{listed(differing)}. Leave out --schema, or load into a new index."
        )


def _require_embedder(index: Store, schema: Schema, name: str, where: str) -> None:
    """Load the model now, so that a missing or unfit one stops the load before any write."""
    field = schema.fields[name]
    embedder = index.embedder_for(name) if index.exists else index.embedders.get(name)
    if schema.engine_embedder(field):
        return
    if embedder is None:
        raise DocumentError(
            f"{where}: {quoted(name)} is given text and has no embedder. Pass one, as in "
            f"--embedder {name}={DEFAULT_MODEL}. Nothing was stored."
        )
    if (dimension := _dimension(embedder)) != field.dimension:
        raise UsageError(
            f"{quoted(name)} takes {field.dimension} numbers, and its embedder gives {dimension}. "
            "Nothing was stored."
        )
