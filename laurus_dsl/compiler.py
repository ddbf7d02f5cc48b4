"""The whole pipeline in one place: parse, check, lower."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from string.templatelib import Template
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from laurus_dsl.diagnostics import Diagnostic, Span, quoted
from laurus_dsl.errors import QueryError, UsageError
from laurus_dsl.lowering.fusion import FusionOption, read_fusion
from laurus_dsl.lowering.plan import Plan, lower
from laurus_dsl.lowering.search import Search
from laurus_dsl.lowering.sorting import field_named, read_sort
from laurus_dsl.lowering.spelling import NeedsLookup
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.numbers import as_number
from laurus_dsl.semantics.checker import MAX_BOOST
from laurus_dsl.semantics.query import TypedQuery
from laurus_dsl.semantics.reader import read_query
from laurus_dsl.syntax.templates import bind

if TYPE_CHECKING:
    from laurus_dsl.backends.proto.search_pb2 import SearchRequest

MAX_WINDOW = 10_000
_EMPTY: Mapping[str, Any] = {}


@cache
def _request_builder() -> Callable[[Search, tuple[str, ...]], SearchRequest]:
    from laurus_dsl.lowering.request import to_request  # Embedded searches never load protobuf.

    return to_request


class Compiled(Struct, frozen=True):
    text: str
    schema: Schema
    query: TypedQuery
    plan: Plan
    #: Warnings only: a query with an error does not compile.
    diagnostics: list[Diagnostic]

    @property
    def request(self) -> SearchRequest:
        """The query as one laurus.v1 request.

        Where the plan has further steps (`explain` lists them), this request alone may not give
        the exact answer.
        """
        try:
            return _request_builder()(self.plan.main_search(self.schema), self.schema.vector_fields)
        except NeedsLookup as step:
            message = f"This query has no request until it runs: the first step is to {step}"
            span = Span(0, len(self.text))
            found = Diagnostic(
                "needs-index", "error", span, message, ("`explain` shows its plan.",)
            )
            raise QueryError(self.text, [found]) from None

    def request_json(self) -> dict[str, Any]:
        from google.protobuf.json_format import MessageToDict

        return MessageToDict(self.request, preserving_proto_field_name=True)


class Compiler:
    """Compiles queries for one schema. It keeps no state, so threads may share it.

    `embedded_on_client` names the vector fields whose text the caller can embed itself.
    """

    def __init__(self, schema: Schema, embedded_on_client: Iterable[str] = ()) -> None:
        self.schema = schema
        self._embeddable = {*embedded_on_client} | {
            name for name in schema.vector_fields if schema.engine_embedder(schema.fields[name])
        }

    def compile(
        self,
        text: str | Template,
        params: Mapping[str, Any] | None = None,
        *,
        limit: int = 10,
        offset: int = 0,
        sort: str | Sequence[str] | None = None,
        fusion: FusionOption = None,
        field_boosts: Mapping[str, float] | None = None,
    ) -> Compiled:
        """Raises `QueryError` for a bad query, and `UsageError` for a bad option."""
        schema = self.schema
        if not isinstance(text, str):
            text, params = bind(text, params)
        if type(limit) is not int or type(offset) is not int or limit < 0 or offset < 0:
            raise UsageError("`limit` and `offset` must be whole numbers, zero or more.")
        if offset + limit > MAX_WINDOW:
            raise _past_window(text)
        boosts = self._read_boosts(field_boosts) if field_boosts else _EMPTY
        _, query, diagnostics = read_query(text, schema, params or _EMPTY, boosts, self._embeddable)
        if diagnostics and any(found.severity == "error" for found in diagnostics):
            raise QueryError(text, diagnostics)
        keys = read_sort(sort, schema) if sort else ()
        plan = lower(query, schema, limit, offset, read_fusion(fusion), keys, diagnostics)
        return Compiled(text, schema, query, plan, diagnostics)

    def _read_boosts(self, boosts: Mapping[str, float]) -> dict[str, float]:
        if not isinstance(boosts, Mapping):
            raise UsageError('Field boosts map names to numbers, as in {"title": 2}.')
        factors = {}
        for name, boost in boosts.items():
            field_named(self.schema, name, "boost")
            factor = as_number(boost)
            if factor is None or not 0 <= factor <= MAX_BOOST:
                raise UsageError(f"The boost of {quoted(name)} must be from 0 to {MAX_BOOST:,.0f}.")
            factors[name] = float(factor)
        return factors


def _past_window(text: str) -> QueryError:
    message = f"`offset + limit` is past the limit of {MAX_WINDOW:,}"
    hint = "Use `export` (`scan` in the library) to get every match."
    return QueryError(
        text, [Diagnostic("limit-exceeded", "error", Span(0, len(text)), message, (hint,))]
    )
