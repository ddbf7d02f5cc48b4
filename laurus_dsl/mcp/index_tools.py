"""The tools for connecting, and for an index's schema."""

from typing import Annotated, Any, NotRequired, TypedDict, cast

from msgspec import Meta, Struct

from laurus_dsl.index.index import Index
from laurus_dsl.mcp.session import Session
from laurus_dsl.mcp.tool import (
    CONNECTS,
    CREATES,
    DESTROYS,
    READS,
    JsonObject,
    Message,
    read_object,
    tool,
)
from laurus_dsl.schema.changes import FieldChange

type _FieldName = Annotated[str, Meta(description="The field's name")]
type _FieldOption = Annotated[
    JsonObject,
    Meta(
        description='The type and its options, such as {"Text": {"analyzer": "universal"}}. '
        "create_index lists the types and analyzers"
    ),
]
_BAD_OPTION = "Failed to parse field_option_json"


class IndexStats(Struct):
    document_count: int
    vector_fields: list[str]


class SchemaJson(TypedDict):
    fields: dict[str, Any]
    default_fields: list[str]
    dynamic_field_policy: str
    analyzers: NotRequired[dict[str, Any]]
    embedders: NotRequired[dict[str, Any]]


class FieldsChanged(Message):
    fields: list[str]


class FieldUpdated(Struct):
    message: str
    classification: FieldChange
    fields: list[str]


@tool(CONNECTS, "Failed to connect")
def connect(
    session: Session,
    endpoint: Annotated[str, Meta(description="A URL such as http://localhost:50051")],
) -> Message:
    """Connect to a running laurus server, or switch to another one.

    Not needed if the other tools already work. Pending writes to the old index are committed.
    If the server does not answer, the old connection stays. An OpenSearch index is named as in
    opensearch+http://localhost:9200/books, and is sent no login.
    """
    trouble = session.connect(endpoint)
    connected = f"Connected to laurus-server at {endpoint.strip()}."
    return Message(f"{connected} {trouble}" if trouble else connected)


@tool(CREATES, "Failed to create index")
def create_index(
    index: Index, schema_json: Annotated[JsonObject, Meta(description="The schema")]
) -> Message:
    """Create the index. Fails if there already is one.

    A schema: {"fields": {"title": {"Text": {}}, "tag": {"Text": {"analyzer": "keyword"}},
    "year": {"Integer": {}}, "embedding": {"Hnsw": {"dimension": 384}}},
    "default_fields": ["title"]}.
    The types are Text, Integer, Float, Boolean, DateTime, Geo, Geo3d, Bytes and, for vectors,
    Flat, Hnsw and Ivf. "dynamic_field_policy" says what becomes of an undeclared field:
    "Dynamic" (the default) adds it, "Strict" refuses the document and "Ignore" drops the field.
    Every index also has the keyword field `_id`, which is not declared.

    A Text field's "analyzer": "universal" (words of any script), "universal:CODE" (also the word
    forms of a language, as in "universal:en"), "list" or "list:CODE" (the same for a list of
    texts), "keyword" (one exact value), "keywords" (a list of exact values) or "standard" (the
    default, which drops English stop words). Or name a custom one, defined beside "fields":
    "analyzers": {"codes": {"tokenizer": {"type": "whitespace"},
    "token_filters": [{"type": "lowercase"}]}}.
    """
    index.create_index(read_object(schema_json, "Failed to parse schema JSON"))
    return Message(f"Index created successfully at {index.location}.")


@tool(READS, "Failed to get index stats")
def get_stats(index: Index) -> IndexStats:
    """The number of documents, each chunk counted, and the names of the vector fields."""
    stats = index.get_stats()
    return IndexStats(stats.document_count, sorted(stats.vector_fields))


@tool(READS, "Failed to get schema")
def get_schema(index: Index) -> SchemaJson:
    """Every field with its type and options. Read this before writing a query.

    The document's id is the keyword field `_id`, which is not listed. A Text field's `analyzer`
    says how it matches: `keyword` and `keywords` by whole values, and the others by words.
    `analyzers` defines the custom ones.
    """
    return cast(SchemaJson, index.get_schema().to_dict())


@tool(CREATES, "Failed to add field")
def add_field(index: Index, name: _FieldName, field_option_json: _FieldOption) -> FieldsChanged:
    """Add a field to the schema. Commits pending writes."""
    index.add_field(name, read_object(field_option_json, _BAD_OPTION))
    return FieldsChanged(f"Field '{name}' added.", sorted(index.schema.fields))


@tool(DESTROYS, "Failed to delete field")
def delete_field(index: Index, name: _FieldName) -> FieldsChanged:
    """Remove a field, which puts its values out of reach. Commits pending writes."""
    index.delete_field(name)
    return FieldsChanged(f"Field '{name}' deleted.", sorted(index.schema.fields))


@tool(DESTROYS, "Failed to update field")
def update_field(
    index: Index,
    name: _FieldName,
    field_option_json: _FieldOption,
    reindex: Annotated[bool, Meta(description="Allow rebuilding or discarding its data")] = False,
    dry_run: Annotated[bool, Meta(description="Only classify the change")] = False,
) -> FieldUpdated:
    """Replace a field's type and all its options. Commits pending writes.

    A change is `metadata_only`, `reindex` (the field is rebuilt) or `destructive` (its values are
    discarded). The last two need `reindex`. Try `dry_run` first.
    """
    option = read_object(field_option_json, _BAD_OPTION)
    change = index.update_field(name, option, reindex=reindex, dry_run=dry_run)
    done = f"Field '{name}' updated successfully."
    message = f"Dry run: change to field '{name}' classified." if dry_run else done
    return FieldUpdated(message, change, sorted(index.schema.fields))
