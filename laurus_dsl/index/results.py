"""What searches, counts and scans return."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

from msgspec import Struct

from laurus_dsl.diagnostics import INCOMPLETE, Diagnostic
from laurus_dsl.semantics.query import TypedQuery


def is_complete(diagnostics: Sequence[Diagnostic]) -> bool:
    return all(found.rule != INCOMPLETE for found in diagnostics)


class Hit(Struct):
    id: str
    score: float
    fields: dict[str, Any]
    #: Metres from the centre of the query's distance or nearest clause, if it has one.
    distance: float | None = None


class Results(Struct):
    """One page of hits."""

    hits: list[Hit]
    diagnostics: list[Diagnostic]
    #: Whether there are hits after this page; also true if that could not be ruled out.
    more: bool
    #: What was searched for, to mark matched words by.
    query: TypedQuery

    @property
    def complete(self) -> bool:
        """False if hits may be missing or out of order; `diagnostics` then says why."""
        return is_complete(self.diagnostics)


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
