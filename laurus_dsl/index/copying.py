"""Copying an index into an empty one, on any engine, and proving that the two agree."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from hashlib import blake2b
from itertools import batched
from typing import Any

import msgspec
from msgspec import Struct

from laurus_dsl.diagnostics import counted, quoted
from laurus_dsl.errors import EngineError, LaurusError, UsageError
from laurus_dsl.index.index import Index
from laurus_dsl.index.results import Hit
from laurus_dsl.schema.analysis import OPAQUE
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.types import FieldType

_BATCH = 5_000
_COMMIT_EVERY = 100_000
_encode = msgspec.msgpack.Encoder(order="sorted").encode

type Progress = Callable[[str, int, int | None], None]


class CopyReport(Struct):
    documents: int
    #: What differs in the copy's schema.
    notes: list[str]


def copy_index(
    source: Index, target: Index, progress: Progress, *, skip_unreadable: bool = False
) -> CopyReport:
    """`target` must hold no index. A field whose values cannot be read stops the copy."""
    schema, notes = _portable(source.get_schema(), skip_unreadable)
    if target.exists:
        raise UsageError(f"{target.location} already holds an index. Copy to a new one.")
    total = source.get_stats().document_count
    target.create_index(schema)
    try:
        copied = _fill(source, target, lambda done: progress("Copying", done, total))
        for name, embedding in source.schema.embeddings.items():
            target.engine.record_embedding(name, embedding)
        target.refresh_schema()
        found: Counter[str] = Counter()
        for count, hit in enumerate(_whole(target), 1):
            found[hit.id] += _digest(hit.fields, target.schema)
            if not count % _BATCH:
                progress("Comparing", count, total)
        if differing := sorted(
            id for id in {*copied.digests, *found} if copied.digests[id] != found[id]
        ):
            how_many = counted(len(differing), "document")
            raise EngineError(f"The copy differs in {how_many}, such as {quoted(differing[0])}.")
    except LaurusError as error:
        target.uncommitted = 0  # Or closing would try to commit, fail too, and hide this error.
        error.args = (f"{error}\nThe copy at {target.location} is not whole. Delete it.",)
        raise
    return CopyReport(copied.count, notes)


class _Copied(Struct):
    count: int
    #: By id, the sum of its chunks' digests.
    digests: Counter[str]


def _fill(source: Index, target: Index, progress: Callable[[int], None]) -> _Copied:
    copied = _Copied(0, Counter())
    for batch in batched(_whole(source), _BATCH, strict=False):
        _allow_lists(target, batch)
        schema = target.schema
        firsts: list[tuple[str, dict[str, Any]]] = []
        chunks: list[tuple[str, dict[str, Any]]] = []
        for hit in batch:
            fields = {name: value for name, value in hit.fields.items() if name in schema.fields}
            (chunks if hit.id in copied.digests else firsts).append((hit.id, fields))
            copied.digests[hit.id] += _digest(fields, schema)
        target.put_documents(firsts)
        target.add_documents(chunks)
        if target.uncommitted >= _COMMIT_EVERY:
            target.commit()
        copied.count += len(batch)
        progress(copied.count)
    target.commit()
    return copied


def _whole(index: Index) -> Iterator[Hit]:
    scan = index.scan()
    yield from scan
    if not scan.complete:
        raise EngineError(f"{index.location} cannot be read whole. {scan.diagnostics[0].message}.")


def _allow_lists(target: Index, hits: tuple[Hit, ...]) -> None:
    """Some engines' schemas do not say which fields hold lists."""
    listed = {name for hit in hits for name, value in hit.fields.items() if type(value) is list}
    for name in sorted(listed & target.schema.fields.keys()):
        field = target.schema.fields[name]
        if not (field.multi_valued or field.is_vector):
            target.update_field(name, {field.type_name: _as_list(field)}, reindex=True)


def _as_list(field: Field) -> dict[str, Any]:
    if field.kind != FieldType.TEXT:
        return {**field.options, "multi_valued": True}
    options = {key: value for key, value in field.options.items() if key != "multi_valued"}
    return options | {"analyzer": "keywords" if field.is_keyword else "list"}


def _digest(fields: dict[str, Any], schema: Schema) -> int:
    """Alike for values that any engine may keep as one: 0 and -0, a value and a list of it."""
    plain = {name: _plain(value) for name, value in fields.items()}
    for name in schema.vector_fields:
        if type(vector := fields.get(name)) is list:
            plain[name] = array("f", vector).tobytes()
    return 1 + int.from_bytes(blake2b(_encode(plain), digest_size=8).digest())


def _plain(value: Any) -> Any:
    if type(value) is list:
        return _plain(value[0]) if len(value) == 1 else [*map(_plain, value)]
    if type(value) is dict:
        return {axis: number + 0.0 for axis, number in value.items()}
    return value + 0.0 if type(value) is float else value


def _portable(schema: Schema, skip_unreadable: bool) -> tuple[Schema, list[str]]:
    """The schema of the copy, and a note on each difference."""
    unreadable = [
        name
        for name, field in schema.fields.items()
        if not field.stored or name in schema.partly_stored or field.kind == FieldType.UNKNOWN
    ]
    if unreadable and not skip_unreadable:
        raise UsageError(
            f"The values of {', '.join(map(quoted, unreadable))} are not stored, or are of a type "
            "that cannot be copied. To go on without them, add --skip-unreadable."
        )
    notes = [f"{quoted(name)} was left out." for name in unreadable]
    data = schema.to_dict()
    data["fields"] = {name: each for name, each in data["fields"].items() if name not in unreadable}
    data["default_fields"] = [name for name in schema.default_fields if name in data["fields"]]
    for name, entry in data["fields"].items():
        field = schema.fields[name]
        if field.kind != FieldType.TEXT:
            continue
        if field.options.get("multi_valued"):
            entry[field.type_name] = _as_list(field)
        analyzer = field.options.get("analyzer")
        is_undefined = isinstance(analyzer, str) and analyzer not in schema.analyzers
        if is_undefined and field.indexed and field.analyzer == OPAQUE:
            used = entry[field.type_name]["analyzer"] = (
                "list" if field.multi_valued else "universal"
            )
            notes.append(f"{quoted(name)} has the analyzer `{used}`, not {quoted(str(analyzer))}.")
    return Schema(data), notes
