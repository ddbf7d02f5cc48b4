from google.protobuf import struct_pb2 as _struct_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class FieldChangeKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    FIELD_CHANGE_KIND_UNSPECIFIED: _ClassVar[FieldChangeKind]
    FIELD_CHANGE_KIND_METADATA_ONLY: _ClassVar[FieldChangeKind]
    FIELD_CHANGE_KIND_REINDEX: _ClassVar[FieldChangeKind]
    FIELD_CHANGE_KIND_DESTRUCTIVE: _ClassVar[FieldChangeKind]

class DynamicFieldPolicy(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DYNAMIC_FIELD_POLICY_UNSPECIFIED: _ClassVar[DynamicFieldPolicy]
    DYNAMIC_FIELD_POLICY_STRICT: _ClassVar[DynamicFieldPolicy]
    DYNAMIC_FIELD_POLICY_DYNAMIC: _ClassVar[DynamicFieldPolicy]
    DYNAMIC_FIELD_POLICY_IGNORE: _ClassVar[DynamicFieldPolicy]

class DistanceMetric(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DISTANCE_METRIC_COSINE: _ClassVar[DistanceMetric]
    DISTANCE_METRIC_EUCLIDEAN: _ClassVar[DistanceMetric]
    DISTANCE_METRIC_MANHATTAN: _ClassVar[DistanceMetric]
    DISTANCE_METRIC_DOT_PRODUCT: _ClassVar[DistanceMetric]
    DISTANCE_METRIC_ANGULAR: _ClassVar[DistanceMetric]

class QuantizationMethod(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    QUANTIZATION_METHOD_NONE: _ClassVar[QuantizationMethod]
    QUANTIZATION_METHOD_SCALAR_8BIT: _ClassVar[QuantizationMethod]
    QUANTIZATION_METHOD_PRODUCT_QUANTIZATION: _ClassVar[QuantizationMethod]
    QUANTIZATION_METHOD_PRODUCT_QUANTIZATION_FASTSCAN: _ClassVar[QuantizationMethod]
    QUANTIZATION_METHOD_FLOAT16: _ClassVar[QuantizationMethod]

class RerankStorageKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RERANK_STORAGE_KIND_UNSPECIFIED: _ClassVar[RerankStorageKind]
    RERANK_STORAGE_KIND_F32: _ClassVar[RerankStorageKind]

class MultiVectorStorage(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MULTI_VECTOR_STORAGE_UNSPECIFIED: _ClassVar[MultiVectorStorage]
    MULTI_VECTOR_STORAGE_F32: _ClassVar[MultiVectorStorage]
    MULTI_VECTOR_STORAGE_F16: _ClassVar[MultiVectorStorage]
    MULTI_VECTOR_STORAGE_INT8: _ClassVar[MultiVectorStorage]
    MULTI_VECTOR_STORAGE_BINARY: _ClassVar[MultiVectorStorage]
FIELD_CHANGE_KIND_UNSPECIFIED: FieldChangeKind
FIELD_CHANGE_KIND_METADATA_ONLY: FieldChangeKind
FIELD_CHANGE_KIND_REINDEX: FieldChangeKind
FIELD_CHANGE_KIND_DESTRUCTIVE: FieldChangeKind
DYNAMIC_FIELD_POLICY_UNSPECIFIED: DynamicFieldPolicy
DYNAMIC_FIELD_POLICY_STRICT: DynamicFieldPolicy
DYNAMIC_FIELD_POLICY_DYNAMIC: DynamicFieldPolicy
DYNAMIC_FIELD_POLICY_IGNORE: DynamicFieldPolicy
DISTANCE_METRIC_COSINE: DistanceMetric
DISTANCE_METRIC_EUCLIDEAN: DistanceMetric
DISTANCE_METRIC_MANHATTAN: DistanceMetric
DISTANCE_METRIC_DOT_PRODUCT: DistanceMetric
DISTANCE_METRIC_ANGULAR: DistanceMetric
QUANTIZATION_METHOD_NONE: QuantizationMethod
QUANTIZATION_METHOD_SCALAR_8BIT: QuantizationMethod
QUANTIZATION_METHOD_PRODUCT_QUANTIZATION: QuantizationMethod
QUANTIZATION_METHOD_PRODUCT_QUANTIZATION_FASTSCAN: QuantizationMethod
QUANTIZATION_METHOD_FLOAT16: QuantizationMethod
RERANK_STORAGE_KIND_UNSPECIFIED: RerankStorageKind
RERANK_STORAGE_KIND_F32: RerankStorageKind
MULTI_VECTOR_STORAGE_UNSPECIFIED: MultiVectorStorage
MULTI_VECTOR_STORAGE_F32: MultiVectorStorage
MULTI_VECTOR_STORAGE_F16: MultiVectorStorage
MULTI_VECTOR_STORAGE_INT8: MultiVectorStorage
MULTI_VECTOR_STORAGE_BINARY: MultiVectorStorage

class CreateIndexRequest(_message.Message):
    __slots__ = ("schema",)
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    schema: Schema
    def __init__(self, schema: _Optional[_Union[Schema, _Mapping]] = ...) -> None: ...

class CreateIndexResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetIndexRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetIndexResponse(_message.Message):
    __slots__ = ("document_count", "vector_fields")
    class VectorFieldsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: VectorFieldStats
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[VectorFieldStats, _Mapping]] = ...) -> None: ...
    DOCUMENT_COUNT_FIELD_NUMBER: _ClassVar[int]
    VECTOR_FIELDS_FIELD_NUMBER: _ClassVar[int]
    document_count: int
    vector_fields: _containers.MessageMap[str, VectorFieldStats]
    def __init__(self, document_count: _Optional[int] = ..., vector_fields: _Optional[_Mapping[str, VectorFieldStats]] = ...) -> None: ...

class VectorFieldStats(_message.Message):
    __slots__ = ("vector_count", "dimension")
    VECTOR_COUNT_FIELD_NUMBER: _ClassVar[int]
    DIMENSION_FIELD_NUMBER: _ClassVar[int]
    vector_count: int
    dimension: int
    def __init__(self, vector_count: _Optional[int] = ..., dimension: _Optional[int] = ...) -> None: ...

class GetSchemaRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetSchemaResponse(_message.Message):
    __slots__ = ("schema",)
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    schema: Schema
    def __init__(self, schema: _Optional[_Union[Schema, _Mapping]] = ...) -> None: ...

class AddFieldRequest(_message.Message):
    __slots__ = ("name", "field_option")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FIELD_OPTION_FIELD_NUMBER: _ClassVar[int]
    name: str
    field_option: FieldOption
    def __init__(self, name: _Optional[str] = ..., field_option: _Optional[_Union[FieldOption, _Mapping]] = ...) -> None: ...

class AddFieldResponse(_message.Message):
    __slots__ = ("schema",)
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    schema: Schema
    def __init__(self, schema: _Optional[_Union[Schema, _Mapping]] = ...) -> None: ...

class DeleteFieldRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class DeleteFieldResponse(_message.Message):
    __slots__ = ("schema",)
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    schema: Schema
    def __init__(self, schema: _Optional[_Union[Schema, _Mapping]] = ...) -> None: ...

class UpdateFieldRequest(_message.Message):
    __slots__ = ("name", "field_option", "reindex", "dry_run")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FIELD_OPTION_FIELD_NUMBER: _ClassVar[int]
    REINDEX_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    name: str
    field_option: FieldOption
    reindex: bool
    dry_run: bool
    def __init__(self, name: _Optional[str] = ..., field_option: _Optional[_Union[FieldOption, _Mapping]] = ..., reindex: _Optional[bool] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class UpdateFieldResponse(_message.Message):
    __slots__ = ("classification", "schema")
    CLASSIFICATION_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    classification: FieldChangeKind
    schema: Schema
    def __init__(self, classification: _Optional[_Union[FieldChangeKind, str]] = ..., schema: _Optional[_Union[Schema, _Mapping]] = ...) -> None: ...

class Schema(_message.Message):
    __slots__ = ("fields", "default_fields", "analyzers", "embedders", "dynamic_field_policy", "pending_reindex")
    class FieldsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: FieldOption
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[FieldOption, _Mapping]] = ...) -> None: ...
    class AnalyzersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: AnalyzerDefinition
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[AnalyzerDefinition, _Mapping]] = ...) -> None: ...
    class EmbeddersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: EmbedderConfig
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[EmbedderConfig, _Mapping]] = ...) -> None: ...
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_FIELDS_FIELD_NUMBER: _ClassVar[int]
    ANALYZERS_FIELD_NUMBER: _ClassVar[int]
    EMBEDDERS_FIELD_NUMBER: _ClassVar[int]
    DYNAMIC_FIELD_POLICY_FIELD_NUMBER: _ClassVar[int]
    PENDING_REINDEX_FIELD_NUMBER: _ClassVar[int]
    fields: _containers.MessageMap[str, FieldOption]
    default_fields: _containers.RepeatedScalarFieldContainer[str]
    analyzers: _containers.MessageMap[str, AnalyzerDefinition]
    embedders: _containers.MessageMap[str, EmbedderConfig]
    dynamic_field_policy: DynamicFieldPolicy
    pending_reindex: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, fields: _Optional[_Mapping[str, FieldOption]] = ..., default_fields: _Optional[_Iterable[str]] = ..., analyzers: _Optional[_Mapping[str, AnalyzerDefinition]] = ..., embedders: _Optional[_Mapping[str, EmbedderConfig]] = ..., dynamic_field_policy: _Optional[_Union[DynamicFieldPolicy, str]] = ..., pending_reindex: _Optional[_Iterable[str]] = ...) -> None: ...

