"""Finding a clause's fields, and saying which forms each type of field takes."""

import re
from functools import lru_cache

from msgspec.structs import replace

from laurus_dsl.diagnostics import Span, closest, quoted, replacement
from laurus_dsl.schema.analysis import KEYWORD, OPAQUE
from laurus_dsl.schema.fields import DEFAULT_OPTIONS, ORDERED_KINDS, VECTOR_KINDS, Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.names import PLAIN_NAME, plain_name, spelled
from laurus_dsl.schema.numbers import as_number
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics.context import Context, Refusal, refusal
from laurus_dsl.semantics.geo import function_of
from laurus_dsl.semantics.text import bound_text
from laurus_dsl.syntax import tree
from laurus_dsl.syntax.functions import FUNCTIONS
from laurus_dsl.syntax.quoting import quote

EXISTS = "_exists_"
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
_before_sign = re.compile(r"([^:：<>=!]+)(?:(!==?|<>)|[:：](?!//)|==?|(?=[<>]))").match


def exists_clause(
    schema: Schema | None, clause: tree.Clause, context: Context
) -> tuple[Field, tree.Clause]:
    """`_exists_:owner` as the field and the clause of `owner:*`."""
    value = clause.value
    if not isinstance(value, (tree.Word, tree.Quoted, tree.Param)) or clause.fuzz:
        message = f"`{EXISTS}` takes the name of a field"
        raise refusal("wrong-form", clause.span, message, f"Write `{EXISTS}:title`.")
    name = bound_text(context.value(value), value.span)
    star = tree.Word(value.start, value.end, "VALUE", "*")
    if schema and name not in schema.queryable:
        raise unknown_field(schema, name, value.span)
    field = schema.queryable[name] if schema else assumed_field(name, star)
    return field, replace(clause, value=star)


def is_label(schema: Schema, clause: tree.Clause, token: tree.Token) -> bool:
    """Whether a name and colon read as prose: a space follows, and no field has a like name."""
    is_spaced = clause.field is token and token.end < clause.value.start
    is_text = isinstance(clause.value, (tree.Word, tree.Quoted)) and clause.prefix is None
    return is_spaced and is_text and _near_name(schema, tree.name_in(token)) is None


def _near_name(schema: Schema, name: str) -> str | None:
    from rapidfuzz.distance.OSA import distance

    name, most_typos = name.casefold(), 1 + (len(name) > 5)
    near = (other for other in schema.queryable if distance(name, other.casefold()) <= most_typos)
    return next(near, None)


def unknown_field(schema: Schema, name: str, span: Span) -> Refusal:
    names = list(schema.queryable)
    # In `first name:Alma`, the space needed a backslash.
    longer = next((each for each in names if each.endswith(f" {name}")), None)
    meant = _respelled(schema, name) or longer or closest(name, names)
    listed = ", ".join(names[:20]) + (", …" if len(names) > 20 else "")
    hints = (
        f"Did you mean {quoted(spelled(meant))}?" if meant else f"The fields are {listed}.",
        "If the colon is part of the text, put the text in double quotes.",
    )
    fix = replacement(span, spelled(meant)) if meant and meant != longer else None
    return refusal("unknown-field", span, f"There is no field {quoted(name)}", *hints, fix=fix)


def _respelled(schema: Schema, name: str) -> str | None:
    """The field that a column of this name would fill, as `user-agent` does `user_agent`."""
    if not any(map(str.isalnum, name)):
        return None
    return _by_plain_name(tuple(schema.fields)).get(plain_name(name).lower())


@lru_cache(maxsize=8)  # An editor asks again at every keystroke.
def _by_plain_name(names: tuple[str, ...]) -> dict[str, str]:
    return {plain_name(name).lower(): name for name in reversed(names)}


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
    examples = (
        f"`{spelled(field.name)}:{each}`" for each in _EXAMPLES.get(field.kind, _VECTOR_EXAMPLES)
    )
    hints = [f"It takes forms like {', '.join(examples)}."]
    if field.kind == FieldType.TEXT and not isinstance(value, tree.Call):
        hints.append("To search for the characters themselves, put them in double quotes.")
    if field.is_analysed and form == "a range":
        hints.append("Only a keyword field takes a range of text.")
    article = "an" if field.label[0] == "I" else "a"
    message = f"{quoted(field.name)} is {article} {field.label} field and does not take {form}"
    return refusal("wrong-form", clause.span, message, *hints)


def needs_field(schema: Schema, value: tree.Value, clause: tree.Node) -> Refusal:
    """The error for a clause without a field that no default field takes."""
    kind = assumed_field("", value).kind
    kinds = {FieldType.FLOAT: ORDERED_KINDS, FieldType.FLAT: VECTOR_KINDS}.get(kind, {kind})
    fitting = [
        spelled(each.name) for each in schema.fields.values() if each.kind in kinds and each.indexed
    ]
    hints = [f"Name one, as in {quoted(fitting[0] + ':…')}."] if fitting else []
    if isinstance(value, (tree.Range, tree.Comparison, tree.Vector)):
        hints.append("To search for the characters themselves, put them in double quotes.")
    here = Span(value.start, value.start)
    fix = replacement(here, fitting[0] + ":") if len(fitting) == 1 else None
    message = "This clause needs a field: no default field takes it"
    return refusal("missing-field", clause.span, message, *hints, fix=fix)


def check_disguised_field(
    schema: Schema, word: tree.Word, clause: tree.Clause, context: Context
) -> None:
    """`year>2020` and `no-such-field:x` are words by the grammar, which may not be meant."""
    if (parts := _before_sign(word.text)) is None:
        return
    as_text = f"To search for the text, write {quoted(quote(word.content))}."
    if (name := tree.unescape(parts[1])) not in schema.fields:
        span = Span(word.start, word.start + parts.end(1))
        if parts[0][-1] not in ":：" or parts[1].endswith("\\"):
            return
        if _respelled(schema, name):
            raise unknown_field(schema, name, span)
        if len(name.encode(errors="replace")) > 3 and (near := _near_name(schema, name)):
            message = f"There is no field {quoted(name)}, so this is searched for as text"
            hints = f"Did you mean {quoted(spelled(near))}?", as_text
            context.warn(
                "label-as-word", span, message, *hints, fix=replacement(span, spelled(near))
            )
        return
    if parts.end() == len(word.text) and not context.text.startswith(('"', "“", "「"), word.end):
        return
    meant = f"{'-' if parts[2] else ''}{spelled(name)}:{word.text[parts.end() :]}"
    message = f"{quoted(name)} is a field, so a colon must follow it"
    if name != parts[1] and PLAIN_NAME.fullmatch(name):
        message = f"The name of the field {quoted(name)} takes no backslash"
    if parts[2]:
        message = f"`{parts[2]}` is no operator: a `-` before the field prohibits a value"
    fix = None if parts[2] and clause.prefix else replacement(word.span, meant)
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
        if name and any(as_number(t) is None and t[:1].isalpha() and t[:3] != "now" for t in texts):
            return Field(name, FieldType.TEXT, {}, analyzer=KEYWORD)
    # Only a keyword can be empty, and to drop `owner:""` would be to call it an error.
    is_empty = bool(name) and isinstance(value, tree.Quoted) and not value.content
    return Field(name, kind, {}, analyzer=KEYWORD if is_empty else OPAQUE)
