"""A search in the embedded engine's terms: query objects where they can say it, else a string.

The engine spends about 3 ms on every string, and none on objects. Both spellings give the same
hits, order and scores.
"""

from typing import Any

import laurus

from laurus_dsl.engines.laurus.lowering.search import Search, needs_rank_guard
from laurus_dsl.engines.laurus.lowering.spelling import query_string
from laurus_dsl.engines.laurus.lowering.tree import (
    Between,
    Shape,
    Token,
    Tokens,
)
from laurus_dsl.plan.fusion import RRF
from laurus_dsl.plan.tree import (
    NOTHING,
    Bool,
    Boosted,
    Node,
)

_SHAPES = {
    "geo_distance": laurus.GeoDistanceQuery.within_radius,
    "geo_bbox": laurus.GeoBoundingBoxQuery.within_bounding_box,
    "geo3d_distance": laurus.Geo3dDistanceQuery.within_sphere,
    "geo3d_bbox": laurus.Geo3dBoundingBoxQuery.within_box,
}
# An empty group matches nothing, and its score bound is the most that any one term can score.
_TERM_GUARD = laurus.BooleanQuery()


class _NoObject(Exception):
    """Objects have no boosts, slop or analysis."""


def _to_object(node: Node, terms: list[Token], scored: bool) -> Any:
    """Build `node`, and add to `terms` each term that scores."""
    if type(node) is Token:
        if scored:
            terms.append(node)
        return laurus.TermQuery(node.field, node.token)
    if type(node) is Bool and not (scored and node.filter):
        group = laurus.BooleanQuery()
        for child in (*node.must, *node.filter):
            group.must(_to_object(child, terms, scored))
        for child in node.should:
            group.should(_to_object(child, terms, scored))
        for child in node.must_not:
            group.must_not(_to_object(child, terms, False))
        return group
    if type(node) is Between:
        low, high = (None if side is None else float(side) for side in (node.low, node.high))
        return laurus.NumericRangeQuery(node.field, min=low, max=high)
    if type(node) is Tokens and not node.slop:
        return laurus.PhraseQuery(node.field, node.tokens)
    if type(node) is Shape:
        return _SHAPES[node.function](node.field, *node.arguments)
    if node is NOTHING:
        return laurus.PhraseQuery("_id", [])
    if type(node) is Boosted and not scored:
        return _to_object(node.node, terms, False)
    raise _NoObject


def _ranked_object(node: Node, ranked: bool) -> Any:
    terms: list[Token] = []
    query = _to_object(node, terms, ranked)
    if ranked and needs_rank_guard(node):
        for _ in terms:
            query.should(_TERM_GUARD)
    return query


def has_object(node: Node, *, scored: bool) -> bool:
    try:
        _to_object(node, [], scored)
    except _NoObject:
        return False
    return True


def to_engine_query(search: Search, vector_fields: tuple[str, ...]) -> Any:
    """What to pass to the wheel's `Index.search`, beside the search's limit and offset."""
    if not search.vectors and search.query is not None:
        try:
            return _ranked_object(search.query, search.ranked)
        except _NoObject:
            return query_string(search, vector_fields)
    (vector,) = search.vectors
    kind = laurus.VectorTextQuery if isinstance(vector.value, str) else laurus.VectorQuery
    fusion = search.fusion
    return laurus.SearchRequest(
        lexical_query=search.query and _ranked_object(search.query, True),
        vector_query=kind(vector.field, vector.value),
        filter_query=search.filter and _to_object(search.filter, [], False),
        fusion=laurus.RRF(fusion.k)
        if isinstance(fusion, RRF)
        else fusion and laurus.WeightedSum(fusion.lexical_weight, fusion.vector_weight),
        limit=search.limit,
        offset=search.offset,
    )