class FieldOption(_message.Message):
    __slots__ = ("text", "integer", "float", "boolean", "date_time", "geo", "bytes", "hnsw", "flat", "ivf", "geo3d", "multi_vector")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    INTEGER_FIELD_NUMBER: _ClassVar[int]
    FLOAT_FIELD_NUMBER: _ClassVar[int]
    BOOLEAN_FIELD_NUMBER: _ClassVar[int]
    DATE_TIME_FIELD_NUMBER: _ClassVar[int]
    GEO_FIELD_NUMBER: _ClassVar[int]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    HNSW_FIELD_NUMBER: _ClassVar[int]
    FLAT_FIELD_NUMBER: _ClassVar[int]
    IVF_FIELD_NUMBER: _ClassVar[int]
    GEO3D_FIELD_NUMBER: _ClassVar[int]
    MULTI_VECTOR_FIELD_NUMBER: _ClassVar[int]
    text: TextOption
    integer: IntegerOption
    float: FloatOption
    boolean: BooleanOption
    date_time: DateTimeOption
    geo: GeoOption
    bytes: BytesOption
    hnsw: HnswOption
    flat: FlatOption
    ivf: IvfOption
    geo3d: Geo3dOption
    multi_vector: MultiVectorOption
    def __init__(self, text: _Optional[_Union[TextOption, _Mapping]] = ..., integer: _Optional[_Union[IntegerOption, _Mapping]] = ..., float: _Optional[_Union[FloatOption, _Mapping]] = ..., boolean: _Optional[_Union[BooleanOption, _Mapping]] = ..., date_time: _Optional[_Union[DateTimeOption, _Mapping]] = ..., geo: _Optional[_Union[GeoOption, _Mapping]] = ..., bytes: _Optional[_Union[BytesOption, _Mapping]] = ..., hnsw: _Optional[_Union[HnswOption, _Mapping]] = ..., flat: _Optional[_Union[FlatOption, _Mapping]] = ..., ivf: _Optional[_Union[IvfOption, _Mapping]] = ..., geo3d: _Optional[_Union[Geo3dOption, _Mapping]] = ..., multi_vector: _Optional[_Union[MultiVectorOption, _Mapping]] = ...) -> None: ...

