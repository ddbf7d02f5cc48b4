"""The commands that search and describe an index."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from copy import replace
from typing import TYPE_CHECKING

from laurus_dsl.diagnostics import counted, quoted
from laurus_dsl.display import answers, summaries
from laurus_dsl.display.hits import print_hits
from laurus_dsl.display.problems import print_diagnostics, printable
from laurus_dsl.display.records import FOR_PEOPLE, json_lines, json_text, print_json, write_out
from laurus_dsl.errors import UsageError
from laurus_dsl.exporting.export import export as export_matches
from laurus_dsl.index.results import Hit
from laurus_dsl.plan.request import Request
from laurus_shell.session import Session

if TYPE_CHECKING:
    from laurus_dsl.compiler import Compiled


@contextmanager
def _footer(session: Session) -> Iterator[list[str]]:
    """Print the remarks that the block adds, and how long it took."""
    remarks: list[str] = []
    start = time.perf_counter()
    yield remarks
    remarks = remarks if session.interactive else []
    if session.settings.timing:
        remarks.append(f"{(time.perf_counter() - start) * 1000:,.0f} ms")
    if remarks:
        answers.note(" · ".join(remarks))


def query_or_last(session: Session, query: str | None) -> str:
    text = query or session.last_query
    if text is None:
        raise UsageError("Give a query: none has been run yet.")
    return text


def search(session: Session, query: str) -> None:
    session.last_query, session.offset, session.next_offset = query, 0, None
    _show_page(session, query, 0)


def next_page(session: Session) -> None:
    query = query_or_last(session, None)
    if session.next_offset is None:
        answers.note("There are no more hits.", "")
    else:
        _show_page(session, query, session.next_offset)


def previous_page(session: Session) -> None:
    query = query_or_last(session, None)
    if session.offset:
        _show_page(session, query, max(0, session.offset - session.settings.limit))
    else:
        answers.note("This is the first page.", "")


def _request(session: Session, query: str, offset: int = 0) -> Request:
    """The settings `sort` and `fields` name fields of documents, so a table goes without them."""
    request = session.request(query, offset)
    is_table = answers.pipeline_of(session.connected(), request).is_table
    return replace(request, sort=None, fields=None) if is_table else request


def _show_page(session: Session, query: str, offset: int) -> None:
    index, settings = session.connected(), session.settings
    with _footer(session) as remarks:
        request = _request(session, query, offset)
        if answers.pipeline_of(index, request).is_table:
            table = answers.show_table(index, request, settings.format)
            noun, shown, more = "row", len(table.rows), table.more
        else:
            results = answers.show_search(index, request, settings.format)
            noun, shown, more = "hit", len(results.hits), results.more
        end = offset + shown
        session.offset, session.next_offset = offset, end if more else None
        if more:
            remarks += (
                f"{noun.title()}s {offset + 1:,}–{end:,}",
                "\\next for more, \\count for the total",
            )
        elif offset:
            remarks.append(f"{noun.title()}s {offset + 1:,}–{end:,} of {end:,}")
        elif end:
            remarks.append(counted(end, noun))
        if index.uncommitted and shown:
            answers.note("Searches may not see uncommitted writes until `commit`.", "yellow")


def _scope(session: Session, query: str | None, remarks: list[str]) -> str:
    text = query or session.last_query or "*"
    if not query:
        remarks.append(f"Matches of {quoted(text, 40)}")
    return text


def count(session: Session, query: str | None = None) -> None:
    with _footer(session) as remarks:
        text = _scope(session, query, remarks)
        answers.show_count(session.connected(), session.request(text), session.settings.format)


def count_by(session: Session, field: str, query: str | None = None) -> None:
    index, settings = session.connected(), session.settings
    with _footer(session) as remarks:
        text = _scope(session, query, remarks)
        answers.show_value_counts(index, field, session.request(text), settings.format)


def export(session: Session, path: str, query: str | None = None) -> None:
    index = session.connected()
    if session.interactive and os.path.isfile(os.path.expanduser(path)):
        from laurus_shell.wizard import confirm

        if not confirm(f"Replace {printable(path)}?"):
            return
    text = query or session.last_query or "*"
    export_matches(index, _request(session, text), path, None)


def _compiled(session: Session, text: str) -> Compiled:
    if session.index is None and session.given_schema:
        from laurus_dsl.compiler import Compiler

        return Compiler(session.given_schema).compile(session.request(text))
    return session.connected().compile(session.request(text))


def compile_query(session: Session, query: str | None = None) -> None:
    compiled = _compiled(session, query_or_last(session, query))
    print_json(compiled.request_json(), session.settings.format)
    print_diagnostics(compiled.text, compiled.diagnostics)


def explain(session: Session, query: str | None = None) -> None:
    from laurus_dsl.display.explanation import explanation_lines
    from laurus_dsl.index.explain import explain as explain_compiled

    text = query_or_last(session, query)
    if session.index is None:
        explanation = explain_compiled(_compiled(session, text))
    else:
        explanation = session.connected().explain(_request(session, text))
    if session.settings.format in ("json", "jsonl"):
        print_json(explanation, session.settings.format)
    else:
        print(*explanation_lines(explanation), sep="\n")


def schema(session: Session) -> None:
    given = session.given_schema if session.index is None else None
    summaries.print_schema(given or session.connected().get_schema(), session.settings.format)


def schema_json(session: Session) -> None:
    print_json(session.connected().get_schema().to_dict(), session.settings.format)


def stats(session: Session) -> None:
    summaries.print_stats(session.connected().get_stats(), session.settings.format)


def documents(session: Session, document_id: str) -> None:
    index, format = session.connected(), session.settings.format
    chunks = index.get_documents(document_id)
    records = [{"id": document_id, "fields": fields} for fields in chunks]
    if format in ("json", "jsonl"):
        write_out(json_lines(records) if format == "jsonl" else [json_text(records)])
    else:
        hits = [Hit(document_id, 0.0, fields) for fields in chunks]
        print_hits(hits, index.schema, "vertical" if format in FOR_PEOPLE else format)
    if not chunks:
        session.reply(f"No documents found for id '{document_id}'.")
