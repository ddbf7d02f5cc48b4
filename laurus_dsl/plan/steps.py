"""A plan is a list of steps, as data: `execute` runs them, and `explain` prints the same ones.

The first step yields rows, and each later one takes the rows before it. Look-ups may come first.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from msgspec import Struct

from laurus_dsl.diagnostics import Diagnostic, quoted
from laurus_dsl.plan.fusion import RRF, Fusion
from laurus_dsl.plan.tree import Bool, Inexact, Node, Separate
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.stages import Aggregate, GroupKey, SortKey

#: One past the usual page, so that the same request shows whether more hits follow.
FIRST_PAGE = 11
#: How many hits of each ranking are fused. The rest follow, the two rankings taking turns.
FUSED = 100


class Action(NamedTuple):
    """One line of `explain`: about `clause` if it has one, and called for by `defects`."""

    words: str
    defects: tuple[str, ...] = ()
    clause: q.Spanned | None = None


class Step(Struct, frozen=True, gc=False):
    def describe(self) -> Iterator[Action]:
        raise NotImplementedError


class Lookup(Step, frozen=True):
    """Asks the index what `clause` stands for. The query is then planned with the answer."""

    clause: q.Leaf


class ReadValue(Lookup, frozen=True):
    """The centre or the query vector that `doc("id")` stands for."""

    reference: q.DocumentValue

    def describe(self) -> Iterator[Action]:
        name = quoted(self.clause.field.name)
        yield Action(f"Look up the {name} of the document {quoted(self.reference.id)}")


class Embed(Lookup, frozen=True):
    def describe(self) -> Iterator[Action]:
        yield Action(f"Embed the text for {quoted(self.clause.field.name)} on the client")


class FindNearest(Lookup, frozen=True):
    clause: q.Nearest
    among: q.Node

    def describe(self) -> Iterator[Action]:
        words = f"find the sphere that holds the nearest {self.clause.count} that pass the rest"
        yield Action(words, (), self.clause)


class Match(Step, frozen=True):
    """The documents that match, best first if `scored`. An engine replaces it with a source."""

    query: q.Node
    scored: bool = False
    #: How many to fetch at first, which can change the order of ties. None if all will be read.
    first_page: int | None = None
    #: Whether an engine whose own scores rank badly should have the client improve on them.
    rescored: bool = False


class Similar(Step, frozen=True):
    """The first `wanted` by the vectors' similarity. An engine replaces it with a source."""

    vectors: Sequence[q.Similar]
    restriction: q.Node | None
    wanted: int
    first_page: int = FIRST_PAGE


class Fuse(Step, frozen=True):
    lexical: Sequence[Step]
    similar: Sequence[Step]
    fusion: Fusion

    def describe(self) -> Iterator[Action]:
        for step in (*self.similar, *self.lexical):
            yield from step.describe()
        fusion = self.fusion
        if isinstance(fusion, RRF):
            how = f"reciprocal rank (k = {fusion.k:g})"
        else:
            weights = f"lexical {fusion.lexical_weight:g}, vector {fusion.vector_weight:g}"
            how = f"weighted sum ({weights})"
        yield Action(f"Fuse the best {FUSED} of each ranking by {how}")


class SideSearch(Node, frozen=True):
    """An exact clause inside a `Filter`, which judges hits by whether `source` finds them."""

    source: Step
    #: Whether the clause reads only stored fields, and so treats alike the hits that look alike.
    on_stored: bool


class Filter(Step, frozen=True):
    """Keeps the rows that pass `test`, a tree of `Checked` and `SideSearch`, and adds its score."""

    test: Bool
    clauses: Sequence[Inexact]
    #: Fetches all the rows again, where a side search is on an unstored field.
    main: Step | None = None

    def describe(self) -> Iterator[Action]:
        for each in self.clauses:
            if isinstance(each, Separate):
                words = "search for it by itself, and match up the hits"
            elif isinstance(each.clause, q.Leaf):
                words = f"check each hit's stored {quoted(each.clause.field.name)}"
            else:
                words = "check each hit's stored values"
            yield Action(words, (each.defect,) if each.defect else (), each.clause)