class TextOption(_message.Message):
    __slots__ = ("indexed", "stored", "term_vectors", "analyzer", "doc_values", "multi_valued", "position_increment_gap")
    INDEXED_FIELD_NUMBER: _ClassVar[int]
    STORED_FIELD_NUMBER: _ClassVar[int]
    TERM_VECTORS_FIELD_NUMBER: _ClassVar[int]
    ANALYZER_FIELD_NUMBER: _ClassVar[int]
    DOC_VALUES_FIELD_NUMBER: _ClassVar[int]
    MULTI_VALUED_FIELD_NUMBER: _ClassVar[int]
    POSITION_INCREMENT_GAP_FIELD_NUMBER: _ClassVar[int]
    indexed: bool
    stored: bool
    term_vectors: bool
    analyzer: AnalyzerSpec
    doc_values: bool
    multi_valued: bool
    position_increment_gap: int
    def __init__(self, indexed: _Optional[bool] = ..., stored: _Optional[bool] = ..., term_vectors: _Optional[bool] = ..., analyzer: _Optional[_Union[AnalyzerSpec, _Mapping]] = ..., doc_values: _Optional[bool] = ..., multi_valued: _Optional[bool] = ..., position_increment_gap: _Optional[int] = ...) -> None: ...

class IntegerOption(_message.Message):
    __slots__ = ("indexed", "stored", "multi_valued", "doc_values")
    INDEXED_FIELD_NUMBER: _ClassVar[int]
    STORED_FIELD_NUMBER: _ClassVar[int]
    MULTI_VALUED_FIELD_NUMBER: _ClassVar[int]
    DOC_VALUES_FIELD_NUMBER: _ClassVar[int]
    indexed: bool
    stored: bool
    multi_valued: bool
    doc_values: bool
    def __init__(self, indexed: _Optional[bool] = ..., stored: _Optional[bool] = ..., multi_valued: _Optional[bool] = ..., doc_values: _Optional[bool] = ...) -> None: ...

