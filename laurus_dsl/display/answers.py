"""Running a query and showing all that comes of it, for the command line and the shell."""

import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from laurus_dsl.atomic import replacing
from laurus_dsl.diagnostics import counted, quoted
from laurus_dsl.display.hits import field_order, hit_lines, print_results
from laurus_dsl.display.problems import print_diagnostics, print_lines, printable
from laurus_dsl.display.progress import Progress, no_progress, progress_bar
from laurus_dsl.display.records import write_out
from laurus_dsl.display.summaries import print_count, print_value_counts
from laurus_dsl.errors import EngineError, UsageError
from laurus_dsl.index.results import Hit, Results
from laurus_dsl.plan.columns import names_in
from laurus_dsl.plan.request import Request

if TYPE_CHECKING:
    from laurus_dsl.index.index import Index

EXPORT_FORMATS = ("jsonl", "csv")


def note(text: str, style: str = "dim") -> None:
    """A line for people beside the results, on standard error."""
    sys.stdout.flush()
    if style:
        print_lines([text], style)
    else:
        print(printable(text), file=sys.stderr)


def show_search(index: Index, request: Request, format: str) -> Results:
    results, text, offset = index.search(request), request.text, request.offset
    fields = None if request.fields is None else names_in(request.fields)
    if remark := print_results(results, index.schema, format, fields, offset):
        note(remark)
    print_diagnostics(text, results.diagnostics)
    if not results.hits and not results.more:
        cause = index.why_empty(request)
        note("No results found." if cause or not offset else f"No results after {offset:,}.", "")
        print_diagnostics(text, [cause] if cause else [])
    return results


def show_count(index: Index, request: Request, format: str) -> None:
    count = index.count(request)
    print_count(count, format)
    print_diagnostics(request.text, count.diagnostics)


def show_value_counts(index: Index, field: str, request: Request, format: str) -> None:
    counts = index.count_by(field, request, limit=request.limit)
    print_value_counts(field, counts, format)
    print_diagnostics(request.text, counts.diagnostics)
    if counts.distinct > len(counts.values):
        note(f"The commonest {len(counts.values):,} of {counts.distinct:,} values.")
    if counts.missing:
        note(f"Matches without a value: {counts.missing:,}.")
    elif not counts.distinct:
        note("No results found.", "")


def export(index: Index, request: Request, path: str | None, format: str | None) -> None:
    """Write every match to `path` or standard output."""
    text, fields = request.text, names_in(request.fields or ())
    format = format or ("csv" if path and path.lower().endswith(".csv") else "jsonl")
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

    if path is None:
        write_out(hit_lines(hits(no_progress), names, format), format)
    else:
        try:
            with replacing(os.path.expanduser(path)) as file, progress_bar() as progress:
                file.writelines(hit_lines(hits(progress), names, format))
        except BrokenPipeError:
            raise
        except OSError as error:
            raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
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
