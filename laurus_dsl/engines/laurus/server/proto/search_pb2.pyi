from laurus_dsl.engines.laurus.server.proto import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SortOrder(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SORT_ORDER_ASC: _ClassVar[SortOrder]
    SORT_ORDER_DESC: _ClassVar[SortOrder]

class VectorScoreMode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    VECTOR_SCORE_MODE_WEIGHTED_SUM: _ClassVar[VectorScoreMode]
    VECTOR_SCORE_MODE_MAX_SIM: _ClassVar[VectorScoreMode]
    VECTOR_SCORE_MODE_LATE_INTERACTION: _ClassVar[VectorScoreMode]

class TotalHitsRelation(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TOTAL_HITS_RELATION_UNSPECIFIED: _ClassVar[TotalHitsRelation]
    TOTAL_HITS_RELATION_EXACT: _ClassVar[TotalHitsRelation]
    TOTAL_HITS_RELATION_AT_LEAST: _ClassVar[TotalHitsRelation]
SORT_ORDER_ASC: SortOrder
SORT_ORDER_DESC: SortOrder
VECTOR_SCORE_MODE_WEIGHTED_SUM: VectorScoreMode
VECTOR_SCORE_MODE_MAX_SIM: VectorScoreMode
VECTOR_SCORE_MODE_LATE_INTERACTION: VectorScoreMode
TOTAL_HITS_RELATION_UNSPECIFIED: TotalHitsRelation
TOTAL_HITS_RELATION_EXACT: TotalHitsRelation
TOTAL_HITS_RELATION_AT_LEAST: TotalHitsRelation

class SearchRequest(_message.Message):
    __slots__ = ("query", "query_vectors", "limit", "offset", "fusion", "lexical_params", "vector_params", "field_boosts", "highlight", "rescore", "group_by", "track_total_hits")
    class FieldBoostsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    QUERY_FIELD_NUMBER: _ClassVar[int]
    QUERY_VECTORS_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    FUSION_FIELD_NUMBER: _ClassVar[int]
    LEXICAL_PARAMS_FIELD_NUMBER: _ClassVar[int]
    VECTOR_PARAMS_FIELD_NUMBER: _ClassVar[int]
    FIELD_BOOSTS_FIELD_NUMBER: _ClassVar[int]
    HIGHLIGHT_FIELD_NUMBER: _ClassVar[int]
    RESCORE_FIELD_NUMBER: _ClassVar[int]
    GROUP_BY_FIELD_NUMBER: _ClassVar[int]
    TRACK_TOTAL_HITS_FIELD_NUMBER: _ClassVar[int]
    query: str
    query_vectors: _containers.RepeatedCompositeFieldContainer[QueryVector]
    limit: int
    offset: int
    fusion: FusionAlgorithm
    lexical_params: LexicalParams
    vector_params: VectorParams
    field_boosts: _containers.ScalarMap[str, float]
    highlight: HighlightParams
    rescore: RescoreParams
    group_by: GroupByParams
    track_total_hits: TrackTotalHits
    def __init__(self, query: _Optional[str] = ..., query_vectors: _Optional[_Iterable[_Union[QueryVector, _Mapping]]] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ..., fusion: _Optional[_Union[FusionAlgorithm, _Mapping]] = ..., lexical_params: _Optional[_Union[LexicalParams, _Mapping]] = ..., vector_params: _Optional[_Union[VectorParams, _Mapping]] = ..., field_boosts: _Optional[_Mapping[str, float]] = ..., highlight: _Optional[_Union[HighlightParams, _Mapping]] = ..., rescore: _Optional[_Union[RescoreParams, _Mapping]] = ..., group_by: _Optional[_Union[GroupByParams, _Mapping]] = ..., track_total_hits: _Optional[_Union[TrackTotalHits, _Mapping]] = ...) -> None: ...

class SearchResponse(_message.Message):
    __slots__ = ("results", "total_hits")
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_HITS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[SearchResult]
    total_hits: TotalHits
    def __init__(self, results: _Optional[_Iterable[_Union[SearchResult, _Mapping]]] = ..., total_hits: _Optional[_Union[TotalHits, _Mapping]] = ...) -> None: ...

class SearchResult(_message.Message):
    __slots__ = ("id", "score", "document", "highlights", "group_key", "inner_hits")
    class HighlightsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Highlights
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Highlights, _Mapping]] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    HIGHLIGHTS_FIELD_NUMBER: _ClassVar[int]
    GROUP_KEY_FIELD_NUMBER: _ClassVar[int]
    INNER_HITS_FIELD_NUMBER: _ClassVar[int]
    id: str
    score: float
    document: _common_pb2.Document
    highlights: _containers.MessageMap[str, Highlights]
    group_key: _common_pb2.Value
    inner_hits: _containers.RepeatedCompositeFieldContainer[SearchResult]
    def __init__(self, id: _Optional[str] = ..., score: _Optional[float] = ..., document: _Optional[_Union[_common_pb2.Document, _Mapping]] = ..., highlights: _Optional[_Mapping[str, Highlights]] = ..., group_key: _Optional[_Union[_common_pb2.Value, _Mapping]] = ..., inner_hits: _Optional[_Iterable[_Union[SearchResult, _Mapping]]] = ...) -> None: ...

