"""Writing a document again from its stored values, which is how engines change part of one."""

from collections.abc import Mapping, Sequence
from typing import Any

from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import DocumentError
from laurus_dsl.execute.rows import Document
from laurus_dsl.schema.model import Schema


def would_be_lost(schema: Schema, chunks: Sequence[Document]) -> list[str]:
    """The fields in which these stored chunks may have values that the index cannot give back."""
    return [
        name
        for name, field in schema.fields.items()
        if (schema.engine_embedder(field) or (field.indexed and not schema.is_always_stored(field)))
        and any(name not in chunk for chunk in chunks)
    ]


def updated_chunks(
    schema: Schema, document_id: str, chunks: Sequence[Document], changes: Mapping[str, Any]
) -> list[Document]:
    where = f"Document {quoted(document_id)}"
    if not chunks:
        raise DocumentError(f"{where} does not exist. Put it whole first.")
    if lost := [name for name in would_be_lost(schema, chunks) if name not in changes]:
        raise DocumentError(
            f"{where}: updating it would lose what is not stored: {', '.join(map(quoted, lost))}. "
            "Give those values too, or null for none."
        )
    for name, value in changes.items():
        if value is None and name not in schema.fields:
            raise DocumentError(f"{where}: there is no field {quoted(str(name))} to remove.")
        if any(chunk.get(name) != chunks[0].get(name) for chunk in chunks):
            raise DocumentError(
                f"{where}: its {len(chunks):,} chunks differ in {quoted(name)}, and one value "
                "would overwrite them all. Put the chunks again instead."
            )
    # A vector is made again from its recorded sources once it is left out.
    stale = {
        name: None for name, each in schema.embeddings.items() if changes.keys() & set(each.sources)
    }
    return [{**chunk, **stale, **changes} for chunk in chunks]
