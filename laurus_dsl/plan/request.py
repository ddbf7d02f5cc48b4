"""What a caller asks for: the same record from the library, commands, shell and MCP server."""

from collections.abc import Mapping, Sequence
from string.templatelib import Template
from typing import Any, Literal, TypedDict

from msgspec import Struct

from laurus_dsl.plan.fusion import FusionOption
from laurus_dsl.syntax.templates import bind

RANKINGS = ("bm25", "engine")

type Params = Mapping[str, Any] | None
type Names = str | Sequence[str] | None


class Options(TypedDict, total=False):
    """The library's keyword arguments, which are those of `Request`."""

    limit: int
    offset: int
    sort: Names
    fields: Names
    fusion: FusionOption
    field_boosts: Mapping[str, float] | None
    timeout: float | None
    ranking: str | None


class Request(Struct, frozen=True):
    text: str
    params: Params = None
    limit: int = 10
    offset: int = 0
    #: Like `-year,title`.
    sort: Names = None
    #: What each hit holds.
    fields: Names = None
    fusion: FusionOption = None
    field_boosts: Mapping[str, float] | None = None
    #: One of `RANKINGS`; None means the first.
    ranking: str | None = None
    #: One page of rows; every row, in order; every match, in any order unless a stage gives one;
    #: or the number of rows: in all, or for each value of `count_by`.
    answer: Literal["page", "table", "all", "count"] = "page"
    count_by: str | None = None
    #: Seconds, in the place of the connection's time limit.
    timeout: float | None = None


type Query = str | Template | Request


def as_request(query: Query, params: Params, options: Options) -> Request:
    if not isinstance(query, str):
        if isinstance(query, Request):
            return query
        query, params = bind(query, params)
    return Request(query, params, **options) if options else Request(query, params)
