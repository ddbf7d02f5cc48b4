"""Documents on their way to the engine and back.

The engine truncates, zeroes or half-applies what does not fit, so every write is checked here.
"""

import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

from laurus_dsl.diagnostics import closest, quoted
from laurus_dsl.errors import DocumentError
from laurus_dsl.nesting import check_nesting, content_size
from laurus_dsl.schema.fields import RESERVED_NAMES, VECTOR_KINDS, Field, read_field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.universal import SEPARATOR
from laurus_dsl.schema.values import CONVERTERS, Unfit, infer_kind, plain, to_text, to_vector

LARGEST_DOCUMENT = 16 << 20


class Several(list[Any]):
    """The values of a multi-valued field. A plain list would be taken for a vector."""

    def __init__(self, kind: str, values: Iterable[Any]) -> None:
        super().__init__(values)
        self.kind = kind


def validate_id(document_id: object) -> str:
    """An id as text. A whole number or a UUID stands for its usual spelling."""
    try:
        if type(document_id) is not str and isinstance(plain(document_id), (bool, float)):
            raise Unfit("is not text or a whole number")
        if text := to_text(document_id):
            return text
        raise Unfit("is empty, and such a document could never be fetched or replaced")
    except Unfit as reason:
        raise DocumentError(f"The id {_shown(document_id)} {reason}.") from None


def check_document_size(document_id: object, fields: Mapping[str, Any]) -> None:
    """For new documents only: one that an index already holds may be written again."""
    size = len(document_id) if type(document_id) is str else 0
    for value in fields.values():
        if type(value) is str:
            size += len(value)
        elif type(value) is not int and type(value) is not float:
            size += content_size(value, LARGEST_DOCUMENT)
    if size > LARGEST_DOCUMENT:
        raise DocumentError(
            f"Document {quoted(validate_id(document_id))} is larger than the limit of "
            f"{LARGEST_DOCUMENT:,} characters, bytes and items. Split it into chunks."
        )


def validate_document(
    schema: Schema, document_id: object, fields: Mapping[str, Any]
) -> dict[str, Any]:
    """`fields` in the engine's form, or a `DocumentError` that names the field and the value.

    Text for a vector field stays text, and a value that will declare a new field stays as it is.
    """
    document_id = validate_id(document_id)
    if type(fields) is not dict and not isinstance(fields, Mapping):
        raise DocumentError(
            f"Document {quoted(document_id)}: the fields must be an object, not {_shown(fields)}."
        )
    declared = schema.fields
    document = {}
    for name, value in fields.items():
        if value is None:
            continue
        field = declared.get(name)
        try:
            if field is None:
                if _declares_field(schema, document_id, name, value):
                    document[name] = value
            elif field.kind in CONVERTERS and not field.multi_valued:
                document[name] = CONVERTERS[field.kind](value)
            elif field.kind in VECTOR_KINDS:
                document[name] = _vector_or_source(schema, field, value)
            elif several := _several(field, value):
                document[name] = several
        except Unfit as reason:
            raise unfit_value(document_id, name, value, str(reason)) from None
    return document


def unfit_value(document_id: str, name: str, value: object, reason: str) -> DocumentError:
    where = f"Document {quoted(document_id)}, field {quoted(name)}"
    check_nesting(value, lambda message: DocumentError(f"{where}: {message}."))
    return DocumentError(f"{where}: {_shown(value)} {reason}.")


def undeclared_fields(schema: Schema, documents: Iterable[Mapping[str, Any]]) -> list[Field]:
    """The fields to add for validated `documents`. The first value decides each one's type."""
    kinds: dict[str, str] = {}
    declared = schema.fields.keys()
    for document in documents:
        if document.keys() <= declared:
            continue
        for name, value in document.items():
            if name not in declared:
                kind = "list" if _is_text_list(schema, value) else infer_kind(value)
                if kinds.setdefault(name, kind) == "Integer" and kind == "Float":
                    kinds[name] = kind
    # Text is analysed as the schema's other text is.
    universal = any(field.analyzer.tokenizer == "universal" for field in schema.fields.values())
    options = {"list": {"Text": {"analyzer": "list"}}}
    options |= {"Text": {"Text": {"analyzer": "universal"}}} if universal else {}
    return [read_field(name, options.get(kind, {kind: {}}), {}) for name, kind in kinds.items()]


def public_fields(document: Mapping[str, Any]) -> dict[str, Any]:
    """A document from the engine as users get it: without `_id`, and with points as objects."""
    fields = {**document}
    fields.pop("_id", None)
    for name, value in document.items():
        kind = type(value)
        if kind is tuple:
            fields[name] = _public_point(value)
        elif kind is list and value and type(value[0]) is tuple:
            fields[name] = [_public_point(point) for point in value]
    return fields


def _public_point(point: tuple[float, ...]) -> dict[str, float]:
    if len(point) == 2:
        return {"lat": point[0], "lon": point[1]}
    return {"x": point[0], "y": point[1], "z": point[2]}


def _declares_field(schema: Schema, document_id: str, name: object, value: Any) -> bool:
    where = f"Document {quoted(document_id)}"
    if name == "_id":
        if to_text(value) != document_id:
            raise Unfit("is not the document's id")
        return False
    if schema.dynamic_field_policy == "Ignore":
        return False
    if not (isinstance(name, str) and name.isprintable() and name.strip()):
        raise DocumentError(f"{where}: {_shown(name)} cannot be a field's name.")
    if name in RESERVED_NAMES:
        raise DocumentError(f"{where}: the name {quoted(name)} is reserved.")
    if schema.dynamic_field_policy == "Strict":
        near = closest(name, schema.fields)
        hint = f"Did you mean {quoted(near)}?" if near else "Add the field first."
        raise DocumentError(f"{where}: the Strict schema has no field {quoted(name)}. {hint}")
    if type(value) is list and not value:
        return False
    if not _is_text_list(schema, value):
        CONVERTERS[infer_kind(value)](value)
    return True


def _is_text_list(schema: Schema, value: object) -> bool:
    is_list = isinstance(value, (list, set, frozenset)) and not schema.is_classic
    return is_list and all(isinstance(item, str) for item in value)  # type: ignore[attr-defined]


def _vector_or_source(schema: Schema, field: Field, value: Any) -> Any:
    if isinstance(value, str):
        return to_text(value)
    if isinstance(value, bytes) and (embedder := schema.engine_embedder(field)):
        if schema.embedders[embedder]["type"] != "candle_clip":
            raise Unfit("is bytes, and the field's embedder takes only text")
        return value
    return to_vector(value, field.dimension)


def _several(field: Field, value: Any) -> Several:
    if field.kind not in CONVERTERS:
        raise Unfit(f"cannot be written: laurus-dsl does not know the type {quoted(field.label)}")
    value = plain(value)
    items = value if isinstance(value, (list, tuple, set, frozenset)) else [value]
    if field.kind in ("Geo", "Geo3d") and any(isinstance(item, (int, float)) for item in items):
        items = [value]
    try:
        several = Several(field.kind, map(CONVERTERS[field.kind], items))
    except Unfit as reason:
        raise Unfit(f"has an item that {reason}" if items is value else reason) from None
    if field.analyzer.is_list and any(SEPARATOR in item for item in several):
        raise Unfit("has an item with the control character U+001F, which separates items")
    return several


def _shown(value: object) -> str:
    if isinstance(value, int) and value.bit_length() > 256:  # Too long even for `repr`.
        return "a huge number"
    return quoted(repr(value[:80]) if isinstance(value, (str, bytes)) else _SHORT.repr(value))


_SHORT = reprlib.Repr()
_SHORT.maxother = 60
