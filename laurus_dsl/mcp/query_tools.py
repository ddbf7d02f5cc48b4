"""The tools that help to write a query."""

from copy import replace
from typing import Annotated, Any, TypedDict, cast

from msgspec import Meta, Struct

from laurus_dsl.display.explanation import explanation_lines
from laurus_dsl.errors import QueryError
from laurus_dsl.index.explain import explain
from laurus_dsl.index.index import Index
from laurus_dsl.lint.linter import Linter
from laurus_dsl.mcp.budget import DEFAULT_MAX_CHARS, MaxChars, fit
from laurus_dsl.mcp.problems import Problem, correction, problems, reporting
from laurus_dsl.mcp.search_tools import (
    Boosts,
    Fusion,
    Limit,
    Offset,
    Params,
    Query,
    Ranking,
    Sort,
    read_params,
    read_request,
)
from laurus_dsl.mcp.tool import READS, tool

_SHORTEST_VALUE = 200


class QueryCheck(Struct, omit_defaults=True):
    valid: bool
    diagnostics: list[Problem]
    corrected_query: str | None = None


class Explained(Struct, omit_defaults=True):
    explanation: str
    warnings: list[Problem] | None = None


class ValueCount(TypedDict):
    value: Annotated[Any, Meta(description="Text, a number or a boolean")]
    count: int


class TopValues(Struct, omit_defaults=True):
    values: list[ValueCount]
    distinct: Annotated[int, Meta(description="How many different values there are in all")]
    missing: Annotated[int, Meta(description="How many matches have no value")]
    complete: bool
    warnings: list[Problem] | None = None
    notes: list[str] | None = None


@tool(READS, "Failed to check the query")
def check_query(index: Index, query: Query, params: Params = None) -> QueryCheck:
    """Check a query against the schema without running it.

    Gives each error with its span, and the corrected query where there is one. Warns of a valid
    query that probably does not mean what was intended.
    """
    values = read_params(params)
    try:
        compiled = index.compile(query, params=values)
    except QueryError as error:
        return QueryCheck(
            False, problems(query, error.diagnostics), correction(index, error, values)
        )
    # The linter knows more pitfalls, and the compiler knows the parameters' values.
    found = (*Linter(compiled.schema).check_query(query), *compiled.diagnostics)
    warnings = {(one.rule, one.span): one for one in found if one.severity == "warning"}
    return QueryCheck(True, problems(query, list(warnings.values())))


@tool(READS, "Failed to explain the query")
def explain_query(
    index: Index,
    query: Query,
    limit: Limit = 10,
    offset: Offset = 0,
    fusion: Fusion = None,
    field_boosts: Boosts = None,
    params: Params = None,
    sort: Sort = None,
    count: Annotated[bool, Meta(description="Also count each clause's matches")] = False,
    max_chars: MaxChars = DEFAULT_MAX_CHARS,
    ranking: Ranking = None,
) -> Explained:
    """Say in plain words how a query is understood and how it would run.

    Nothing is searched unless `count` is set.
    """
    request = read_request(query, limit, offset, fusion, field_boosts, params, sort)
    request = replace(request, ranking=ranking or None)
    with reporting(index, request.params):
        compiled = index.compile(request)
        explanation = index.explain(request) if count else explain(compiled)
    whole = {"text": "\n".join(explanation_lines(explanation))}
    (shown,) = fit([whole], [0], max_chars, max_chars).documents
    return Explained(shown["text"], problems(query, compiled.diagnostics) or None)


@tool(READS, "Failed to count values")
def count_values(
    index: Index,
    field: Annotated[str, Meta(description="A stored text, number, boolean or date field")],
    query: Annotated[str, Meta(description="Count only among this query's matches")] = "*",
    limit: Annotated[int, Meta(ge=1, description="The most values to list")] = 10,
    params: Params = None,
    max_chars: MaxChars = DEFAULT_MAX_CHARS,
) -> TopValues:
    """A field's commonest values, each with its number of documents.

    Use it to see how values are spelled before you filter on one.
    """
    values = read_params(params)
    with reporting(index, values):
        counts = index.count_by(field, query, params=values, limit=limit)
    rows = [{"value": value, "count": count} for value, count in counts.values]
    listed = fit(rows, [1] * len(rows), max_chars, _SHORTEST_VALUE).documents
    cut = f"Only {len(listed)} of {len(rows)} values fit `max_chars`. Raise it for the rest."
    return TopValues(
        cast(list[ValueCount], listed),
        counts.distinct,
        counts.missing,
        counts.complete,
        problems(query, counts.diagnostics) or None,
        [cut] if len(listed) < len(rows) else None,
    )