class FloatOption(_message.Message):
    __slots__ = ("indexed", "stored", "multi_valued", "doc_values")
    INDEXED_FIELD_NUMBER: _ClassVar[int]
    STORED_FIELD_NUMBER: _ClassVar[int]
    MULTI_VALUED_FIELD_NUMBER: _ClassVar[int]
    DOC_VALUES_FIELD_NUMBER: _ClassVar[int]
    indexed: bool
    stored: bool
    multi_valued: bool
    doc_values: bool
    def __init__(self, indexed: _Optional[bool] = ..., stored: _Optional[bool] = ..., multi_valued: _Optional[bool] = ..., doc_values: _Optional[bool] = ...) -> None: ...

class BooleanOption(_message.Message):
    __slots__ = ("indexed", "stored", "doc_values", "multi_valued")
    INDEXED_FIELD_NUMBER: _ClassVar[int]
    STORED_FIELD_NUMBER: _ClassVar[int]
    DOC_VALUES_FIELD_NUMBER: _ClassVar[int]
    MULTI_VALUED_FIELD_NUMBER: _ClassVar[int]
    indexed: bool
    stored: bool
    doc_values: bool
    multi_valued: bool
    def __init__(self, indexed: _Optional[bool] = ..., stored: _Optional[bool] = ..., doc_values: _Optional[bool] = ..., multi_valued: _Optional[bool] = ...) -> None: ...

class DateTimeOption(_message.Message):
    __slots__ = ("indexed", "stored", "doc_values", "multi_valued")
    INDEXED_FIELD_NUMBER: _ClassVar[int]
    STORED_FIELD_NUMBER: _ClassVar[int]
    DOC_VALUES_FIELD_NUMBER: _ClassVar[int]
    MULTI_VALUED_FIELD_NUMBER: _ClassVar[int]
    indexed: bool
    stored: bool
    doc_values: bool
    multi_valued: bool
    def __init__(self, indexed: _Optional[bool] = ..., stored: _Optional[bool] = ..., doc_values: _Optional[bool] = ..., multi_valued: _Optional[bool] = ...) -> None: ...

class GeoOption(_message.Message):
    __slots__ = ("indexed", "stored", "doc_values", "multi_valued")
    INDEXED_FIELD_NUMBER: _ClassVar[int]
    STORED_FIELD_NUMBER: _ClassVar[int]
    DOC_VALUES_FIELD_NUMBER: _ClassVar[int]
    MULTI_VALUED_FIELD_NUMBER: _ClassVar[int]
    indexed: bool
    stored: bool
    doc_values: bool
    multi_valued: bool
    def __init__(self, indexed: _Optional[bool] = ..., stored: _Optional[bool] = ..., doc_values: _Optional[bool] = ..., multi_valued: _Optional[bool] = ...) -> None: ...

class Geo3dOption(_message.Message):
    __slots__ = ("indexed", "stored", "doc_values", "multi_valued")
    INDEXED_FIELD_NUMBER: _ClassVar[int]
    STORED_FIELD_NUMBER: _ClassVar[int]
    DOC_VALUES_FIELD_NUMBER: _ClassVar[int]
    MULTI_VALUED_FIELD_NUMBER: _ClassVar[int]
    indexed: bool
    stored: bool
    doc_values: bool
    multi_valued: bool
    def __init__(self, indexed: _Optional[bool] = ..., stored: _Optional[bool] = ..., doc_values: _Optional[bool] = ..., multi_valued: _Optional[bool] = ...) -> None: ...

