"""The tools that write, fetch and delete documents."""

from collections.abc import Callable
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from laurus_dsl.diagnostics import abridged, quoted
from laurus_dsl.display.hits import in_order
from laurus_dsl.errors import DocumentError
from laurus_dsl.index.index import Index
from laurus_dsl.mcp.budget import (
    DEFAULT_MAX_CHARS,
    FieldNames,
    Fields,
    IncludeVectors,
    MaxChars,
    fit,
    is_cut,
    leave_out,
    notes_on,
)
from laurus_dsl.mcp.problems import Problem, problems, reporting
from laurus_dsl.mcp.search_tools import Params, Query
from laurus_dsl.mcp.tool import (
    APPENDS,
    CREATES,
    DESTROYS,
    READS,
    JsonObject,
    Message,
    ToolError,
    read_object,
    tool,
)
from laurus_dsl.mcp.writing import CALL_COMMIT, Written, write
from laurus_dsl.plan.columns import field_named, names_in
from laurus_dsl.schema.documents import validate_id

# Declared as text, but a number is taken too.
type _Id = Annotated[
    Any,
    Meta(
        description="The document's id, which queries call `_id`",
        extra_json_schema={"type": "string"},
    ),
]
type _Document = Annotated[JsonObject | None, Meta(description="Values by field name")]
type _Synonym = Annotated[JsonObject | None, Meta(description="Another name for `document`")]


class Entry(Struct, forbid_unknown_fields=True):
    id: _Id
    document: _Document = None
    fields: _Synonym = None


class Chunks(Struct, omit_defaults=True):
    id: str
    documents: list[Fields]
    vectors_left_out: list[str] | None = None
    next_offset: int | None = None
    notes: list[str] | None = None


class ChunksDeleted(Message):
    chunks_deleted: int


class Deleted(Struct, omit_defaults=True):
    matches: int
    deleted: bool
    message: str
    warnings: list[Problem] | None = None


@tool(DESTROYS, "Failed to put document")
def put_document(
    index: Index, id: _Id, document: _Document = None, fields: _Synonym = None
) -> Written:
    """Store a document in place of all that have its id. Searches see it after `commit`.

    It replaces the whole document, so give every field, vectors included.
    A Geo value is {"lat", "lon"}; a Geo3d {"x", "y", "z"} in ECEF metres or {"lat", "lon", "alt"};
    a DateTime RFC 3339 text or a date; Bytes base64 text; a vector a list of numbers, or text if
    the field has an embedder. A new key adds a field, unless it looks like a slip for one.
    """
    entry = Entry(id, document, fields)
    return _write_one(index, index.put_document, entry, "put (upserted)", replaces=True)


@tool(APPENDS, "Failed to add document")
def add_document(
    index: Index, id: _Id, document: _Document = None, fields: _Synonym = None
) -> Written:
    """Store one more chunk under an id, and keep the others. Searches see it after `commit`.

    Values are written as for put_document.
    """
    return _write_one(index, index.add_document, Entry(id, document, fields), "added as chunk")


@tool(DESTROYS, "Failed to put documents")
def put_documents(index: Index, documents: list[Entry]) -> Written:
    """put_document for many documents at once. If one is refused, none is stored."""
    done = f"{len(documents)} documents put (upserted)."
    return write(index, _pairs(documents), index.put_documents, done, replaces=True)


@tool(APPENDS, "Failed to add documents")
def add_documents(index: Index, documents: list[Entry]) -> Written:
    """add_document for many chunks at once. If one is refused, none is stored."""
    done = f"{len(documents)} documents added as chunks."
    return write(index, _pairs(documents), index.add_documents, done, replaces=False)


@tool(DESTROYS, "Failed to update document")
def update_document(
    index: Index, id: _Id, document: _Document = None, fields: _Synonym = None
) -> Written:
    """Change some fields of a document and keep the rest. Searches see it after `commit`.

    Values are written as for put_document. Null removes a value.
    """
    return _write_one(index, index.update_document, Entry(id, document, fields), "updated")