class Sort(Step, frozen=True):
    """By `keys`, then by id; no value comes last. Only the first `wanted` need be kept."""

    keys: Sequence[SortKey]
    wanted: int | None = None
    #: False for groups, which have no id: their ties stay in the order that they came in.
    by_id: bool = True

    def describe(self) -> Iterator[Action]:
        keys = (f"{key.field.name}{' descending' * key.descending}" for key in self.keys)
        yield Action(f"Order by {', '.join(keys)}{', then id' * self.by_id}")


class NearestFirst(Step, frozen=True):
    centres: Sequence[q.Within | q.Nearest]
    wanted: int | None = None

    def describe(self) -> Iterator[Action]:
        yield Action("Order by distance, then id")


class Page(Step, frozen=True):
    offset: int
    limit: int

    def describe(self) -> Iterator[Action]:
        yield Action(f"Keep hits {self.offset + 1} to {self.offset + self.limit}")


class Count(Step, frozen=True):
    """One row, with the number of rows before it in the column `name`."""

    name: str = "count"

    def describe(self) -> Iterator[Action]:
        yield Action("Count the matches")


class Stats(Step, frozen=True):
    """One row for each group, in ascending order of keys with null last; one in all without keys.

    A row's `document` holds each key's and aggregate's value, as a stored one, under the name of
    its `output`. Its id is empty.
    """

    aggregates: Sequence[Aggregate]
    keys: Sequence[GroupKey] = ()

    def describe(self) -> Iterator[Action]:
        groups = f" for each {field_names(key.output for key in self.keys)}" if self.keys else ""
        yield Action(f"Work out {field_names(each.output for each in self.aggregates)}{groups}")


class Top(Step, frozen=True):
    """Rows of `field`, `value` and `count`: field by field, commonest first, ties by value."""

    fields: Sequence[Field]
    count: int

    def describe(self) -> Iterator[Action]:
        yield Action(f"Count the {self.count:,} commonest values of {field_names(self.fields)}")


class Where(Step, frozen=True):
    """Keeps the rows whose values match, in their order and with their scores."""

    query: q.Node

    def describe(self) -> Iterator[Action]:
        yield Action("keep the rows that match", (), self.query)


class Limit(Step, frozen=True):
    count: int

    def describe(self) -> Iterator[Action]:
        yield Action(f"Keep the first {self.count:,}")


class Window(Step, frozen=True):
    """The first rows of an endless ranking. To read past them makes the answer incomplete."""

    count: int

    def describe(self) -> Iterator[Action]:
        yield Action(f"Read at most the best {self.count:,}")


class Collapse(Step, frozen=True):
    """The first `count` rows of each value, in the order so far. Rows without one are a group."""

    field: Field
    count: int

    def describe(self) -> Iterator[Action]:
        yield Action(f"Keep the first {self.count:,} of each {quoted(self.field.name)}")


class Measure(Step, frozen=True):
    """Gives each row the columns `_score` and, if there are `centres`, `_distance`."""

    centres: Sequence[q.Within | q.Nearest]

    def describe(self) -> Iterator[Action]:
        yield Action(f"Note each hit's score{' and distance' * bool(self.centres)}")


def field_names(fields: Iterable[Field]) -> str:
    return ", ".join(quoted(field.name) for field in fields)


class SentRequest(Struct):
    """A request to an engine, as `explain` shows it."""

    query: str
    limit: int
    offset: int
    vector_fields: list[str]
    #: How many hits came back, if it was sent and they were counted.
    hits: int | None = None


class Plan(Struct, frozen=True, gc=False):
    steps: Sequence[Step]
    #: The engine's own data for the nearest that one request comes to the plan.
    main: Any
    #: Whether that request gives the right hits by itself, ties aside.
    is_one_request: bool


class NeedsLookup(Exception):
    """There is no request until the index has been asked. The message says for what."""


class Dialect(Protocol):
    """The part of an engine that needs no index."""

    def prepare(self, steps: Sequence[Step], schema: Schema, warnings: list[Diagnostic]) -> Plan:
        """Replace the first steps, as many as the engine answers exactly, and keep the rest."""

    def request(self, plan: Plan, schema: Schema) -> Any:
        """The plan's main request, as the engine's client takes it. Raises `NeedsLookup`."""

    def to_json(self, request: Any) -> dict[str, Any]: ...

    def main_request(self, plan: Plan, schema: Schema) -> SentRequest: ...

    def check_schema(self, schema: Schema) -> None:
        """Raise `SchemaError` for what is valid in general, but would harm this engine."""
