"""Copy an embedded index into a new one with another schema, since the wheel cannot reindex."""

from collections.abc import Collection, Iterator

import laurus

from laurus_dsl.backends.base import Document
from laurus_dsl.backends.directory import Directory
from laurus_dsl.backends.objects import to_engine_query
from laurus_dsl.backends.wheel import Engine
from laurus_dsl.errors import DocumentError, EngineError, SchemaError
from laurus_dsl.lowering.search import Search
from laurus_dsl.lowering.tree import EVERYTHING
from laurus_dsl.schema.documents import validate_document
from laurus_dsl.schema.model import Schema

_PAGE = 10_000


def copy_index(source: Engine, new: Schema, kept: Collection[str], target: Directory) -> None:
    """Fill `target` with the `kept` fields of the committed documents of `source`."""
    target.path.mkdir()
    target.write_schema(new)
    copy = laurus.Index(str(target.path))
    try:
        for page in _pages(source):
            copy.add_documents([(id, _converted(new, id, fields, kept)) for id, fields in page])
        copy.commit()
        if copy.stats()["document_count"] != source.stats()["document_count"]:
            raise EngineError("The rebuilt index lacks documents, so the old one was kept.")
    finally:
        copy.close()


def _pages(engine: Engine) -> Iterator[list[tuple[str, Document]]]:
    everything = to_engine_query(Search(EVERYTHING, _PAGE, ranked=False), ())
    offset = 0
    while rows := engine.search(everything, limit=_PAGE, offset=offset):
        yield [(row.id, row.document) for row in rows]
        offset += len(rows)


def _converted(schema: Schema, id: str, document: Document, kept: Collection[str]) -> Document:
    fields = {name: value for name, value in document.items() if name in kept}
    for name, value in fields.items():
        if type(value) is list and len(value) == 1 and not schema.fields[name].is_vector:
            fields[name] = value[0]
    try:
        return validate_document(schema, id, fields, lists=False)
    except DocumentError as error:
        raise SchemaError(f"The index cannot be rebuilt, and is unchanged. {error}") from None
