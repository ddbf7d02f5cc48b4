"""Which steps the cluster runs, and which it hands back to the client."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from laurus_dsl.diagnostics import Diagnostic, quoted
from laurus_dsl.engines.opensearch.aggregating import Aggregation, can_aggregate
from laurus_dsl.engines.opensearch.columns import AXES
from laurus_dsl.engines.opensearch.fetching import Fetch
from laurus_dsl.engines.opensearch.layout import Layout
from laurus_dsl.engines.opensearch.lowering.clauses import lower
from laurus_dsl.engines.opensearch.lowering.tree import Target
from laurus_dsl.engines.opensearch.reader import LARGEST_WINDOW, sent_request
from laurus_dsl.errors import SchemaError
from laurus_dsl.plan import steps as s
from laurus_dsl.plan.post_filter import split
from laurus_dsl.plan.tree import EVERYTHING, Bool, Node, unscored
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.stages import SortKey
from laurus_dsl.semantics.trees import transform

# Where the client drops hits, the first request asks for more than a page.
_FIRST_PAGE = 100


class OpenSearchDialect:
    def prepare(
        self, steps: Sequence[s.Step], schema: Schema, warnings: list[Diagnostic]
    ) -> s.Plan:
        assert isinstance(schema, Layout)
        first, *rest = steps
        if isinstance(first, s.Fuse):
            (match,), (similar,) = first.lexical, first.similar
            assert isinstance(similar, s.Similar)
            lexical = _prepared(match, [s.Limit(similar.wanted)], schema, warnings)
            nearest = _prepared(similar, [], schema, warnings)
            fuse = s.Fuse([e for e in lexical if type(e) is not s.Limit], nearest, first.fusion)
            return s.Plan([fuse, *rest], nearest[0], False)
        if schema.has_undeclared_lists:
            first, *rest = _expecting_lists(steps)
        source, *rest = _prepared(first, rest, schema, warnings)
        is_whole = isinstance(source, Aggregation) or all(type(e) is s.Page for e in rest)
        is_filtered = any(type(step) is s.Filter for step in rest)
        if isinstance(source, Fetch) and schema.has_undeclared_lists:
            source = replace(source, single_valued=_single_valued(first, rest))
        is_bounded = isinstance(source, Fetch) and source.wanted is not None
        return s.Plan([source, *rest], source, (is_whole or is_bounded) and not is_filtered)

    def request(self, plan: s.Plan, schema: Schema) -> Any:
        return plan.main.body(schema)

    def to_json(self, request: Any) -> dict[str, Any]:
        return dict(request)

    def main_request(self, plan: s.Plan, schema: Schema) -> s.SentRequest:
        return sent_request(self.request(plan, schema), None)

    def check_schema(self, schema: Schema) -> None:
        for field in schema.fields.values():
            if fault := _fault(field, schema):
                raise SchemaError(f"Field {quoted(field.name)}: {fault}.")


def _fault(field: Field, schema: Schema) -> str | None:
    if field.kind == FieldType.TEXT and field.indexed and not field.analyzer.has_tokens:
        return "text for a cluster is analysed by laurus-dsl, which does not model this analyzer"
    if field.is_vector and schema.engine_embedder(field):
        return "a cluster cannot run laurus's embedders. Embed on the client, with `--embedder`"
    if field.kind in (FieldType.UNKNOWN, FieldType.MULTI_VECTOR):
        return f"a cluster cannot hold the type {quoted(field.label)}"
    if field.multi_valued and field.kind in (*AXES, FieldType.BYTES):
        return f"a cluster cannot hold a list of {field.label}"
    return None


def _prepared(
    first: s.Step, rest: list[s.Step], layout: Layout, warnings: list[Diagnostic]
) -> list[s.Step]:
    target = Target(layout, warnings)
    if isinstance(first, s.Similar):
        among = unscored(lower(first.restriction, target)) if first.restriction else EVERYTHING
        fetch = Fetch(among, first, wanted=first.wanted)
        return [*(_filtered(fetch, target) if target.inexact else [fetch]), *rest]
    assert isinstance(first, s.Match)
    node = lower(first.query, target)
    node = node if first.scored else unscored(node)
    while rest and isinstance(rest[0], s.Where) and (condition := _exact(rest[0].query, layout)):
        node, rest = Bool([node], filter=[condition]), rest[1:]
    fetch = Fetch(node, None, first.scored, first.scored and target.ranks)
    if first.first_page:
        fetch = replace(fetch, first_page=max(first.first_page, _FIRST_PAGE))
    then = rest[0] if rest else None
    if isinstance(then, s.Sort | s.NearestFirst) and not first.scored and _can_order(then, layout):
        fetch = replace(fetch, order=then, first_page=then.wanted and max(then.wanted, _FIRST_PAGE))
        if isinstance(then, s.Sort):
            rest = rest[1:]
        elif then.wanted:  # The client's step stays, to give each hit its score.
            rest = [s.Limit(then.wanted), *rest]
    if target.inexact:
        return [*_filtered(fetch, target), *rest]
    if isinstance(then, s.Count | s.Stats | s.Top):
        on_client = [replace(fetch, fields=_fields_read(then)), then]
        pushed = [Aggregation(node, then, on_client)] if can_aggregate(then, layout) else on_client
        return [*pushed, *rest[1:]]
    return _bounded(fetch, rest)


def _exact(query: q.Node, layout: Layout) -> Node | None:
    target = Target(layout, [])
    node = lower(query, target)
    return None if target.inexact or target.warnings else node


def _can_order(step: s.Sort | s.NearestFirst, layout: Layout) -> bool:
    if isinstance(step, s.Sort):
        return all(layout.columns[key.field.name].is_comparable for key in step.keys)
    return all(layout.columns[each.field.name].type == "point" for each in step.centres)


def _filtered(fetch: Fetch, target: Target) -> list[s.Step]:
    def fetch_all(node: Node) -> Fetch:
        return Fetch(node, None, fetch.scored, fetch.ranks)

    main, check = split(fetch.query, target.layout, fetch_all)
    first_page = fetch.first_page or fetch.wanted
    return [replace(fetch, query=main, wanted=None, first_page=first_page), check]


def _bounded(fetch: Fetch, rest: list[s.Step]) -> list[s.Step]:
    """Fetch no more hits than the steps after it read."""
    match next((step for step in rest if not isinstance(step, s.Measure)), None):
        case s.Limit(count):
            fetch = replace(fetch, wanted=max(count, 1))
        case s.Page(offset, limit) if len(rest) == 1 and offset + limit < LARGEST_WINDOW:
            return [replace(fetch, wanted=limit + 1, skipped=offset), s.Page(0, limit)]
        case s.Page(offset, limit):
            fetch = replace(fetch, wanted=offset + limit + 1)
    return [fetch, *rest]


def _fields_read(step: s.Count | s.Stats | s.Top) -> list[str]:
    if isinstance(step, s.Stats):
        fields = [key.field for key in step.keys] + [each.field for each in step.aggregates]
        return [field.name for field in fields if field]
    return [field.name for field in step.fields] if isinstance(step, s.Top) else []


def _expecting_lists(steps: Sequence[s.Step]) -> list[s.Step]:
    """A mapping does not say which fields hold lists, so the client must be ready for any to."""

    def listed(field: Field) -> Field:
        return replace(field, multi_valued=True)

    def listed_leaf(node: q.Node) -> q.Node:
        return replace(node, field=listed(node.field)) if isinstance(node, q.Leaf) else node

    changed: list[s.Step] = []
    for place, step in enumerate(steps):
        if isinstance(step, s.Stats):
            keys = [replace(key, field=listed(key.field)) for key in step.keys]
            parts = [
                replace(each, field=each.field and listed(each.field)) for each in step.aggregates
            ]
            return [*changed, s.Stats(parts, keys), *steps[place + 1 :]]
        if isinstance(step, s.Top):
            return [*changed, s.Top([*map(listed, step.fields)], step.count), *steps[place + 1 :]]
        if isinstance(step, s.Sort):
            step = replace(step, keys=[SortKey(listed(f), down) for f, down in step.keys])
        elif isinstance(step, s.Match | s.Where):
            step = replace(step, query=transform(step.query, listed_leaf))
        changed.append(step)
    return changed


def _single_valued(first: s.Step, rest: Sequence[s.Step]) -> list[str]:
    leaves = q.leaves(first.query) if isinstance(first, s.Match) else ()
    points = [leaf.field for leaf in leaves if isinstance(leaf, q.Within)]  # For its distance.
    collapsed = [step.field for step in rest if isinstance(step, s.Collapse)]
    return [field.name for field in (*points, *collapsed)]
