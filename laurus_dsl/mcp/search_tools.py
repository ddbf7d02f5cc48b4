"""The tools that search."""

from copy import replace
from typing import Annotated, Any, NotRequired, TypedDict, cast

from msgspec import Meta

from laurus_dsl.display.answers import pipeline_of
from laurus_dsl.display.hits import hit_record
from laurus_dsl.errors import EngineError, UsageError
from laurus_dsl.execute.highlight import Highlighter
from laurus_dsl.index.index import Index
from laurus_dsl.index.results import Results, Table, is_complete
from laurus_dsl.mcp.budget import (
    DEFAULT_MAX_CHARS,
    FieldNames,
    Fields,
    IncludeVectors,
    MaxChars,
    cut_round_matches,
    fit,
    leave_out,
    notes_on,
    size_of,
)
from laurus_dsl.mcp.problems import Problem, Report, problems, reporting
from laurus_dsl.mcp.tool import READS, JsonObject, read_object, tool
from laurus_dsl.plan.request import Request

type Query = Annotated[str, Meta(description="A query, in the syntax that search describes")]
type Params = Annotated[
    JsonObject | None, Meta(description='Values for each $name in the query: {"name": "any text"}')
]
type Limit = Annotated[int, Meta(ge=0, description="The most hits to return")]
type Offset = Annotated[int, Meta(ge=0, description="How many hits to skip")]
type Sort = Annotated[
    str | list[str] | None, Meta(description="Order by fields, not score: -year,title")
]
type Fusion = Annotated[
    JsonObject | None,
    Meta(
        description='How a hybrid query\'s rankings merge: {"rrf": {"k": 60}} (the default) or '
        '{"weighted_sum": {"lexical_weight": 0.7, "vector_weight": 0.3}}'
    ),
]
type Ranking = Annotated[
    str | None, Meta(description="`bm25` (the default), or `engine` for the engine's own order")
]
type Boosts = Annotated[
    JsonObject | None, Meta(description='Score factors by field: {"title": 2.0}')
]
type _Timeout = Annotated[
    float, Meta(ge=0, description="Seconds that the search may take; 0 for the server's default")
]
type _Count = Annotated[bool, Meta(description="Count every match, for an exact `total`")]

_MOST_QUERIES = 50
_SHORTEST_TEXT = 200
#: The characters of a hit other than its id and its document.
_HIT_OVERHEAD = 60


class HitJson(TypedDict):
    id: str
    score: float
    document: Fields
    highlights: NotRequired[dict[str, list[dict[str, Any]]]]
    distance: NotRequired[Annotated[float, Meta(description="Metres from the query's centre")]]


class Page(TypedDict):
    total: int
    total_is_exact: Annotated[bool, Meta(description="If false, `total` is a lower bound")]
    complete: Annotated[bool, Meta(description="If false, hits may be missing: see `warnings`")]
    results: list[HitJson]
    columns: NotRequired[list[str]]
    rows: NotRequired[Annotated[list[Fields], Meta(description="After `stats` or `top`")]]
    next_offset: NotRequired[int]
    warnings: NotRequired[list[Problem]]
    why_empty: NotRequired[Problem]
    vectors_left_out: NotRequired[list[str]]
    notes: NotRequired[list[str]]


class Batch(TypedDict):
    batch: Annotated[
        list[dict[str, Any]], Meta(description="For each query, search's reply or {error}")
    ]


@tool(READS, "Search failed")
def search(
    index: Index,
    query: Query,
    limit: Limit = 10,
    offset: Offset = 0,
    fusion: Fusion = None,
    field_boosts: Boosts = None,
    params: Params = None,
    sort: Sort = None,
    fields: FieldNames = None,
    include_vectors: IncludeVectors = False,
    count: _Count = False,
    max_chars: MaxChars = DEFAULT_MAX_CHARS,
    ranking: Ranking = None,
    timeout: _Timeout = 0,
) -> Page:
    """Search the committed documents by words, values, place or meaning. get_schema has the fields.

    Words: `rust` (in the default fields), `title:rust`, `title:"exact phrase"`, `title:rus*`,
      `title:rust~1` (one typo), `title:(rust OR go)`, `title:rust^2` (boost),
      `title:/rus[ht]y?/` (regex on whole words), `(x y z)~2` (at least two), `all($text)` (every
      word), `typeahead($text)` (the last word as a prefix)
    Values: `year:2024`, `year:>=2020`, `year:[2020 TO 2024]`, `active:true`, `created:2024-03`,
      `created:>now-1M/d`, `tag:[a TO m]`, `tag IN (a, b)`, `title:*` (has a value), `*` (all),
      `_id:doc1` (the document's id)
    Combine: `x AND y`, `x OR y`, `x AND NOT y`, `+required -excluded optional`, `(x OR y) AND z`.
      Write operators in capitals. Clauses side by side mean OR.
    Geo: `location:geo_distance(35.55, 139.78, 50km)` (lat, lon, radius),
      `location:geo_bbox(30, 129, 46, 146)` (south, west, north, east)
    Geo3d: `position:geo3d_nearest(wgs84(35.55, 139.78), 5)`,
      `position:geo3d_distance(doc("id"), 100km)`; a centre may also be x, y, z in ECEF metres
    Vectors: `embedding:"a description"`, `embedding:doc("id")`; filtered:
      `+year:>2020 embedding:"a description"`
    Stages that give `rows`: `rust | top tag, year`, `* | stats count, avg(price) as mean by tag,
      bucket(created, 1M) | where count:>5 | sort -mean | limit 5`; also sum, min, max, median,
      distinct, percentile(f, 95). On hits: `rust | collapse _id | highlight | fields title`
    Pass text that you did not write in `params`, as in `title:$text`: it is never read as syntax.

    `total` is a lower bound unless `total_is_exact`; set `count` for the exact figure, with `limit`
    0 for that alone. The next page starts at `next_offset`. With no hits, `why_empty` names the
    clause responsible. After a geo clause, a hit's `distance` is in metres.
    """
    request = read_request(query, limit, offset, fusion, field_boosts, params, sort, fields)
    request = replace(request, ranking=ranking or None, timeout=timeout or None)
    return _page(index, request, include_vectors, count, max_chars)