class BytesOption(_message.Message):
    __slots__ = ("stored", "multi_valued")
    STORED_FIELD_NUMBER: _ClassVar[int]
    MULTI_VALUED_FIELD_NUMBER: _ClassVar[int]
    stored: bool
    multi_valued: bool
    def __init__(self, stored: _Optional[bool] = ..., multi_valued: _Optional[bool] = ...) -> None: ...

class HnswOption(_message.Message):
    __slots__ = ("dimension", "distance", "m", "ef_construction", "base_weight", "quantizer", "embedder", "default_ef_search", "rerank_storage", "pq_codebook_path")
    DIMENSION_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_FIELD_NUMBER: _ClassVar[int]
    M_FIELD_NUMBER: _ClassVar[int]
    EF_CONSTRUCTION_FIELD_NUMBER: _ClassVar[int]
    BASE_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    QUANTIZER_FIELD_NUMBER: _ClassVar[int]
    EMBEDDER_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_EF_SEARCH_FIELD_NUMBER: _ClassVar[int]
    RERANK_STORAGE_FIELD_NUMBER: _ClassVar[int]
    PQ_CODEBOOK_PATH_FIELD_NUMBER: _ClassVar[int]
    dimension: int
    distance: DistanceMetric
    m: int
    ef_construction: int
    base_weight: float
    quantizer: QuantizationConfig
    embedder: str
    default_ef_search: int
    rerank_storage: RerankStorageKind
    pq_codebook_path: str
    def __init__(self, dimension: _Optional[int] = ..., distance: _Optional[_Union[DistanceMetric, str]] = ..., m: _Optional[int] = ..., ef_construction: _Optional[int] = ..., base_weight: _Optional[float] = ..., quantizer: _Optional[_Union[QuantizationConfig, _Mapping]] = ..., embedder: _Optional[str] = ..., default_ef_search: _Optional[int] = ..., rerank_storage: _Optional[_Union[RerankStorageKind, str]] = ..., pq_codebook_path: _Optional[str] = ...) -> None: ...

class FlatOption(_message.Message):
    __slots__ = ("dimension", "distance", "base_weight", "quantizer", "embedder", "rerank_storage")
    DIMENSION_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_FIELD_NUMBER: _ClassVar[int]
    BASE_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    QUANTIZER_FIELD_NUMBER: _ClassVar[int]
    EMBEDDER_FIELD_NUMBER: _ClassVar[int]
    RERANK_STORAGE_FIELD_NUMBER: _ClassVar[int]
    dimension: int
    distance: DistanceMetric
    base_weight: float
    quantizer: QuantizationConfig
    embedder: str
    rerank_storage: RerankStorageKind
    def __init__(self, dimension: _Optional[int] = ..., distance: _Optional[_Union[DistanceMetric, str]] = ..., base_weight: _Optional[float] = ..., quantizer: _Optional[_Union[QuantizationConfig, _Mapping]] = ..., embedder: _Optional[str] = ..., rerank_storage: _Optional[_Union[RerankStorageKind, str]] = ...) -> None: ...

class IvfOption(_message.Message):
    __slots__ = ("dimension", "distance", "n_clusters", "n_probe", "base_weight", "quantizer", "embedder", "rerank_storage")
    DIMENSION_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_FIELD_NUMBER: _ClassVar[int]
    N_CLUSTERS_FIELD_NUMBER: _ClassVar[int]
    N_PROBE_FIELD_NUMBER: _ClassVar[int]
    BASE_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    QUANTIZER_FIELD_NUMBER: _ClassVar[int]
    EMBEDDER_FIELD_NUMBER: _ClassVar[int]
    RERANK_STORAGE_FIELD_NUMBER: _ClassVar[int]
    dimension: int
    distance: DistanceMetric
    n_clusters: int
    n_probe: int
    base_weight: float
    quantizer: QuantizationConfig
    embedder: str
    rerank_storage: RerankStorageKind
    def __init__(self, dimension: _Optional[int] = ..., distance: _Optional[_Union[DistanceMetric, str]] = ..., n_clusters: _Optional[int] = ..., n_probe: _Optional[int] = ..., base_weight: _Optional[float] = ..., quantizer: _Optional[_Union[QuantizationConfig, _Mapping]] = ..., embedder: _Optional[str] = ..., rerank_storage: _Optional[_Union[RerankStorageKind, str]] = ...) -> None: ...

