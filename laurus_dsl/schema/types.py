"""The types of field."""

from enum import StrEnum


class FieldType(StrEnum):
    TEXT = "Text"
    INTEGER = "Integer"
    FLOAT = "Float"
    BOOLEAN = "Boolean"
    DATETIME = "DateTime"
    GEO = "Geo"
    GEO3D = "Geo3d"
    BYTES = "Bytes"
    FLAT = "Flat"
    HNSW = "Hnsw"
    IVF = "Ivf"
    MULTI_VECTOR = "MultiVector"
    UNKNOWN = "Unknown"