class SearchBatchRequest(_message.Message):
    __slots__ = ("queries",)
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    queries: _containers.RepeatedCompositeFieldContainer[SearchRequest]
    def __init__(self, queries: _Optional[_Iterable[_Union[SearchRequest, _Mapping]]] = ...) -> None: ...

class SearchBatchResponse(_message.Message):
    __slots__ = ("results",)
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[SearchResponse]
    def __init__(self, results: _Optional[_Iterable[_Union[SearchResponse, _Mapping]]] = ...) -> None: ...

class QueryVector(_message.Message):
    __slots__ = ("vector", "weight", "fields")
    VECTOR_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    vector: _containers.RepeatedScalarFieldContainer[float]
    weight: float
    fields: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, vector: _Optional[_Iterable[float]] = ..., weight: _Optional[float] = ..., fields: _Optional[_Iterable[str]] = ...) -> None: ...

class FusionAlgorithm(_message.Message):
    __slots__ = ("rrf", "weighted_sum")
    RRF_FIELD_NUMBER: _ClassVar[int]
    WEIGHTED_SUM_FIELD_NUMBER: _ClassVar[int]
    rrf: RRF
    weighted_sum: WeightedSum
    def __init__(self, rrf: _Optional[_Union[RRF, _Mapping]] = ..., weighted_sum: _Optional[_Union[WeightedSum, _Mapping]] = ...) -> None: ...

class RRF(_message.Message):
    __slots__ = ("k",)
    K_FIELD_NUMBER: _ClassVar[int]
    k: float
    def __init__(self, k: _Optional[float] = ...) -> None: ...

class WeightedSum(_message.Message):
    __slots__ = ("lexical_weight", "vector_weight")
    LEXICAL_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    VECTOR_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    lexical_weight: float
    vector_weight: float
    def __init__(self, lexical_weight: _Optional[float] = ..., vector_weight: _Optional[float] = ...) -> None: ...

class LexicalParams(_message.Message):
    __slots__ = ("min_score", "timeout_ms", "parallel", "sort_by")
    MIN_SCORE_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_MS_FIELD_NUMBER: _ClassVar[int]
    PARALLEL_FIELD_NUMBER: _ClassVar[int]
    SORT_BY_FIELD_NUMBER: _ClassVar[int]
    min_score: float
    timeout_ms: int
    parallel: bool
    sort_by: SortSpec
    def __init__(self, min_score: _Optional[float] = ..., timeout_ms: _Optional[int] = ..., parallel: _Optional[bool] = ..., sort_by: _Optional[_Union[SortSpec, _Mapping]] = ...) -> None: ...

class SortSpec(_message.Message):
    __slots__ = ("field", "order")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    field: str
    order: SortOrder
    def __init__(self, field: _Optional[str] = ..., order: _Optional[_Union[SortOrder, str]] = ...) -> None: ...

