"""One value on one field: the field's type decides what it means."""

from collections.abc import Container
from typing import Any

from laurus_dsl.diagnostics import quoted
from laurus_dsl.schema.fields import ORDERED_KINDS, Field
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics import ranges, text
from laurus_dsl.semantics.context import Context, refusal
from laurus_dsl.semantics.fields import unsearchable, wrong_form
from laurus_dsl.semantics.geo import function_of, geo_clause
from laurus_dsl.semantics.vectors import similar
from laurus_dsl.syntax import tree
from laurus_dsl.syntax.functions import FUNCTIONS

_SCALARS = (tree.Word, tree.Quoted, tree.Param)


def read_value(
    field: Field, clause: tree.Clause, embeddable: Container[str] | None, context: Context
) -> q.Node | None:
    """The meaning of `clause` on `field`, or None if the analyzer leaves nothing of it."""
    value, kind = clause.value, field.kind
    if not field.indexed:
        raise unsearchable(field, clause.span)
    if kind == FieldType.TEXT and isinstance(value, _SCALARS):
        return _on_text(field, value, clause, context)
    if isinstance(value, tree.Call):
        function = function_of(value)
        if function.field_kind == kind:
            return geo_clause(field, value, clause, context)
        if function.name == "wgs84":
            hint = f"Use it as a centre: `{FUNCTIONS['geo3d_distance'].example}`."
            raise refusal("bad-arguments", value.span, "`wgs84` is a point, not a clause", hint)
        if function.name == "doc" and field.is_vector:
            return similar(field, value, clause, embeddable, context)
    if kind in ORDERED_KINDS:
        if isinstance(value, tree.Range):
            return ranges.in_range(field, value, clause, context)
        if isinstance(value, tree.Comparison):
            return ranges.compared(field, value, clause, context)
    elif kind in (FieldType.BYTES, FieldType.MULTI_VECTOR, FieldType.UNKNOWN):
        raise unsearchable(field, clause.span)
    if clause.fuzz is not None:
        raise wrong_form(field, value, clause, "`~`")
    if isinstance(value, tree.Word) and value.text == "*":
        if field.is_vector:
            raise wrong_form(field, value, clause, "`*`")
        return q.Exists(clause.start, clause.end, field)
    if field.is_vector and isinstance(value, (*_SCALARS, tree.Vector)):
        return similar(field, value, clause, embeddable, context)
    if kind in (FieldType.GEO, FieldType.GEO3D) or not isinstance(value, _SCALARS):
        raise wrong_form(field, value, clause)
    items = _items(context.value(value))
    nodes = [ranges.equal_to(field, item, value, clause, context) for item in items]
    return q.any_of(clause.start, clause.end, nodes)


def _items(value: Any) -> list[Any]:
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=repr)
    return list(value) if isinstance(value, (list, tuple, range)) else [value]


def _on_text(
    field: Field, value: tree.Scalar, clause: tree.Clause, context: Context
) -> q.Node | None:
    start, end, fuzz = clause.start, clause.end, clause.fuzz
    if isinstance(value, tree.Word):
        if fuzz is None and value.text.isalnum():  # No wildcard and no backslash.
            return text.word(field, value.text, start, end)
        if text.has_wildcard(value.text):
            if fuzz is not None:
                message = f"{quoted(value.text)} cannot be both a wildcard and fuzzy"
                raise refusal("wrong-form", clause.span, message, "Keep the wildcard or the `~`.")
            return text.pattern(field, value.text, start, end)
        if fuzz is None:
            return text.word(field, value.content, start, end)
        return text.fuzzy(field, value.content, text.read_fuzz(fuzz, False, context), start, end)
    if isinstance(value, tree.Quoted):
        amount = text.read_fuzz(fuzz, True, context) if fuzz else 0
        return text.phrase(field, value.content, amount, start, end)
    distance = text.read_fuzz(fuzz, False, context) if fuzz else None
    texts = (text.bound_text(item, value.span) for item in _items(context.bound(value)))
    nodes = [text.bound_words(field, each, distance, start, end) for each in dict.fromkeys(texts)]
    return q.any_of(start, end, [node for node in nodes if not isinstance(node, q.Nothing)])
