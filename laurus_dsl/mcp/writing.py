"""Writes that say what they did, since a model sees nothing else of them."""

from collections.abc import Callable, Sequence

from laurus_dsl.diagnostics import counted, quoted
from laurus_dsl.display.problems import listed
from laurus_dsl.errors import DocumentError
from laurus_dsl.index.index import Index
from laurus_dsl.mcp.budget import Fields
from laurus_dsl.mcp.slips import slip_for
from laurus_dsl.mcp.tool import Message
from laurus_dsl.schema.documents import validate_id
from laurus_dsl.schema.model import Schema

CALL_COMMIT = "Call commit to persist changes."
type Pairs = Sequence[tuple[str, Fields]]


class Written(Message):
    replaced: int = 0
    added_fields: list[str] | None = None
    dropped_fields: list[str] | None = None


def write(
    index: Index, pairs: Pairs, send: Callable[[Pairs], object], done: str, *, replaces: bool
) -> Written:
    """`send` the documents. The message begins with `done`, which is in upstream's words."""
    before = index.refresh_schema()
    undeclared = _undeclared_keys(before, pairs)
    ids = [validate_id(id) for id, _ in pairs] if replaces else []
    replaced = [id for id in dict.fromkeys(ids) if index.get_documents(id)]
    send(pairs)
    fields = index.schema.fields
    added = [name for name in undeclared if name in fields]
    dropped = undeclared if before.dynamic_field_policy == "Ignore" else []
    sentences = [done, CALL_COMMIT]
    if replaced:
        what = counted(len(replaced), "existing document")
        sentences.append(f"It replaced {what}, with all chunks: {listed(replaced, 5)}.")
    if repeats := len(ids) - len(set(ids)):
        sentences.append(f"{repeats:,} gave way to a later one with the same id.")
    if added:
        sentences.append(f"It added {counted(len(added), 'field')} to the schema: {listed(added)}.")
    if dropped:
        sentences.append(f"The schema ignores undeclared fields, so it dropped {listed(dropped)}.")
    return Written(" ".join(sentences), len(replaced), added or None, dropped or None)


def _undeclared_keys(schema: Schema, pairs: Pairs) -> list[str]:
    """A key that is a slip for a field is refused, unless its document has that field too."""
    found: dict[str, str | None] = {}
    for id, values in pairs:
        for key, value in values.items():
            if key in schema.fields or key == "_id" or value is None:
                continue
            if key not in found:
                found[key] = slip_for(key, schema.fields)
            if (meant := found[key]) and meant not in values:
                raise DocumentError(
                    f"Document {quoted(validate_id(id))}: there is no field {quoted(key)}. Did you "
                    f"mean {quoted(meant)}? If it is a new field, call add_field first."
                )
    return list(found)