class VectorParams(_message.Message):
    __slots__ = ("fields", "score_mode", "overfetch", "min_score", "rerank_factor", "ef_search")
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    SCORE_MODE_FIELD_NUMBER: _ClassVar[int]
    OVERFETCH_FIELD_NUMBER: _ClassVar[int]
    MIN_SCORE_FIELD_NUMBER: _ClassVar[int]
    RERANK_FACTOR_FIELD_NUMBER: _ClassVar[int]
    EF_SEARCH_FIELD_NUMBER: _ClassVar[int]
    fields: _containers.RepeatedScalarFieldContainer[str]
    score_mode: VectorScoreMode
    overfetch: float
    min_score: float
    rerank_factor: int
    ef_search: int
    def __init__(self, fields: _Optional[_Iterable[str]] = ..., score_mode: _Optional[_Union[VectorScoreMode, str]] = ..., overfetch: _Optional[float] = ..., min_score: _Optional[float] = ..., rerank_factor: _Optional[int] = ..., ef_search: _Optional[int] = ...) -> None: ...

class HighlightParams(_message.Message):
    __slots__ = ("fields", "max_fragments", "fragment_size", "tag", "css_class", "require_field_match", "max_analyzed_chars", "return_entire_field_if_no_highlight")
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    MAX_FRAGMENTS_FIELD_NUMBER: _ClassVar[int]
    FRAGMENT_SIZE_FIELD_NUMBER: _ClassVar[int]
    TAG_FIELD_NUMBER: _ClassVar[int]
    CSS_CLASS_FIELD_NUMBER: _ClassVar[int]
    REQUIRE_FIELD_MATCH_FIELD_NUMBER: _ClassVar[int]
    MAX_ANALYZED_CHARS_FIELD_NUMBER: _ClassVar[int]
    RETURN_ENTIRE_FIELD_IF_NO_HIGHLIGHT_FIELD_NUMBER: _ClassVar[int]
    fields: _containers.RepeatedScalarFieldContainer[str]
    max_fragments: int
    fragment_size: int
    tag: str
    css_class: str
    require_field_match: bool
    max_analyzed_chars: int
    return_entire_field_if_no_highlight: bool
    def __init__(self, fields: _Optional[_Iterable[str]] = ..., max_fragments: _Optional[int] = ..., fragment_size: _Optional[int] = ..., tag: _Optional[str] = ..., css_class: _Optional[str] = ..., require_field_match: _Optional[bool] = ..., max_analyzed_chars: _Optional[int] = ..., return_entire_field_if_no_highlight: _Optional[bool] = ...) -> None: ...

class Highlights(_message.Message):
    __slots__ = ("fragments",)
    FRAGMENTS_FIELD_NUMBER: _ClassVar[int]
    fragments: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, fragments: _Optional[_Iterable[str]] = ...) -> None: ...

class RescoreParams(_message.Message):
    __slots__ = ("window_size", "late_interaction")
    WINDOW_SIZE_FIELD_NUMBER: _ClassVar[int]
    LATE_INTERACTION_FIELD_NUMBER: _ClassVar[int]
    window_size: int
    late_interaction: LateInteractionRescore
    def __init__(self, window_size: _Optional[int] = ..., late_interaction: _Optional[_Union[LateInteractionRescore, _Mapping]] = ...) -> None: ...

class LateInteractionRescore(_message.Message):
    __slots__ = ("field", "vectors", "text")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    VECTORS_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    field: str
    vectors: _common_pb2.VectorArrayValue
    text: str
    def __init__(self, field: _Optional[str] = ..., vectors: _Optional[_Union[_common_pb2.VectorArrayValue, _Mapping]] = ..., text: _Optional[str] = ...) -> None: ...

class GroupByParams(_message.Message):
    __slots__ = ("field", "group_size")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    GROUP_SIZE_FIELD_NUMBER: _ClassVar[int]
    field: str
    group_size: int
    def __init__(self, field: _Optional[str] = ..., group_size: _Optional[int] = ...) -> None: ...

class TrackTotalHits(_message.Message):
    __slots__ = ("up_to", "exact")
    UP_TO_FIELD_NUMBER: _ClassVar[int]
    EXACT_FIELD_NUMBER: _ClassVar[int]
    up_to: int
    exact: bool
    def __init__(self, up_to: _Optional[int] = ..., exact: _Optional[bool] = ...) -> None: ...

class TotalHits(_message.Message):
    __slots__ = ("value", "relation")
    VALUE_FIELD_NUMBER: _ClassVar[int]
    RELATION_FIELD_NUMBER: _ClassVar[int]
    value: int
    relation: TotalHitsRelation
    def __init__(self, value: _Optional[int] = ..., relation: _Optional[_Union[TotalHitsRelation, str]] = ...) -> None: ...
