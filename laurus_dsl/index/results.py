"""What searches, counts and scans return."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

from msgspec import Struct, to_builtins

from laurus_dsl.diagnostics import INCOMPLETE, Diagnostic, counted
from laurus_dsl.execute.highlight import Snippet
from laurus_dsl.schema.fields import ID_FIELD, Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics.columns import document_fields
from laurus_dsl.semantics.query import TypedQuery
from laurus_dsl.semantics.stages import DISTANCE, SCORE

if TYPE_CHECKING:
    import polars

_HIGHLIGHTS = Field("_highlights", FieldType.UNKNOWN, {})


def is_complete(diagnostics: Sequence[Diagnostic]) -> bool:
    return all(found.rule != INCOMPLETE for found in diagnostics)


class Hit(Struct):
    id: str
    score: float
    fields: dict[str, Any]
    #: Metres from the centre of the query's distance or nearest clause, if it has one.
    distance: float | None = None
    #: After `| highlight`, the snippets of each field that has a match.
    highlights: dict[str, list[Snippet]] = {}


class Results(Struct):
    """One page of hits."""

    hits: list[Hit]
    diagnostics: list[Diagnostic]
    #: Whether there are hits after this page; also true if that could not be ruled out.
    more: bool
    #: What was searched for, to mark matched words by.
    query: TypedQuery
    #: The columns of `to_polars`, where the query or its options chose them.
    columns: Sequence[Field] | None = None
    schema: Schema | None = None

    def __repr__(self) -> str:
        ids = ", ".join(repr(hit.id[:40]) for hit in self.hits[:3]) + ", …" * (len(self.hits) > 3)
        notes = ", more" * self.more + ", incomplete" * (not self.complete)
        return f"Results({counted(len(self.hits), 'hit')}: [{ids}]{notes})"

    def _repr_html_(self) -> str:
        return self.to_table()._repr_html_()

    def to_table(self) -> Table:
        """A row for each hit: `_id`, `_score`, any `_distance`, and its fields."""
        assert self.schema is not None
        chosen = self.columns and list(
            {f.name: f for f in (ID_FIELD, SCORE, *self.columns)}.values()
        )
        has_distance = any(hit.distance is not None for hit in self.hits)
        fields = chosen or document_columns(self.schema, has_distance)
        pipeline = self.query.pipeline
        return table_of_hits(
            self.hits, fields, self.diagnostics, bool(pipeline and pipeline.highlights)
        )

    def to_polars(self) -> polars.DataFrame:
        return self.to_table().to_polars()

    def to_pandas(self) -> Any:
        return self.to_table().to_pandas()

    @property
    def complete(self) -> bool:
        """False if hits may be missing or out of order; `diagnostics` then says why."""
        return is_complete(self.diagnostics)


class Table(Struct):
    """The rows of any query or pipeline. Every row has every column, None where it has no value."""

    #: The name and type of each column.
    fields: Sequence[Field]
    rows: list[dict[str, Any]]
    diagnostics: list[Diagnostic]
    #: Whether this is a page that has rows after it.
    more: bool = False
    #: Whether the rows are straight from `stats`, so that a key between two has no match.
    is_grouped: bool = False

    @property
    def columns(self) -> list[str]:
        return [field.name for field in self.fields]

    @property
    def complete(self) -> bool:
        return is_complete(self.diagnostics)

    def __repr__(self) -> str:
        names = ", ".join(self.columns[:8]) + ", …" * (len(self.fields) > 8)
        note = "" if self.complete else "; incomplete"
        return f"Table({counted(len(self.rows), 'row')}: {names}{note})"

    def _repr_html_(self) -> str:
        from laurus_dsl.index.notebooks import html_table

        return html_table(self)

    def to_polars(self) -> polars.DataFrame:
        from laurus_dsl.index.notebooks import to_polars

        return to_polars(self)

    def to_pandas(self) -> Any:
        """A pandas `DataFrame`. pandas is not installed with this library."""
        from laurus_dsl.index.notebooks import to_pandas

        return to_pandas(self)


def document_columns(schema: Schema, has_distance: bool) -> list[Field]:
    return [field for field in document_fields(schema, has_distance) if field.stored]


def table_of_hits(
    hits: Iterable[Hit], fields: Sequence[Field], diagnostics: list[Diagnostic], highlighted: bool
) -> Table:
    fields = [*fields, _HIGHLIGHTS] if highlighted else fields
    names, rows = [field.name for field in fields], []
    for hit in hits:
        values = hit.fields | {"_id": hit.id, SCORE.name: hit.score, DISTANCE.name: hit.distance}
        if highlighted:
            values[_HIGHLIGHTS.name] = to_builtins(hit.highlights)
        rows.append({name: values.get(name) for name in names})
    return Table(fields, rows, diagnostics)


class Count(int):
    """A number of matches, which also says whether it is exact."""

    diagnostics: list[Diagnostic]

    def __new__(cls, number: int, diagnostics: Sequence[Diagnostic] = ()) -> Self:
        count = super().__new__(cls, number)
        count.diagnostics = list(diagnostics)
        return count

    @property
    def complete(self) -> bool:
        return is_complete(self.diagnostics)


class ValueCounts(Struct):
    """A field's commonest values among a query's matches, each with its number of documents."""

    values: list[tuple[Any, int]]
    #: How many different values there are, listed or not.
    distinct: int
    #: How many matches have no value.
    missing: int
    diagnostics: list[Diagnostic]

    @property
    def complete(self) -> bool:
        return is_complete(self.diagnostics)


class Scan:
    """Every match of a query, fetched while it is iterated. `complete` is final at the end."""

    def __init__(self, hits: Callable[[], Iterator[Hit]], diagnostics: list[Diagnostic]) -> None:
        self._hits = hits
        self.diagnostics = diagnostics

    def __iter__(self) -> Iterator[Hit]:
        return self._hits()

    @property
    def complete(self) -> bool:
        return is_complete(self.diagnostics)
