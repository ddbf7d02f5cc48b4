"""Finding a clause's fields, and saying which forms each type of field takes."""

import re

from laurus_dsl.diagnostics import Span, closest, quoted, replacement
from laurus_dsl.schema.analysis import KEYWORD, OPAQUE
from laurus_dsl.schema.fields import DEFAULT_OPTIONS, ORDERED_KINDS, VECTOR_KINDS, Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.numbers import as_number
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics.context import Refusal, refusal
from laurus_dsl.semantics.geo import function_of
from laurus_dsl.syntax import tree
from laurus_dsl.syntax.functions import FUNCTIONS
from laurus_dsl.syntax.quoting import quote

_EXAMPLES: dict[FieldType, tuple[str, ...]] = {
    FieldType.TEXT: ("word", '"a phrase"', "wor*"),
    FieldType.INTEGER: ("5", "[1 TO 5]", ">5"),
    FieldType.FLOAT: ("1.5", "[1 TO 5]", ">5"),
    FieldType.BOOLEAN: ("true", "false"),
    FieldType.DATETIME: ("2024-03", "[2024-01-01 TO 2024-06-30]", ">now-7d"),
    **{
        kind: tuple(f.signature for f in FUNCTIONS.values() if f.field_kind == kind)
        for kind in (FieldType.GEO, FieldType.GEO3D)
    },
}
_VECTOR_EXAMPLES = ('"some text"', "[0.1, 0.2, …]", 'doc("id")')
_FORMS = {tree.Range: "a range", tree.Comparison: "a range", tree.Vector: "a list of numbers"}
_OTHERS_WORK = "The index's other fields can be searched as usual."
_before_sign = re.compile(r"([^:：<>=]+)(?:[:：](?!//)|==?|(?=[<>]))").match


def unknown_field(schema: Schema, name: str, token: tree.Token) -> Refusal:
    span = Span(token.start, token.start + len(name))
    names = [field.name for field in schema.queryable.values() if field.addressable]
    meant = closest(name, names)
    listed = ", ".join(names[:20]) + (", …" if len(names) > 20 else "")
    hints = (
        f"Did you mean {quoted(meant)}?" if meant else f"The fields are {listed}.",
        "If the colon is part of the text, put the text in double quotes.",
    )
    fix = replacement(span, meant) if meant else None
    return refusal("unknown-field", span, f"There is no field {quoted(name)}", *hints, fix=fix)


def unsearchable(field: Field, span: Span) -> Refusal:
    name = quoted(field.name)
    if field.kind not in DEFAULT_OPTIONS:
        message = f"{name} has the type {quoted(field.type_name)}, which this version cannot search"
        meant = closest(field.type_name, DEFAULT_OPTIONS)
        hint = f"If the schema means `{meant}`, write it exactly so." if meant else _OTHERS_WORK
        return refusal("unsupported-field", span, message, hint)
    reason = "Bytes are only stored." if field.kind == FieldType.BYTES else "Index it to search it."
    return refusal("field-not-indexed", span, f"{name} is not indexed", reason)


def wrong_form(field: Field, value: tree.Value, clause: tree.Node, form: str = "") -> Refusal:
    if not form:
        form = (
            f"`{value.name}`" if isinstance(value, tree.Call) else _FORMS.get(type(value), "text")
        )
    examples = (f"`{field.name}:{each}`" for each in _EXAMPLES.get(field.kind, _VECTOR_EXAMPLES))
    hints = [f"It takes forms like {', '.join(examples)}."]
    if field.kind == FieldType.TEXT and not isinstance(value, tree.Call):
        hints.append("To search for the characters themselves, put them in double quotes.")
    article = "an" if field.label[0] == "I" else "a"
    message = f"{quoted(field.name)} is {article} {field.label} field and does not take {form}"
    return refusal("wrong-form", clause.span, message, *hints)


def needs_field(schema: Schema, value: tree.Value, clause: tree.Node) -> Refusal:
    """The error for a clause without a field that no default field takes."""
    kind = assumed_field("", value).kind
    kinds = {FieldType.FLOAT: ORDERED_KINDS, FieldType.FLAT: VECTOR_KINDS}.get(kind, {kind})
    fitting = [each.name for each in schema.fields.values() if each.kind in kinds and each.indexed]
    hints = [f"Name one, as in {quoted(fitting[0] + ':…')}."] if fitting else []
    if isinstance(value, (tree.Range, tree.Comparison, tree.Vector)):
        hints.append("To search for the characters themselves, put them in double quotes.")
    here = Span(value.start, value.start)
    fix = replacement(here, fitting[0] + ":") if len(fitting) == 1 else None
    message = "This clause needs a field: no default field takes it"
    return refusal("missing-field", clause.span, message, *hints, fix=fix)


def refuse_disguised_field(schema: Schema, word: tree.Word) -> None:
    """`year>2020` and `my-field:x` are words by the grammar, which their author did not mean."""
    parts = _before_sign(word.text)
    if parts is None or parts[1] not in schema.fields or parts.end() == len(word.text):
        return
    name, as_text = parts[1], f"To search for the text, write {quoted(quote(word.content))}."
    if not schema.fields[name].addressable:
        message = f"A query cannot name the field {quoted(name)}"
        hint = "Field names have only ASCII letters, digits, `_` and `.`."
        raise refusal("unsupported-field", word.span, message, hint, as_text)
    meant = f"{name}:{word.text[parts.end() :]}"
    message = f"{quoted(name)} is a field, so a colon must follow it"
    fix = replacement(word.span, meant)
    raise refusal("missing-colon", word.span, message, f"Write {quoted(meant)}.", as_text, fix=fix)


def assumed_field(name: str, value: tree.Value) -> Field:
    """Without a schema, a field of the type that suits the clause's form."""
    kind = FieldType.TEXT
    if isinstance(value, tree.Call):
        kind = function_of(value).field_kind or FieldType.FLAT
    elif isinstance(value, tree.Vector):
        kind = FieldType.FLAT
    elif isinstance(value, (tree.Range, tree.Comparison)):
        bounds = (value.low, value.high) if isinstance(value, tree.Range) else (value.bound,)
        texts = [b.content for b in bounds if isinstance(b, (tree.Word, tree.Quoted))]
        dated = any(as_number(t) is None and (t[:1].isdigit() or t[:3] == "now") for t in texts)
        kind = FieldType.DATETIME if dated else FieldType.FLOAT
    # Only a keyword can be empty, and to drop `owner:""` would be to call it an error.
    is_empty = bool(name) and isinstance(value, tree.Quoted) and not value.content
    return Field(name, kind, {}, analyzer=KEYWORD if is_empty else OPAQUE)
