"""The typed stages of a pipeline. A column is described by a `Field`, whatever made it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from laurus_dsl.schema.fields import ORDERED_KINDS, Field
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q

#: The types whose values can be compared and counted.
SCALAR_KINDS = frozenset({FieldType.TEXT, FieldType.BOOLEAN, *ORDERED_KINDS})
SCORE = Field("_score", FieldType.FLOAT, {})
DISTANCE = Field("_distance", FieldType.FLOAT, {})
COUNT = Field("count", FieldType.INTEGER, {})

type AggregateFunction = Literal["count", "distinct", "sum", "avg", "min", "max", "percentile"]


class SortKey(NamedTuple):
    field: Field
    descending: bool


class Aggregate(Struct, frozen=True):
    """Skips missing values, and takes in every item of a list. Only counts are never null."""

    output: Field
    function: AggregateFunction
    #: None for the count of rows.
    field: Field | None = None
    #: From 0 to 100, interpolated linearly. A median is the 50th percentile.
    percent: float = 50


class Bucket(Struct, frozen=True):
    """Ranges of one width, counted from 0 or from 1970. Weeks start on Monday."""

    width: float
    #: One of `s m h d w M y` for a date, and empty for a number.
    unit: str = ""
    zone: str = "UTC"


class GroupKey(Struct, frozen=True):
    """A field's value, or the start of its bucket. A list counts under each distinct one."""

    output: Field
    field: Field
    bucket: Bucket | None = None


class Stats(Struct, frozen=True):
    aggregates: Sequence[Aggregate]
    keys: Sequence[GroupKey] = ()


class Top(Struct, frozen=True):
    fields: Sequence[Field]
    count: int


class Where(Struct, frozen=True):
    query: q.Node


class Sort(Struct, frozen=True):
    keys: Sequence[SortKey]


class Limit(Struct, frozen=True):
    count: int


class Collapse(Struct, frozen=True):
    field: Field
    count: int


type Stage = Stats | Top | Where | Sort | Limit | Collapse


class Pipeline(Struct, frozen=True):
    """`fields` and `highlight` change no row, so they show only in the shape of the output."""

    stages: Sequence[Stage] = ()
    #: The columns of the output. None for documents with all that they hold.
    columns: Sequence[Field] | None = None
    highlights: Sequence[Field] = ()
    #: Which of `_score` and `_distance` are named.
    measures: frozenset[str] = frozenset()
    #: Whether the rows are groups, not documents.
    is_table: bool = False


NO_STAGES = Pipeline()
