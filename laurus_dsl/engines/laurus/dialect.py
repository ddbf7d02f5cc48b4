"""Which steps laurus runs, and which it hands back to the client."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from laurus_dsl.diagnostics import Diagnostic
from laurus_dsl.engines.laurus.cache.sources import Unlisted, has_unlisted, with_columns
from laurus_dsl.engines.laurus.lowering.clauses import lower_node, lower_query
from laurus_dsl.engines.laurus.lowering.leaves import Target
from laurus_dsl.engines.laurus.lowering.search import Search
from laurus_dsl.engines.laurus.lowering.spelling import sent_request
from laurus_dsl.engines.laurus.retrieval.narrowing import Contenders, can_narrow
from laurus_dsl.engines.laurus.retrieval.streams import CountHits, fetch_steps
from laurus_dsl.engines.laurus.retrieval.vectors import EngineFusion, NearestVectors, query_vector
from laurus_dsl.plan import steps as s
from laurus_dsl.plan.ranking import Rescore
from laurus_dsl.plan.tree import Node
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics import query as q

_FIRST_TEN = s.Page(0, 10)


@cache
def _request_builder() -> Callable[[Search, tuple[str, ...]], Any]:
    # Embedded searches never load protobuf.
    from laurus_dsl.engines.laurus.server.request import to_request

    return to_request


class LaurusDialect:
    has_cache = False

    def prepare(
        self, steps: Sequence[s.Step], schema: Schema, warnings: list[Diagnostic]
    ) -> s.Plan:
        first, *rest = steps
        page = rest[-1] if rest and type(rest[-1]) is s.Page else _FIRST_TEN
        if type(first) is not s.Match:
            return _vector_plan(first, rest, page, Target(schema, warnings, True), self.has_cache)
        target = Target(schema, warnings, first.scored)
        node = lower_query(first.query, target)
        main = Search(node, page.limit, page.offset)
        then = rest[0] if rest else page
        if then is page and not target.inexact:
            return s.Plan([*_fetch(first, node, target, False), *rest], main, not target.check)
        if type(then) is s.Count and not (target.inexact or target.check):
            steps_run: list[s.Step] = [CountHits(node, then.name), *rest[1:]]
        elif isinstance(then, (s.Sort, s.NearestFirst)) and can_narrow(then):
            steps_run = [Contenders(first.query, then), *rest]
        else:
            steps_run = [*_fetch(first, node, target, self.has_cache), *rest]
        plan = s.Plan(steps_run, main, False)
        return with_columns(steps, plan, node, target) if self.has_cache else plan

    def request(self, plan: s.Plan, schema: Schema) -> Any:
        return _request_builder()(_sendable(plan.main, schema), schema.vector_fields)

    def to_json(self, request: Any) -> dict[str, Any]:
        from google.protobuf.json_format import MessageToDict

        return MessageToDict(request, preserving_proto_field_name=True)

    def main_request(self, plan: s.Plan, schema: Schema) -> s.SentRequest:
        return sent_request(_sendable(plan.main, schema), schema, None)

    def check_schema(self, schema: Schema) -> None:
        from laurus_dsl.engines.laurus.schema_checks import check_schema

        check_schema(schema)


def _vector_plan(
    first: s.Step, rest: list[s.Step], page: s.Page, target: Target, has_cache: bool
) -> s.Plan:
    similar = first.similar[0] if isinstance(first, s.Fuse) else first
    assert isinstance(similar, s.Similar)
    is_plain = rest == [page]
    typed = similar.restriction
    restriction = (
        None if typed is None else lower_node(typed, Target(target.schema, target.warnings))
    )
    vectors = list(map(query_vector, similar.vectors))
    nearest, is_one = NearestVectors(similar, restriction), not (restriction or vectors[1:])
    if not isinstance(first, s.Fuse):
        main = Search(None, page.limit, page.offset, vectors=vectors)
        return s.Plan([nearest, *rest], main, is_one and is_plain)
    (ranking,) = first.lexical
    assert isinstance(ranking, s.Match)
    node = lower_query(ranking.query, target)
    main = Search(node, page.limit, page.offset, vectors=vectors, fusion=first.fusion)
    fuse = s.Fuse(_fetch(ranking, node, target, has_cache), [nearest], first.fusion)
    if is_one and not (target.inexact or target.check or type(fuse.lexical[0]) is Rescore):
        wanted = similar.wanted - s.FUSED
        return s.Plan([EngineFusion(fuse, node, nearest, wanted), *rest], main, is_plain)
    is_exact = is_one and not (target.inexact or target.check)
    return s.Plan([fuse, *rest], main, is_exact and is_plain)


def _fetch(match: s.Match, node: Node, target: Target, has_cache: bool) -> list[s.Step]:
    steps = fetch_steps(match, node, target.schema, target.inexact, target.check)
    if has_cache and target.inexact and match.scored and has_unlisted(match, node, target):
        steps = [Unlisted(match, node, target.check, steps)]
    if match.rescored:
        return [Rescore(match.query, target.schema, match.first_page or 0, steps)]
    return steps


def _sendable(search: Search, schema: Schema) -> Search:
    if not search.vectors:
        return search
    for vector in search.vectors:
        if isinstance(vector.value, q.DocumentValue):
            raise s.NeedsLookup("look up the document's vector")
        if isinstance(vector.value, str) and not schema.engine_embedder(
            schema.fields[vector.field]
        ):
            raise s.NeedsLookup("embed the text on the client")
    # The release cannot take text to embed and a raw vector in one request.
    texts = [vector for vector in search.vectors if isinstance(vector.value, str)]
    return search.__replace__(vectors=texts or search.vectors)
