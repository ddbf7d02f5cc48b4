from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Document(_message.Message):
    __slots__ = ("fields",)
    class FieldsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    fields: _containers.MessageMap[str, Value]
    def __init__(self, fields: _Optional[_Mapping[str, Value]] = ...) -> None: ...

class Value(_message.Message):
    __slots__ = ("null_value", "bool_value", "int64_value", "float64_value", "text_value", "bytes_value", "vector_value", "datetime_value", "geo_value", "int64_array_value", "float64_array_value", "geo3d_value", "geo_array_value", "geo3d_array_value", "datetime_array_value", "bool_array_value", "text_array_value", "bytes_array_value", "vector_array_value")
    NULL_VALUE_FIELD_NUMBER: _ClassVar[int]
    BOOL_VALUE_FIELD_NUMBER: _ClassVar[int]
    INT64_VALUE_FIELD_NUMBER: _ClassVar[int]
    FLOAT64_VALUE_FIELD_NUMBER: _ClassVar[int]
    TEXT_VALUE_FIELD_NUMBER: _ClassVar[int]
    BYTES_VALUE_FIELD_NUMBER: _ClassVar[int]
    VECTOR_VALUE_FIELD_NUMBER: _ClassVar[int]
    DATETIME_VALUE_FIELD_NUMBER: _ClassVar[int]
    GEO_VALUE_FIELD_NUMBER: _ClassVar[int]
    INT64_ARRAY_VALUE_FIELD_NUMBER: _ClassVar[int]
    FLOAT64_ARRAY_VALUE_FIELD_NUMBER: _ClassVar[int]
    GEO3D_VALUE_FIELD_NUMBER: _ClassVar[int]
    GEO_ARRAY_VALUE_FIELD_NUMBER: _ClassVar[int]
    GEO3D_ARRAY_VALUE_FIELD_NUMBER: _ClassVar[int]
    DATETIME_ARRAY_VALUE_FIELD_NUMBER: _ClassVar[int]
    BOOL_ARRAY_VALUE_FIELD_NUMBER: _ClassVar[int]
    TEXT_ARRAY_VALUE_FIELD_NUMBER: _ClassVar[int]
    BYTES_ARRAY_VALUE_FIELD_NUMBER: _ClassVar[int]
    VECTOR_ARRAY_VALUE_FIELD_NUMBER: _ClassVar[int]
    null_value: bool
    bool_value: bool
    int64_value: int
    float64_value: float
    text_value: str
    bytes_value: bytes
    vector_value: VectorValue
    datetime_value: int
    geo_value: GeoPoint
    int64_array_value: Int64ArrayValue
    float64_array_value: Float64ArrayValue
    geo3d_value: Geo3dPoint
    geo_array_value: GeoArrayValue
    geo3d_array_value: Geo3dArrayValue
    datetime_array_value: DatetimeArrayValue
    bool_array_value: BoolArrayValue
    text_array_value: TextArrayValue
    bytes_array_value: BytesArrayValue
    vector_array_value: VectorArrayValue
    def __init__(self, null_value: _Optional[bool] = ..., bool_value: _Optional[bool] = ..., int64_value: _Optional[int] = ..., float64_value: _Optional[float] = ..., text_value: _Optional[str] = ..., bytes_value: _Optional[bytes] = ..., vector_value: _Optional[_Union[VectorValue, _Mapping]] = ..., datetime_value: _Optional[int] = ..., geo_value: _Optional[_Union[GeoPoint, _Mapping]] = ..., int64_array_value: _Optional[_Union[Int64ArrayValue, _Mapping]] = ..., float64_array_value: _Optional[_Union[Float64ArrayValue, _Mapping]] = ..., geo3d_value: _Optional[_Union[Geo3dPoint, _Mapping]] = ..., geo_array_value: _Optional[_Union[GeoArrayValue, _Mapping]] = ..., geo3d_array_value: _Optional[_Union[Geo3dArrayValue, _Mapping]] = ..., datetime_array_value: _Optional[_Union[DatetimeArrayValue, _Mapping]] = ..., bool_array_value: _Optional[_Union[BoolArrayValue, _Mapping]] = ..., text_array_value: _Optional[_Union[TextArrayValue, _Mapping]] = ..., bytes_array_value: _Optional[_Union[BytesArrayValue, _Mapping]] = ..., vector_array_value: _Optional[_Union[VectorArrayValue, _Mapping]] = ...) -> None: ...

class GeoPoint(_message.Message):
    __slots__ = ("latitude", "longitude")
    LATITUDE_FIELD_NUMBER: _ClassVar[int]
    LONGITUDE_FIELD_NUMBER: _ClassVar[int]
    latitude: float
    longitude: float
    def __init__(self, latitude: _Optional[float] = ..., longitude: _Optional[float] = ...) -> None: ...

class Geo3dPoint(_message.Message):
    __slots__ = ("x", "y", "z")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    Z_FIELD_NUMBER: _ClassVar[int]
    x: float
    y: float
    z: float
    def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ..., z: _Optional[float] = ...) -> None: ...

class VectorValue(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, values: _Optional[_Iterable[float]] = ...) -> None: ...

class Int64ArrayValue(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, values: _Optional[_Iterable[int]] = ...) -> None: ...

class Float64ArrayValue(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, values: _Optional[_Iterable[float]] = ...) -> None: ...

class GeoArrayValue(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedCompositeFieldContainer[GeoPoint]
    def __init__(self, values: _Optional[_Iterable[_Union[GeoPoint, _Mapping]]] = ...) -> None: ...

class Geo3dArrayValue(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedCompositeFieldContainer[Geo3dPoint]
    def __init__(self, values: _Optional[_Iterable[_Union[Geo3dPoint, _Mapping]]] = ...) -> None: ...

class DatetimeArrayValue(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, values: _Optional[_Iterable[int]] = ...) -> None: ...

class BoolArrayValue(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[bool]
    def __init__(self, values: _Optional[_Iterable[bool]] = ...) -> None: ...

class TextArrayValue(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, values: _Optional[_Iterable[str]] = ...) -> None: ...

class BytesArrayValue(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, values: _Optional[_Iterable[bytes]] = ...) -> None: ...

class VectorArrayValue(_message.Message):
    __slots__ = ("dimension", "values")
    DIMENSION_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    dimension: int
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, dimension: _Optional[int] = ..., values: _Optional[_Iterable[float]] = ...) -> None: ...
