"""Documents as laurus.v1 messages, and back into the forms that the wheel gives."""

from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from typing import Any

from laurus_dsl.engines.laurus.server.proto import common_pb2
from laurus_dsl.engines.laurus.server.proto.search_pb2 import SearchResponse, SearchResult
from laurus_dsl.execute.rows import (
    Document,
)
from laurus_dsl.schema.dates import EPOCH, format_datetime
from laurus_dsl.schema.documents import Several
from laurus_dsl.schema.types import FieldType

_MICROSECOND = timedelta(microseconds=1)
_NAIVE_EPOCH = EPOCH.replace(tzinfo=None)
_ARRAYS = {
    "Integer": "int64_array_value",
    "Float": "float64_array_value",
    "Boolean": "bool_array_value",
    "Text": "text_array_value",
    "Bytes": "bytes_array_value",
    "DateTime": "datetime_array_value",
    "Geo": "geo_array_value",
    "Geo3d": "geo3d_array_value",
}


def encode_document(document: Document, message: common_pb2.Document) -> None:
    """Fill `message`. Dates go as text: in microseconds, 0.13.2 misreads those before 1970."""
    message.SetInParent()
    fields = message.fields
    for name, value in document.items():
        kind = type(value)
        if kind is str:
            fields[name].text_value = value
        elif kind is int:
            fields[name].int64_value = value
        elif kind is float:
            fields[name].float64_value = value
        elif kind is bool:
            fields[name].bool_value = value
        elif kind is tuple:
            slot = fields[name]
            _encode_point(value, slot.geo_value if len(value) == 2 else slot.geo3d_value)
        elif kind is list:
            fields[name].vector_value.values.extend(value)
        elif kind is Several:
            _encode_several(value, getattr(fields[name], _ARRAYS[value.kind]).values)
        else:
            fields[name].bytes_value = value


def _encode_point(point: tuple[float, ...], message: Any) -> None:
    if len(point) == 2:
        message.latitude, message.longitude = point
    else:
        message.x, message.y, message.z = point


def _encode_several(values: Several, repeated: Any) -> None:
    if values.kind in (FieldType.GEO, FieldType.GEO3D):
        for point in values:
            _encode_point(point, repeated.add())
    elif values.kind == FieldType.DATETIME:
        repeated.extend((datetime.fromisoformat(text) - EPOCH) // _MICROSECOND for text in values)
    else:
        repeated.extend(values)


def _datetime(microseconds: int) -> str | int:
    try:
        return format_datetime(_NAIVE_EPOCH + _MICROSECOND * microseconds)
    except OverflowError:  # Outside the years 1 to 9999.
        return microseconds


def _geo(point: common_pb2.GeoPoint) -> tuple[float, ...]:
    return point.latitude, point.longitude


def _geo3d(point: common_pb2.Geo3dPoint) -> tuple[float, ...]:
    return point.x, point.y, point.z


def _rows(array: common_pb2.VectorArrayValue) -> list[list[float]]:
    values, width = array.values, array.dimension or 1
    return [values[start : start + width] for start in range(0, len(values), width)]


_DECODERS: Mapping[str, Callable[[Any], Any]] = {
    **dict.fromkeys((*_ARRAYS.values(), "vector_value"), lambda array: array.values[:]),
    "null_value": lambda _: None,
    "datetime_value": _datetime,
    "geo_value": _geo,
    "geo3d_value": _geo3d,
    "datetime_array_value": lambda array: list(map(_datetime, array.values)),
    "geo_array_value": lambda array: list(map(_geo, array.values)),
    "geo3d_array_value": lambda array: list(map(_geo3d, array.values)),
    "vector_array_value": _rows,
}


def decode_document(
    document_id: str, message: common_pb2.Document, scalars: dict[str, str] | None = None
) -> Document:
    """`scalars` remembers which slot each plain field was last found in, to try that one first."""
    scalars = {} if scalars is None else scalars
    document: Document = {"_id": document_id}
    fields = message.fields
    for name in fields:
        slots = fields[name]
        # A slot that is not in use reads as zero or empty, so any other value is the field's.
        if name in scalars and (value := getattr(slots, scalars[name])):
            document[name] = value
        elif slot := slots.WhichOneof("kind"):
            if slot in _DECODERS:
                document[name] = _DECODERS[slot](getattr(slots, slot))
            else:
                document[name] = getattr(slots, slot)
                scalars[name] = slot
    return document


class WireRow:
    """A hit whose document is decoded when first asked for."""

    __slots__ = ("_document", "_result", "_scalars", "id", "score")

    def __init__(self, result: SearchResult, scalars: dict[str, str]) -> None:
        self.id = result.id
        self.score = result.score
        self._result = result
        self._scalars = scalars
        self._document: Document | None = None

    @property
    def document(self) -> Document:
        if self._document is None:
            self._document = decode_document(self.id, self._result.document, self._scalars)
        return self._document


def decode_rows(response: SearchResponse) -> list[WireRow]:
    scalars: dict[str, str] = {}
    return [WireRow(result, scalars) for result in response.results]
