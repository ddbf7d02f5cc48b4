"""Validate a batch a column at a time, which is much quicker than a row at a time."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from laurus_dsl.execute.rows import Document
from laurus_dsl.loading.survey import PLAIN_DATE
from laurus_dsl.schema.dates import format_datetime
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.types import FieldType
from laurus_dsl.schema.values import CONVERTERS, Unfit, to_datetime, to_text


def valid_documents(
    schema: Schema, ids: list[str], columns: Mapping[str, list[Any]]
) -> list[Document] | None:
    """What `validate_document` gives for each row, or None if the rows have to go through that."""
    valid = []
    try:
        to_text("".join(ids))
        for name, values in columns.items():
            field = schema.fields[name]
            if field.multi_valued or field.kind not in _CONVERTERS:
                return None
            convert = _CONVERTERS[field.kind]
            valid.append([None if value is None else convert(value) for value in values])
    except Unfit, ValueError:
        return None
    if not valid:
        return [{} for _ in ids]
    rows = zip(*valid, strict=True)
    if any(None in values for values in valid):
        return [{n: v for n, v in zip(columns, row, strict=True) if v is not None} for row in rows]
    return [dict(zip(columns, row, strict=False)) for row in rows]


def _to_datetime(value: Any) -> str:
    """Most files give dates in UTC, which need no arithmetic."""
    if type(value) is str and PLAIN_DATE(value):
        moment = datetime.fromisoformat(value.removesuffix("Z"))
        if moment.tzinfo is None:
            return format_datetime(moment)
    return to_datetime(value)


_CONVERTERS: Mapping[str, Callable[[Any], Any]] = {**CONVERTERS, FieldType.DATETIME: _to_datetime}
