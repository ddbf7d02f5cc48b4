"""The commands that open, create and change an index."""

import argparse
import os
import shlex
from typing import Any

import msgspec

from laurus_dsl.cli.parser import Parser
from laurus_dsl.diagnostics import counted, quoted
from laurus_dsl.display.answers import confirm_and_delete, note
from laurus_dsl.display.records import json_text
from laurus_dsl.errors import DocumentError, SchemaError, UsageError
from laurus_dsl.nesting import parse_json
from laurus_dsl.plan.request import Request
from laurus_dsl.schema.model import Schema
from laurus_shell.session import HOW_TO_CONNECT, HOW_TO_CREATE, Session


def connect(session: Session, target: str | None = None) -> None:
    if target and not _is_open(session, target):
        session.connect(target)
    session.reply(describe(session))


def _is_open(session: Session, target: str) -> bool:
    """A second connection would have to wait for our own uncommitted writes."""
    path = os.path.realpath(os.path.expanduser(target))
    index = session.index
    return index is not None and os.path.isdir(path) and os.path.realpath(index.location) == path


def describe(session: Session) -> str:
    index = session.index
    if index is None:
        return f"No index is open. {HOW_TO_CONNECT}"
    if not index.exists:
        return f"There is no index at {index.location} yet. {HOW_TO_CREATE}"
    documents, fields = index.get_stats().document_count, len(index.schema.fields)
    return (
        f"Connected to {index.location}: {counted(documents, 'document')}, "
        f"{counted(fields, 'field')}."
    )


def create_index(session: Session, path: str | None = None) -> None:
    if session.index is not None and session.index.exists:
        raise SchemaError(f"There is already an index at {session.index.location}.")
    schema = Schema.from_file(os.path.expanduser(path)) if path else session.given_schema
    schema = schema or _ask_schema(session)
    index = session.connected_to_create()
    index.create_index(schema)
    session.reply(f"Index created at {index.location}.")


def create_schema(session: Session, path: str) -> None:
    target = os.path.expanduser(path)
    if os.path.lexists(target):
        raise UsageError(f"{path} already exists. Choose another name.")
    if not os.path.isdir(os.path.dirname(target) or "."):
        raise UsageError(f"Cannot write {path}: its directory does not exist.")
    schema = _ask_schema(session).to_dict()
    text = json_text(schema) if path.lower().endswith(".json") else msgspec.toml.encode(schema)
    try:
        with open(target, "xb") as file:
            file.write(text)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    session.reply(f"Schema written to {path}.")


def _ask_schema(session: Session) -> Schema:
    if not session.interactive:
        raise UsageError("A script cannot answer questions. Write `create index SCHEMA_FILE`.")
    from laurus_shell.wizard import ask_schema

    return ask_schema()


def _fields(document_id: str, text: str) -> dict[str, Any]:
    try:
        data = msgspec.convert(parse_json(text), dict[str, Any])
    except ValueError as error:
        raise DocumentError(
            f'A document is JSON such as {{"fields": {{"title": "…"}}}}. {error}.'
        ) from None
    if not (isinstance(data.get("fields"), dict) and data.keys() <= {"id", "fields"}):
        return data
    if str(data.get("id", document_id)) != document_id:
        raise DocumentError(f"The JSON has an id other than {quoted(document_id)}.")
    fields: dict[str, Any] = data["fields"]
    return fields


def put_document(session: Session, document_id: str, text: str) -> None:
    session.connected().put_document(document_id, _fields(document_id, text))
    session.reply(f"Document '{document_id}' put (upserted).")


def add_document(session: Session, document_id: str, text: str) -> None:
    session.connected().add_document(document_id, _fields(document_id, text))
    session.reply(f"Document '{document_id}' added.")


def delete_documents(session: Session, document_id: str) -> None:
    index = session.connected()
    if not index.get_documents(document_id):
        note(f"No document has the id {quoted(document_id)}.", "yellow")
    index.delete_documents(document_id)
    session.reply(f"Documents '{document_id}' deleted.")


def update_document(session: Session, document_id: str, text: str) -> None:
    session.connected().update_document(document_id, _fields(document_id, text))
    session.reply(f"Document '{document_id}' updated.")


def delete_matches(session: Session, query: str) -> None:
    flag, _, rest = query.partition(" ")
    sure = flag == "--yes"
    if sure and not rest.strip():
        raise UsageError("Usage: \\delete --yes QUERY")
    ask = None
    if session.interactive:
        from laurus_shell.wizard import confirm

        ask = confirm
    request = Request(rest if sure else query, session.params)
    session.reply(confirm_and_delete(session.connected(), request, sure=sure, ask=ask))


def add_field(session: Session, name: str, option: str) -> None:
    session.connected().add_field(name, option)
    session.reply(f"Field '{name}' added.")


def delete_field(session: Session, name: str) -> None:
    session.connected().delete_field(name)
    session.reply(f"Field '{name}' deleted.")


def commit(session: Session) -> None:
    session.connected().commit()
    session.reply("Changes committed.")


def load(session: Session, path: str, options: str = "") -> None:
    from laurus_dsl.cli.load import add_load_options, load_options
    from laurus_dsl.display.progress import progress_bar
    from laurus_dsl.loading import load_files

    parser = Parser(add_help=False, exit_on_error=False)
    parser.add_argument("more", nargs="*")
    parser.add_argument("--schema")
    add_load_options(parser)
    try:
        args = parser.parse_args(shlex.split(options))
    except (ValueError, argparse.ArgumentError) as error:
        reason = str(error)[0].lower() + str(error)[1:]
        raise UsageError(f"\\load: {reason}. It takes the options of `laurus-dsl load`.") from None
    schema = Schema.from_file(os.path.expanduser(args.schema)) if args.schema else None
    index = session.connected_to_create()
    chosen = load_options(args, schema or (None if index.exists else session.given_schema))
    with progress_bar() as progress:
        report = load_files(index, [path, *args.more], chosen, progress)
    for line in report.summary().split("\n"):
        session.reply(line)
