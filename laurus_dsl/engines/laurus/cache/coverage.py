"""What the column cache holds, and so which queries it can answer."""

from enum import Enum, auto

from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.matching import why_untestable

_BY_PLACE = (q.Within, q.Box, q.Nearest)


class Gain(Enum):
    """What a query would cost without the cache."""

    #: A few requests to the engine.
    SMALL = auto()
    #: Importing Polars, which is most of the work of loading a saved cache.
    LOAD = auto()
    #: Reading every document, which is most of the work of building a big one.
    SCAN = auto()
    #: Both.
    BUILD = auto()


def cached_fields(schema: Schema) -> list[Field]:
    return [field for field in schema.queryable.values() if field.stored]


def holds_documents(schema: Schema) -> bool:
    """Vectors and bytes would make it many times bigger, so hits that have them are looked up."""
    return not any(f.is_vector or f.kind == FieldType.BYTES for f in schema.fields.values())


def can_answer(query: q.Node, schema: Schema) -> bool:
    return not any(
        isinstance(leaf, _BY_PLACE) or why_untestable(leaf, schema)
        for leaf in q.leaves(query)
        if isinstance(leaf, q.Leaf)
    )