class MultiVectorOption(_message.Message):
    __slots__ = ("dimension", "distance", "embedder", "storage", "pool_factor")
    DIMENSION_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_FIELD_NUMBER: _ClassVar[int]
    EMBEDDER_FIELD_NUMBER: _ClassVar[int]
    STORAGE_FIELD_NUMBER: _ClassVar[int]
    POOL_FACTOR_FIELD_NUMBER: _ClassVar[int]
    dimension: int
    distance: DistanceMetric
    embedder: str
    storage: MultiVectorStorage
    pool_factor: int
    def __init__(self, dimension: _Optional[int] = ..., distance: _Optional[_Union[DistanceMetric, str]] = ..., embedder: _Optional[str] = ..., storage: _Optional[_Union[MultiVectorStorage, str]] = ..., pool_factor: _Optional[int] = ...) -> None: ...

class QuantizationConfig(_message.Message):
    __slots__ = ("method", "subvector_count")
    METHOD_FIELD_NUMBER: _ClassVar[int]
    SUBVECTOR_COUNT_FIELD_NUMBER: _ClassVar[int]
    method: QuantizationMethod
    subvector_count: int
    def __init__(self, method: _Optional[_Union[QuantizationMethod, str]] = ..., subvector_count: _Optional[int] = ...) -> None: ...

class AnalyzerSpec(_message.Message):
    __slots__ = ("named", "builtin")
    NAMED_FIELD_NUMBER: _ClassVar[int]
    BUILTIN_FIELD_NUMBER: _ClassVar[int]
    named: str
    builtin: BuiltinAnalyzerSpec
    def __init__(self, named: _Optional[str] = ..., builtin: _Optional[_Union[BuiltinAnalyzerSpec, _Mapping]] = ...) -> None: ...

class BuiltinAnalyzerSpec(_message.Message):
    __slots__ = ("japanese",)
    JAPANESE_FIELD_NUMBER: _ClassVar[int]
    japanese: JapaneseAnalyzerSpec
    def __init__(self, japanese: _Optional[_Union[JapaneseAnalyzerSpec, _Mapping]] = ...) -> None: ...

class JapaneseAnalyzerSpec(_message.Message):
    __slots__ = ("mode", "dict", "user_dict")
    MODE_FIELD_NUMBER: _ClassVar[int]
    DICT_FIELD_NUMBER: _ClassVar[int]
    USER_DICT_FIELD_NUMBER: _ClassVar[int]
    mode: str
    dict: str
    user_dict: str
    def __init__(self, mode: _Optional[str] = ..., dict: _Optional[str] = ..., user_dict: _Optional[str] = ...) -> None: ...

class AnalyzerDefinition(_message.Message):
    __slots__ = ("char_filters", "tokenizer", "token_filters")
    CHAR_FILTERS_FIELD_NUMBER: _ClassVar[int]
    TOKENIZER_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FILTERS_FIELD_NUMBER: _ClassVar[int]
    char_filters: _containers.RepeatedCompositeFieldContainer[ComponentConfig]
    tokenizer: ComponentConfig
    token_filters: _containers.RepeatedCompositeFieldContainer[ComponentConfig]
    def __init__(self, char_filters: _Optional[_Iterable[_Union[ComponentConfig, _Mapping]]] = ..., tokenizer: _Optional[_Union[ComponentConfig, _Mapping]] = ..., token_filters: _Optional[_Iterable[_Union[ComponentConfig, _Mapping]]] = ...) -> None: ...

class ComponentConfig(_message.Message):
    __slots__ = ("type", "params", "config")
    class ParamsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    TYPE_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    type: str
    params: _containers.ScalarMap[str, str]
    config: _struct_pb2.Struct
    def __init__(self, type: _Optional[str] = ..., params: _Optional[_Mapping[str, str]] = ..., config: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...

class EmbedderConfig(_message.Message):
    __slots__ = ("type", "params", "config")
    class ParamsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    TYPE_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    type: str
    params: _containers.ScalarMap[str, str]
    config: _struct_pb2.Struct
    def __init__(self, type: _Optional[str] = ..., params: _Optional[_Mapping[str, str]] = ..., config: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...
