"""Running a query and showing all that comes of it, for the command line and the shell."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from laurus_dsl.diagnostics import counted
from laurus_dsl.display.hits import print_results
from laurus_dsl.display.problems import print_diagnostics, print_lines, printable
from laurus_dsl.display.progress import progress_bar
from laurus_dsl.display.summaries import print_count, print_value_counts
from laurus_dsl.errors import UsageError
from laurus_dsl.index.results import Results, Table
from laurus_dsl.plan.request import Request
from laurus_dsl.semantics.stages import NO_STAGES, Pipeline

if TYPE_CHECKING:
    from laurus_dsl.index.index import Index


def note(text: str, style: str = "dim") -> None:
    """A line for people beside the results, on standard error."""
    sys.stdout.flush()
    if style:
        print_lines([text], style)
    else:
        print(printable(text), file=sys.stderr)


def pipeline_of(index: Index, request: Request) -> Pipeline:
    """The stages in the text itself, whatever the options."""
    if "|" not in request.text:
        return NO_STAGES
    return index.compile(Request(request.text, request.params)).goal.pipeline


def show_table(index: Index, request: Request, format: str) -> Table:
    from laurus_dsl.display.tables import print_rows

    with progress_bar() as progress:
        table = index.query(request, progress=lambda done: progress("Reading", done, None))
    if remark := print_rows(table, format, request.offset):
        note(remark)
    print_diagnostics(request.text, table.diagnostics)
    if not table.rows and not table.more:
        _say_why_empty(index, request)
    return table


def show_search(index: Index, request: Request, format: str) -> Results:
    results = index.search(request)
    fields = None if results.columns is None else [field.name for field in results.columns]
    if remark := print_results(results, index.schema, format, fields, request.offset):
        note(remark)
    print_diagnostics(request.text, results.diagnostics)
    if not results.hits and not results.more:
        _say_why_empty(index, request)
    return results


def _say_why_empty(index: Index, request: Request) -> None:
    cause, offset = index.why_empty(request), request.offset
    note("No results found." if cause or not offset else f"No results after {offset:,}.", "")
    print_diagnostics(request.text, [cause] if cause else [])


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


def confirm_and_delete(
    index: Index, request: Request, *, sure: bool, ask: Callable[[str], bool] | None
) -> str:
    """Show how many documents match, delete them if `sure` or if `ask` says so, and say which."""
    found = index.delete_by_query(request, dry_run=True)
    print_diagnostics(request.text, found.diagnostics)
    if not found.count:
        return "Nothing matches, so nothing was deleted."
    note(found.summary(), "")
    documents = counted(found.count, "document")
    if not sure:
        if ask is None:
            raise UsageError("Nothing was deleted. Pass --yes to delete them.")
        if not ask(f"Delete {documents}?"):
            return "Nothing was deleted."
    index.delete_by_query(request, confirm=found.count)
    return f"Deleted {documents}."