@tool(READS, "Failed to get documents")
def get_documents(
    index: Index,
    id: _Id,
    fields: FieldNames = None,
    include_vectors: IncludeVectors = False,
    offset: Annotated[int, Meta(ge=0, description="How many chunks to skip")] = 0,
    text_offset: Annotated[
        int, Meta(ge=0, description="How many characters of each text to skip")
    ] = 0,
    max_chars: MaxChars = DEFAULT_MAX_CHARS,
) -> Chunks:
    """Every chunk that has this id, uncommitted ones included. An unknown id has none."""
    chunks, vectors = index.get_documents(id)[offset:], None
    if fields is not None:
        schema = index.get_schema()
        names = [field_named(schema, name, "return").name for name in names_in(fields)]
        chunks = [{name: chunk[name] for name in names if name in chunk} for chunk in chunks]
    elif not include_vectors:
        vectors = leave_out(chunks, index.schema.vector_fields)
    if text_offset:
        chunks = [
            {name: value[text_offset:] if type(value) is str else value for name, value in items}
            for items in map(dict.items, msgspec.to_builtins(chunks))
        ]
    fitted = fit(chunks, [1] * len(chunks), max_chars, shortest=max_chars)
    notes, next_offset = notes_on(fitted), None
    if unsent := len(chunks) - len(fitted.documents):
        next_offset = offset + len(fitted.documents)
        notes.append(f"Chunks that did not fit `max_chars`: {unsent}. Go on from `next_offset`.")
    documents = list(map(in_order, fitted.documents))
    return Chunks(validate_id(id), documents, vectors, next_offset, notes or None)


@tool(DESTROYS, "Failed to delete documents")
def delete_documents(index: Index, id: _Id) -> ChunksDeleted:
    """Delete every chunk that has this id. Call `commit` afterwards."""
    id = validate_id(id)
    if not (chunks := len(index.get_documents(id))):
        return ChunksDeleted(f"There is no document {quoted(id)}, so nothing changed.", 0)
    index.delete_documents(id)
    return ChunksDeleted(abridged(f"Documents '{id}' deleted. {CALL_COMMIT}"), chunks)


@tool(DESTROYS, "Failed to delete by query")
def delete_by_query(
    index: Index,
    query: Query,
    params: Params = None,
    confirm_count: Annotated[
        Annotated[int, Meta(ge=0)] | None, Meta(description="`matches` from the first call")
    ] = None,
) -> Deleted:
    """Delete a query's matches, in two calls. Commits earlier writes first.

    Without `confirm_count` it only counts. Call again with that count to delete, then `commit`.
    Chunks that do not match stay.
    """
    bound = read_object(params or {}, "Invalid params")
    with reporting(index, bound):
        found = index.delete_by_query(
            query, params=bound, confirm=confirm_count or 0, dry_run=not confirm_count
        )
    deleted = bool(confirm_count)
    outcome = f"Deleted. {CALL_COMMIT}" if deleted else "Nothing was deleted: pass `confirm_count`."
    warnings = problems(query, found.diagnostics) or None
    return Deleted(found.count, deleted, f"{found.summary()} {outcome}", warnings)


@tool(CREATES, "Failed to commit")
def commit(index: Index) -> Message:
    """Make the pending writes and deletions durable, and visible to searches."""
    index.commit()
    return Message("Changes committed successfully.")


def _write_one(
    index: Index,
    send: Callable[[str, Fields], None],
    entry: Entry,
    verb: str,
    *,
    replaces: bool = False,
) -> Written:
    pair = entry.id, _values(entry, "Invalid document")
    done = abridged(f"Document '{entry.id}' {verb}.")
    try:
        return write(index, [pair], lambda _: send(*pair), done, replaces=replaces)
    except DocumentError as error:
        raise ToolError(f"Invalid document: {error}") from None


def _pairs(entries: list[Entry]) -> list[tuple[str, Fields]]:
    return [
        (entry.id, _values(entry, f"Invalid batch: documents[{position}]"))
        for position, entry in enumerate(entries)
    ]


def _values(entry: Entry, failure: str) -> Fields:
    given = [one for one in (entry.document, entry.fields) if one is not None]
    given = [one for one in given if one] or given  # A client may fill in the other with `{}`.
    if not given or given[0] != given[-1]:
        raise ToolError(f"{failure}: give its values once, as `document` or as `fields`.")
    values = read_object(given[0], failure)
    for name, value in values.items():
        if is_cut(value):
            raise ToolError(
                f"{failure}: {quoted(name)} is a text that was cut short in a reply, and storing "
                "it would lose the rest. Fetch it whole: get_documents with a larger `max_chars`."
            )
    return values
