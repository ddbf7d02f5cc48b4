"""A schema, with where and how the cluster holds each of its fields."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from laurus_dsl.engines.opensearch.transport import Json
from laurus_dsl.execute.rows import Document
from laurus_dsl.schema.model import Schema


class Column(Struct, frozen=True):
    #: The cluster's field that clauses, sorts and aggregations read.
    path: str
    #: Its type in the mapping. `micros` is our own: a long of microseconds since 1970.
    type: str
    #: Whether its doc values are the stored values, so that the cluster may sort and group by it.
    is_comparable: bool = False
    #: Whether every value is indexed in full. If not, the client has to test stored values.
    is_whole: bool = True
    is_searchable: bool = True
    #: The tokens with their stop words, where the analyzer drops some.
    words_path: str | None = None
    #: The stems of its words, where the analyzer has a language.
    stems_path: str | None = None
    #: The same instants as a `date`, which knows the calendar but only holds milliseconds.
    calendar_path: str | None = None
    #: The same vectors in the k-NN plugin's graph.
    graph_path: str | None = None
    #: The innermost `nested` object that holds it.
    nested: str | None = None
    #: For text that the cluster analyses, the analyzer's name.
    analyzer: str | None = None
    #: For a keyword, the length past which values are not indexed.
    longest: int | None = None


class Layout(Schema):
    columns: Mapping[str, Column]
    #: Why nothing may be written, if that is so.
    read_only: str | None = None
    #: Whether any field may hold a list, whatever the schema says.
    has_undeclared_lists = False
    #: The sort that orders ties by id. Empty if the cluster cannot afford one.
    id_order: Sequence[Any] = ()
    #: The parts of a query that matches everything while this is the index's schema, and
    #: afterwards nothing, or fails. None if only a fresh look at the mapping can tell.
    guard: Json | None = None

    def fetching(self, names: Sequence[str] | None) -> Json:
        """The part of a search that returns these fields, or all."""
        raise NotImplementedError

    def document_of(self, hit: Json) -> Document:
        raise NotImplementedError
