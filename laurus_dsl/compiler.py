"""From text to a plan, in one place: parse, check, plan, and let the engine take its share."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Unpack

from msgspec import Struct

from laurus_dsl.diagnostics import Diagnostic, Span, quoted
from laurus_dsl.engines import default_dialect
from laurus_dsl.errors import QueryError, UsageError
from laurus_dsl.nesting import check_nesting
from laurus_dsl.plan.columns import field_named, with_options
from laurus_dsl.plan.fusion import read_fusion
from laurus_dsl.plan.planner import Goal, lookups, plan_steps
from laurus_dsl.plan.request import RANKINGS, Options, Params, Query, as_request
from laurus_dsl.plan.steps import Dialect, NeedsLookup, Plan
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.numbers import as_number
from laurus_dsl.semantics.checker import MAX_BOOST
from laurus_dsl.semantics.query import TypedQuery
from laurus_dsl.semantics.reader import read_query
from laurus_dsl.semantics.stages import NO_STAGES

if TYPE_CHECKING:
    from laurus_dsl.semantics.synonyms import Synonyms

MAX_WINDOW = 10_000
_EMPTY: Mapping[str, Any] = {}


class Compiled(Struct, frozen=True):
    text: str
    schema: Schema
    query: TypedQuery
    goal: Goal
    plan: Plan
    #: Warnings only: a query with an error does not compile.
    diagnostics: list[Diagnostic]
    dialect: Dialect

    @property
    def request(self) -> Any:
        """The query as one request of the engine's: for laurus, a `laurus.v1.SearchRequest`.

        Where the plan has further steps (`explain` lists them), this request alone may not give
        the exact answer.
        """
        try:
            return self.dialect.request(self.plan, self.schema)
        except NeedsLookup as step:
            message = f"This query has no request until it runs: the first step is to {step}"
            raise _refusal("needs-index", self.text, message, "`explain` shows its plan.") from None

    def request_json(self) -> dict[str, Any]:
        return self.dialect.to_json(self.request)


class Compiler:
    """Compiles queries for one schema. It keeps no state, so threads may share it.

    `embedded_on_client` names the vector fields whose text the caller can embed itself.
    """

    def __init__(
        self,
        schema: Schema,
        embedded_on_client: Iterable[str] = (),
        dialect: Dialect | None = None,
        synonyms: Synonyms | None = None,
    ) -> None:
        self._dialect = dialect or default_dialect()
        self.schema, self.synonyms = schema, synonyms
        self._embeddable = {*embedded_on_client} | {
            name for name in schema.vector_fields if schema.engine_embedder(schema.fields[name])
        }

    def compile(self, text: Query, params: Params = None, **options: Unpack[Options]) -> Compiled:
        """Raises `QueryError` for a bad query, and `UsageError` for a bad option."""
        request, schema = as_request(text, params, options), self.schema
        text, limit, offset = request.text, request.limit, request.offset
        if type(limit) is not int or type(offset) is not int or limit < 0 or offset < 0:
            raise UsageError("`limit` and `offset` must be whole numbers, zero or more.")
        if offset + limit > MAX_WINDOW:
            message = f"`offset + limit` is past the limit of {MAX_WINDOW:,}"
            hint = "Use `export` (`scan` in the library) to get every match."
            raise _refusal("limit-exceeded", text, message, hint)
        if request.ranking is not None and request.ranking not in RANKINGS:
            raise UsageError(f"`ranking` is {' or '.join(RANKINGS)}.")
        if params := request.params:
            check_nesting(params, UsageError)
        boosts = self._read_boosts(request.field_boosts) if request.field_boosts else _EMPTY
        _, query, diagnostics = read_query(text, schema, params or _EMPTY, boosts, self._embeddable)
        if diagnostics and any(found.severity == "error" for found in diagnostics):
            raise QueryError(text, diagnostics)
        if self.synonyms:
            query = self.synonyms.expand(query, text)
        pipeline = query.pipeline or NO_STAGES
        if request.sort or request.fields is not None or request.answer == "count":
            pipeline = with_options(pipeline, request, schema)
        goal = Goal(request, read_fusion(request.fusion), pipeline)
        plan = self._dialect.prepare(plan_steps(query, goal, diagnostics), schema, diagnostics)
        if (query.vectors or query.has_centres) and (first := list(lookups(query, schema))):
            plan = Plan(
                [*first, *plan.steps], plan.main, plan.is_one_request and bool(query.vectors)
            )
        return Compiled(text, schema, query, goal, plan, diagnostics, self._dialect)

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


def _refusal(rule: str, text: str, message: str, hint: str) -> QueryError:
    return QueryError(text, [Diagnostic(rule, "error", Span(0, len(text)), message, (hint,))])
