"""A search as a laurus.v1 SearchRequest."""

from laurus_dsl.engines.laurus.lowering.search import Search
from laurus_dsl.engines.laurus.lowering.spelling import query_string
from laurus_dsl.engines.laurus.server.proto.search_pb2 import SearchRequest
from laurus_dsl.plan.fusion import RRF


def to_request(search: Search, vector_fields: tuple[str, ...]) -> SearchRequest:
    request = SearchRequest()
    request.query = query_string(search, vector_fields)
    request.limit = search.limit
    if search.offset:
        request.offset = search.offset
    for vector in search.vectors:
        if not isinstance(vector.value, str):
            request.query_vectors.add(
                vector=vector.value, weight=vector.weight, fields=[vector.field]
            )
            if search.query is not None:
                # Without this, the release drops the vectors and says nothing.
                request.lexical_params.SetInParent()
    if isinstance(search.fusion, RRF):
        request.fusion.rrf.k = search.fusion.k
    elif search.fusion is not None:
        request.fusion.weighted_sum.lexical_weight = search.fusion.lexical_weight
        request.fusion.weighted_sum.vector_weight = search.fusion.vector_weight
    return request
