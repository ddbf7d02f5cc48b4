"""Copy an embedded index into a new one with another schema, since the wheel cannot reindex."""

from collections.abc import Collection
from itertools import batched

import msgspec

from laurus_dsl.engines.laurus.backend import Backend
from laurus_dsl.engines.laurus.companions import divert
from laurus_dsl.engines.laurus.stored_schema import StoredSchema
from laurus_dsl.errors import DocumentError, EngineError, SchemaError
from laurus_dsl.execute.rows import (
    Document,
    Row,
)
from laurus_dsl.plan.tree import (
    EVERYTHING,
)
from laurus_dsl.schema.documents import validate_document

_BATCH = 10_000


def copy_index(source: Backend, target: Backend, kept: Collection[str]) -> None:
    """Fill `target` with the `kept` fields of `source`, and prove that it holds just those."""
    old, new = source.get_schema(), target.get_schema()
    count = digest = 0
    for rows in batched(source.scan(EVERYTHING, old), _BATCH, strict=False):
        documents = [(row.id, _converted(new, row, kept)) for row in rows]
        count += len(documents)
        digest += sum(_digest(new, *pair) for pair in documents)
        divert(new.fields.values(), [each for _, each in documents], takes_lists=False)
        target.add_documents(documents)
    target.commit()
    copied = (
        _digest(new, row.id, _converted(new, row, kept)) for row in target.scan(EVERYTHING, new)
    )
    if count != source.count(EVERYTHING, old) or digest != sum(copied):
        raise EngineError("The rebuilt index differs from the old one, which was kept.")


def _digest(schema: StoredSchema, id: str, document: Document) -> int:
    """Summed over an index, this stands for its content in any order."""
    stored = {name: value for name, value in document.items() if schema.fields[name].stored}
    return hash((id, msgspec.msgpack.encode(stored, order="sorted")))


def _converted(schema: StoredSchema, row: Row, kept: Collection[str]) -> Document:
    fields = {name: value for name, value in row.document.items() if name in kept}
    for name, value in fields.items():
        if type(value) is list and len(value) == 1 and not schema.fields[name].is_vector:
            fields[name] = value[0]
    try:
        return validate_document(schema, row.id, fields)
    except DocumentError as error:
        raise SchemaError(f"The index cannot be rebuilt, and is unchanged. {error}") from None
