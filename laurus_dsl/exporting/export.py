"""Run a query and write all its matches, for the command line and the shell."""

import os
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from typing import TYPE_CHECKING

from laurus_dsl.atomic import replacing
from laurus_dsl.diagnostics import counted, quoted
from laurus_dsl.display.answers import note
from laurus_dsl.display.hits import field_order
from laurus_dsl.display.problems import print_diagnostics
from laurus_dsl.display.progress import Progress, no_progress, progress_bar
from laurus_dsl.display.records import write_out
from laurus_dsl.errors import EngineError, UsageError
from laurus_dsl.exporting.formats import format_for, text_chunks
from laurus_dsl.index.results import Hit
from laurus_dsl.plan.columns import names_in
from laurus_dsl.plan.request import Request

if TYPE_CHECKING:
    from laurus_dsl.index.index import Index


def export(index: Index, request: Request, path: str | None, format: str | None) -> None:
    """Write every match to `path` or standard output."""
    text, fields = request.text, names_in(request.fields or ())
    format = format or format_for(path)
    if format == "parquet" and path is None and sys.stdout.isatty():
        raise UsageError("Parquet is not text. Name a file with --output.")
    scan = index.scan(request)
    schema = index.schema
    names = [name for name in dict.fromkeys(fields or field_order(schema)) if name != "_id"]
    written = 0

    def hits(progress: Progress) -> Iterator[Hit]:
        nonlocal written
        for written, hit in enumerate(scan, 1):
            if not written % 1000:
                progress("Exporting", written, None)
            yield hit

    if path is None and format != "parquet":
        spelling = "json" if "json" in format else "csv"
        write_out(text_chunks(hits(no_progress), schema, names, format), spelling)
    else:
        target = replacing(os.path.expanduser(path)) if path else nullcontext(sys.stdout.buffer)
        try:
            with target as file, progress_bar() as progress:
                if format == "parquet":
                    from laurus_dsl.exporting.parquet import write_parquet

                    write_parquet(hits(progress), schema, names, file)
                else:
                    file.writelines(text_chunks(hits(progress), schema, names, format))
        except BrokenPipeError:
            raise
        except OSError as error:
            raise UsageError(f"Cannot write {path}: {error.strerror or error}.") from None
    print_diagnostics(text, scan.diagnostics)
    unstored = [quoted(name) for name, field in schema.fields.items() if not field.stored]
    if unstored and not fields:
        note(f"Not stored, and so not exported: {', '.join(unstored)}.", "yellow")
    documents = counted(written, "document")
    if not scan.complete:
        raise EngineError(f"Wrote {documents}, which may not be every match.")
    if path is not None:
        only = f", with only {', '.join(names) or 'their ids'}," if fields else ""
        note(f"Wrote {documents} matching {quoted(text)}{only} to {path}.", "")
