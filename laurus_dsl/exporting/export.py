"""Run a query and write all its matches, for the command line and the shell."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from copy import replace
from typing import TYPE_CHECKING, BinaryIO

from laurus_dsl.atomic import replacing
from laurus_dsl.diagnostics import counted, quoted
from laurus_dsl.display.answers import note, pipeline_of
from laurus_dsl.display.hits import field_order
from laurus_dsl.display.problems import print_diagnostics
from laurus_dsl.display.progress import Progress, no_progress, progress_bar
from laurus_dsl.display.records import write_out
from laurus_dsl.errors import EngineError, UsageError
from laurus_dsl.exporting.formats import format_for, table_chunks, text_chunks
from laurus_dsl.index.results import Hit
from laurus_dsl.plan.request import Request
from laurus_dsl.schema.fields import ID_FIELD
from laurus_dsl.semantics.columns import with_columns
from laurus_dsl.semantics.stages import DISTANCE, SCORE

if TYPE_CHECKING:
    from laurus_dsl.index.index import Index


def export(index: Index, request: Request, path: str | None, format: str | None) -> None:
    """Write every match, or a pipeline's table, to `path` or standard output."""
    format = format or format_for(path)
    if format == "parquet" and path is None and sys.stdout.isatty():
        raise UsageError("Parquet is not text. Name a file with --output.")
    is_table = pipeline_of(index, request).is_table
    (_export_table if is_table else _export_documents)(index, request, path, format)


def _export_table(index: Index, request: Request, path: str | None, format: str) -> None:
    with progress_bar() as progress:
        request = replace(request, answer="table")
        table = index.query(request, progress=lambda done: progress("Reading", done, None))
    if format == "parquet":
        with _opened(path) as file:
            table.to_polars().write_parquet(file)
    else:
        _write_text(table_chunks(table, format), path, format)
    print_diagnostics(request.text, table.diagnostics)
    rows = counted(len(table.rows), "row")
    if not table.complete:
        raise EngineError(f"Wrote {rows}, which may not be exact.")
    if path is not None:
        note(f"Wrote {rows} to {path}.", "")


def _export_documents(index: Index, request: Request, path: str | None, format: str) -> None:
    text, scan = request.text, index.scan(request)
    columns = index.compile(replace(request, answer="all")).goal.pipeline.columns
    schema = with_columns(index.schema, [ID_FIELD, *columns]) if columns else index.schema
    chosen = [field.name for field in columns] if columns else field_order(schema)
    names = [name for name in chosen if name != "_id"]
    has_measures = SCORE.name in names or DISTANCE.name in names
    written = 0

    def hits(progress: Progress) -> Iterator[Hit]:
        nonlocal written
        for written, hit in enumerate(scan, 1):
            if not written % 1000:
                progress("Exporting", written, None)
            if has_measures and format not in ("json", "jsonl"):  # Those always have them.
                measures = {SCORE.name: hit.score, DISTANCE.name: hit.distance}
                hit.fields |= {name: measures[name] for name in measures if name in names}
            yield hit

    with progress_bar() if path else nullcontext(no_progress) as progress:
        if format == "parquet":
            from laurus_dsl.exporting.parquet import write_parquet

            with _opened(path) as file:
                write_parquet(hits(progress), schema, names, file)
        else:
            _write_text(text_chunks(hits(progress), schema, names, format), path, format)
    print_diagnostics(text, scan.diagnostics)
    unstored = [quoted(name) for name, field in schema.fields.items() if not field.stored]
    if unstored and not columns:
        note(f"Not stored, and so not exported: {', '.join(unstored)}.", "yellow")
    documents = counted(written, "document")
    if not scan.complete:
        raise EngineError(f"Wrote {documents}, which may not be every match.")
    if path is not None:
        only = f", with only {', '.join(names) or 'their ids'}," if columns else ""
        note(f"Wrote {documents} matching {quoted(text)}{only} to {path}.", "")


def _write_text(chunks: Iterable[bytes], path: str | None, format: str) -> None:
    if path is None:
        write_out(chunks, "json" if "json" in format else "csv")
    else:
        with _opened(path) as file:
            file.writelines(chunks)


@contextmanager
def _opened(path: str | None) -> Iterator[BinaryIO]:
    try:
        with (
            replacing(os.path.expanduser(path)) if path else nullcontext(sys.stdout.buffer) as file
        ):
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror or error}.") from None