@tool(READS, "Batch search failed")
def search_batch(
    index: Index,
    queries: Annotated[list[str], Meta(max_length=_MOST_QUERIES)],
    limit: Limit = 10,
    offset: Offset = 0,
    params: Params = None,
    sort: Sort = None,
    fields: FieldNames = None,
    include_vectors: IncludeVectors = False,
    count: _Count = False,
    max_chars: MaxChars = DEFAULT_MAX_CHARS,
    ranking: Ranking = None,
) -> Batch:
    """Run several searches, which share the other arguments and divide `max_chars` among them.

    The replies are in the queries' order. A query that fails has {"error": …} in its place.
    """
    shared = read_request("", limit, offset, None, None, params, sort, fields)
    shared = replace(shared, ranking=ranking or None)
    share = max_chars // max(1, len(queries))
    batch: list[dict[str, Any]] = []
    for query in queries:
        try:
            batch.append(
                {**_page(index, replace(shared, text=query), include_vectors, count, share)}
            )
        except (UsageError, EngineError) as error:
            batch.append({"error": f"{search.failure}: {error}"})
    if batch and all("error" in reply for reply in batch):
        errors = (f"queries[{position}]: {reply['error']}" for position, reply in enumerate(batch))
        raise Report("\n".join(("every query failed.", *errors)))
    return {"batch": batch}


def read_params(params: JsonObject | None) -> dict[str, Any] | None:
    return read_object(params, "Invalid params JSON") if params else None


def read_request(
    query: str,
    limit: int,
    offset: int,
    fusion: Fusion,
    boosts: Boosts,
    params: Params,
    sort: Sort,
    fields: FieldNames = None,
) -> Request:
    factors = read_object(boosts, "Invalid field_boosts JSON") if boosts else None
    return Request(query, read_params(params), limit, offset, sort, fields, fusion or None, factors)


def _page(
    index: Index, request: Request, include_vectors: bool, count: bool, max_chars: int
) -> Page:
    query, offset = request.text, request.offset
    with reporting(index, request.params):
        is_table = pipeline_of(index, request).is_table
        results = index.query(request) if is_table else index.search(request)
        found_here = len(results.rows if isinstance(results, Table) else results.hits)
        diagnostics = list(results.diagnostics)
        total = offset + found_here + results.more
        exact = results.complete and not results.more
        # An empty page past the end shows only that there are at most `offset` matches.
        if (count and not exact) or not request.limit or (offset and not found_here):
            counted = index.count(request)
            total, exact = int(counted), counted.complete
            diagnostics += (found for found in counted.diagnostics if found not in diagnostics)
        cause = None if total else index.why_empty(request)

    page: Page = {
        "total": total,
        "total_is_exact": exact,
        "complete": is_complete(diagnostics),
        "results": [],
    }
    if isinstance(results, Table):
        notes = _add_rows(page, results, offset, max_chars)
    else:
        is_chosen = include_vectors or results.columns is not None
        hidden = () if is_chosen else index.schema.vector_fields
        if vectors := leave_out([hit.fields for hit in results.hits], hidden):
            page["vectors_left_out"] = vectors
        notes = _add_hits(page, results, offset, max_chars)
    if index.uncommitted:
        notes.append(f"Writes that searches do not see until `commit`: {index.uncommitted}.")
    if diagnostics:
        page["warnings"] = problems(query, diagnostics)
    if cause:
        (page["why_empty"],) = problems(query, [cause])
    if notes:
        page["notes"] = notes
    return page


def _add_rows(page: Page, table: Table, offset: int, max_chars: int) -> list[str]:
    fitted = fit(table.rows, [1] * len(table.rows), max_chars, _SHORTEST_TEXT)
    page["columns"], page["rows"] = table.columns, fitted.documents
    notes, sent = notes_on(fitted), len(fitted.documents)
    if sent and (table.more or sent < len(table.rows)):
        page["next_offset"] = offset + sent
    if sent < len(table.rows):
        notes.append(
            f"Only {sent} of {len(table.rows)} rows fit `max_chars`. Go on from `next_offset`."
        )
    return notes


def _add_hits(page: Page, results: Results, offset: int, max_chars: int) -> list[str]:
    """Put the hits that fit on the page. Returns notes on what did not."""
    hits = results.hits
    overheads = [
        _HIT_OVERHEAD + len(hit.id) + (size_of(hit.highlights) if hit.highlights else 0)
        for hit in hits
    ]
    fitted = fit([hit.fields for hit in hits], overheads, max_chars, _SHORTEST_TEXT)
    highlighter = Highlighter(results.query)
    for hit, document in zip(hits, fitted.documents, strict=False):
        if fitted.cut_at:
            cut_round_matches(document, hit.fields, fitted.cut_at, highlighter)
        hit.fields = document
        page["results"].append(cast(HitJson, hit_record(hit)))
    notes, sent = notes_on(fitted), len(fitted.documents)
    if sent and (results.more or sent < len(hits)):
        page["next_offset"] = offset + sent
    if sent < len(hits):
        notes.append(
            f"Only {sent} of {len(hits)} hits fit `max_chars`. Go on from `next_offset`, or ask "
            "for fewer `fields`."
        )
    return notes
