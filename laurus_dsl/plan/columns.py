"""The options that stand for stages: `sort`, `fields`, and counting."""

from collections.abc import Sequence
from copy import replace

from laurus_dsl.diagnostics import closest, quoted
from laurus_dsl.errors import UsageError
from laurus_dsl.plan.request import Request
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics import stages as st
from laurus_dsl.semantics.columns import with_columns
from laurus_dsl.semantics.stages import SCALAR_KINDS, SortKey


class UnknownField(UsageError):
    """An option names a field that the schema lacks."""


def names_in(option: str | Sequence[str]) -> list[str]:
    """The names in a list, or in text that has commas between them."""
    parts = option.split(",") if isinstance(option, str) else option
    return [name for part in parts if (name := str(part).strip())]


def field_named(schema: Schema, name: str, purpose: str) -> Field:
    if name not in schema.queryable:
        meant = closest(name, schema.queryable)
        hint = f" Did you mean {quoted(meant)}?" if meant else ""
        raise UnknownField(f"There is no field {quoted(name)} to {purpose}.{hint}")
    return schema.queryable[name]


def scalar_field(schema: Schema, name: str, purpose: str) -> Field:
    """A field whose stored values can be compared and counted."""
    field = field_named(schema, name, purpose)
    if field.kind not in SCALAR_KINDS or not field.stored:
        reason = f"its type is {field.label}" if field.stored else "it is not stored"
        raise UsageError(f"Cannot {purpose} {quoted(name)}: {reason}.")
    return field


def read_sort(option: str | Sequence[str], schema: Schema) -> tuple[SortKey, ...]:
    """Keys from `-year,title`; `year:desc` and `year desc` are taken too."""
    keys = []
    for name in names_in(option):
        descending = False
        if name not in schema.queryable:
            stem, _, direction = name.replace(" ", ":").rpartition(":")
            if stem and direction.lower() in ("asc", "desc"):
                name, descending = name[: len(stem)].strip(), direction.lower() == "desc"
            elif name[0] in "+-":
                name, descending = name[1:], name[0] == "-"
        keys.append(SortKey(scalar_field(schema, name, "sort by"), descending))
    return tuple(keys)


def with_options(pipeline: st.Pipeline, request: Request, schema: Schema) -> st.Pipeline:
    """`pipeline`, and after it the stages that the request's options stand for."""
    stages, columns = list(pipeline.stages), pipeline.columns
    if pipeline.is_table:
        schema = with_columns(schema, columns or ())
    if request.answer == "count":
        count, keys = st.Aggregate(st.COUNT, "count"), []
        if request.count_by is not None:
            field = scalar_field(schema, request.count_by, "count by")
            keys.append(st.GroupKey(Field("value", field.kind, {}), field))
        stages.append(st.Stats([count], keys))
        columns = [*(key.output for key in keys), st.COUNT]
        return replace(pipeline, stages=stages, columns=columns, is_table=True)
    if request.sort and (order := read_sort(request.sort, schema)):
        stages.append(st.Sort(order))
    if request.fields is not None:
        names = dict.fromkeys(names_in(request.fields))
        columns = [field_named(schema, name, "return") for name in names]
    return replace(pipeline, stages=stages, columns=columns)
