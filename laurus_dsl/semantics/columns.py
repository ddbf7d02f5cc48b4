"""The columns that a stage can name, and what each type of column is good for."""

from collections.abc import Collection, Iterable
from copy import copy
from typing import NamedTuple

from msgspec.structs import replace

from laurus_dsl.diagnostics import Span, closest, quoted, replacement
from laurus_dsl.schema.analysis import KEYWORD
from laurus_dsl.schema.fields import ID_FIELD, ORDERED_KINDS, Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics.context import Context, Refusal, refusal
from laurus_dsl.semantics.stages import COUNT, DISTANCE, SCALAR_KINDS, SCORE
from laurus_dsl.semantics.text import bound_text
from laurus_dsl.syntax import tree
from laurus_dsl.syntax.quoting import literal


class Need(NamedTuple):
    """The types that a stage or a function takes."""

    kinds: Collection[FieldType]
    words: str


ANY = Need(tuple(FieldType), "a column")
TEXT = Need({FieldType.TEXT}, "text")
NUMBER = Need({FieldType.INTEGER, FieldType.FLOAT}, "a number")
ORDERED = Need(ORDERED_KINDS, "a number or a date")
SCALAR = Need(SCALAR_KINDS, "text, a number or a date")
_NEEDS = {
    **dict.fromkeys(("count", "fields"), ANY),
    **dict.fromkeys(("sum", "avg", "median", "percentile"), NUMBER),
    "bucket": ORDERED,
    "highlight": TEXT,
}


def need_of(user: str) -> Need:
    """`user` is a stage or a function."""
    return _NEEDS.get(user, SCALAR)


def keyword_column(name: str) -> Field:
    return Field(name, FieldType.TEXT, {}, analyzer=KEYWORD)


def derived_column(name: str, source: Field) -> Field:
    """A column that holds single values of `source`."""
    return Field(name, source.kind, {}, analyzer=replace(source.analyzer, is_list=False))


def top_columns(fields: Iterable[Field]) -> list[Field]:
    """The columns of `top`. Values of different types are compared as text."""
    first, *others = fields
    value = derived_column("value", first)
    mixed = replace(keyword_column("value"), options={"mixed": True})
    alike = all(derived_column("value", each) == value for each in others)
    return [keyword_column("field"), value if alike else mixed, COUNT]


def document_fields(schema: Schema, has_distance: bool) -> list[Field]:
    """The columns before the first stage."""
    return [ID_FIELD, SCORE, *[DISTANCE] * has_distance, *schema.fields.values()]


def with_columns(schema: Schema, fields: Iterable[Field]) -> Schema:
    """The schema as a stage sees it. It reads stored values, whether or not they are indexed."""
    view = copy(schema)
    columns = {field.name: replace(field, indexed=True) for field in fields}
    view.fields = view.queryable = columns
    usual = [columns[f.name] for f in schema.searched_by_default if f.name in columns]
    texts = [field for field in columns.values() if field.kind == FieldType.TEXT]
    view.searched_by_default = tuple(field for field in usual or texts if field.stored)
    return view


class Columns:
    """The columns between two stages. Without a schema, any name is taken to suit its use."""

    def __init__(self, schema: Schema | None, has_distance: bool, context: Context) -> None:
        self._schema, self._context = schema, context
        self.known: dict[str, Field] | None = None
        if schema is not None:
            self.become(document_fields(schema, has_distance))
        #: Every name that a stage has used.
        self.used: set[str] = set()

    def become(self, fields: Iterable[Field]) -> None:
        if self._schema is not None:
            self.known = {field.name: field for field in fields}

    def name_of(self, item: tree.Item) -> str:
        return bound_text(self._context.value(item), item.span)

    def find(self, item: tree.Item, user: str, name: str | None = None) -> Field:
        """The column that `item` names, if it suits `user`, which is a stage or a function."""
        name, need = self.name_of(item) if name is None else name, need_of(user)
        if self.known is None:
            return Field(name, FieldType.UNKNOWN, {})
        if (field := self.known.get(name)) is None:
            raise self._unknown(name, item.span)
        if field.kind not in need.kinds:
            message = f"`{user}` takes {need.words}, and {quoted(name)} is {field.label}"
            raise self._unsuited(item.span, message, need, name)
        self.require_stored(field, item.span, need)
        self.used.add(name)
        return field

    def require_stored(self, field: Field, span: Span, need: Need = ANY) -> None:
        if not field.stored:
            message = f"{quoted(field.name)} is not stored, so a stage cannot read it"
            raise self._unsuited(span, message, need, field.name)

    def as_schema(self) -> Schema | None:
        if self._schema is None or self.known is None:
            return None
        return with_columns(self._schema, self.known.values())

    def _unknown(self, name: str, span: Span) -> Refusal:
        names = list(self.known or ())
        meant = closest(name, names)
        listed = ", ".join(quoted(each, 30) for each in names[:20]) + ", …" * (len(names) > 20)
        hints = [f"Did you mean {quoted(meant)}?" if meant else f"The columns here are {listed}."]
        if self._schema and name in self._schema.queryable:
            hints.append("An earlier stage left it out.")
        elif name == DISTANCE.name:
            hints.append("Only a query with a distance or nearest clause has it.")
        fix = replacement(span, literal(meant)) if meant else None
        message = f"There is no column {quoted(name)}"
        return refusal("unknown-column", span, message, *hints, fix=fix)

    def _unsuited(self, span: Span, message: str, need: Need, name: str) -> Refusal:
        columns = (self.known or {}).values()
        fitting = [f.name for f in columns if f.kind in need.kinds and f.stored]
        fitting = [each for each in fitting if not each.startswith("_")]
        if not fitting or need is ANY:
            return refusal("wrong-column", span, message)
        hint = f"These would do: {', '.join(quoted(each, 30) for each in fitting[:10])}."
        fix = replacement(span, literal(closest(name, fitting) or fitting[0]))
        return refusal("wrong-column", span, message, hint, fix=fix)
