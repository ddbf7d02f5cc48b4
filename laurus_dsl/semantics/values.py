"""One value on one field: the field's type decides what it means."""

import re
from collections import Counter
from collections.abc import Container
from typing import Any

from msgspec.structs import replace

from laurus_dsl.diagnostics import quoted
from laurus_dsl.schema.fields import ORDERED_KINDS, Field
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics import ranges, text
from laurus_dsl.semantics.context import Context, Refusal, refusal
from laurus_dsl.semantics.fields import unsearchable, wrong_form
from laurus_dsl.semantics.geo import function_of, geo_clause
from laurus_dsl.semantics.regexes import read_regex
from laurus_dsl.semantics.search_box import every_word
from laurus_dsl.semantics.vectors import similar
from laurus_dsl.syntax import tree
from laurus_dsl.syntax.functions import FUNCTIONS

_TEXT = FieldType.TEXT
_SCALARS = (tree.Word, tree.Quoted, tree.Param)


def read_value(
    field: Field, clause: tree.Clause, embeddable: Container[str] | None, context: Context
) -> q.Node | None:
    """The meaning of `clause` on `field`, or None if the analyzer leaves nothing of it."""
    value, kind = clause.value, field.kind
    if not field.indexed:
        raise unsearchable(field, clause.span)
    if kind is _TEXT and type(value) is tree.Word and clause.fuzz is None and value.text.isalnum():
        return text.word(field, value.text, clause.start, clause.end)  # Most clauses.
    if type(value) is tree.Range and kind in ORDERED_KINDS:
        return ranges.in_range(field, value, clause, context)
    if kind is _TEXT and type(value) is tree.Param:
        return _bound(field, value, clause, context)
    if kind is _TEXT and isinstance(value, (tree.Quoted, tree.Word)):
        return _on_text(field, value, clause, context)
    if isinstance(value, tree.Call):
        function = function_of(value)
        if function.field_kind == kind == _TEXT:
            return every_word([field], value, clause, context)
        if function.field_kind == kind:
            return geo_clause(field, value, clause, context)
        if function.name == "wgs84":
            hint = f"Use it as a centre: `{FUNCTIONS['geo3d_distance'].example}`."
            raise refusal("bad-arguments", value.span, "`wgs84` is a point, not a clause", hint)
        if function.name == "doc" and field.is_vector:
            return similar(field, value, clause, embeddable, context)
    if field.is_keyword and isinstance(value, (tree.Range, tree.Comparison)):
        return ranges.keyword_range(field, value, clause, context)
    if kind in ORDERED_KINDS:
        if isinstance(value, tree.Comparison):
            return ranges.compared(field, value, clause, context)
    elif kind in (FieldType.BYTES, FieldType.MULTI_VECTOR, FieldType.UNKNOWN):
        raise unsearchable(field, clause.span)
    if clause.fuzz is not None:
        raise wrong_form(field, value, clause, "`~`")
    if type(value) is tree.Regex:
        raise wrong_form(field, value, clause, "a regular expression")
    if isinstance(value, tree.Word) and value.text == "*":
        if field.is_vector:
            raise wrong_form(field, value, clause, "`*`")
        return q.Exists(clause.start, clause.end, field)
    if field.is_vector and isinstance(value, (*_SCALARS, tree.Vector)):
        return similar(field, value, clause, embeddable, context)
    if kind in (FieldType.GEO, FieldType.GEO3D) or not isinstance(value, _SCALARS):
        raise wrong_form(field, value, clause)
    items = _items(context.value(value))
    context.count_bound(value, clauses=len(items))
    nodes = [ranges.equal_to(field, item, value, clause, context) for item in items]
    return q.any_of(clause.start, clause.end, nodes)


def _items(value: Any) -> list[Any]:
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=repr)
    return list(value) if isinstance(value, (list, tuple, range)) else [value]


def _on_text(
    field: Field, value: tree.Word | tree.Quoted, clause: tree.Clause, context: Context
) -> q.Node | None:
    start, end, fuzz = clause.start, clause.end, clause.fuzz
    if ("+" in value.text or "#" in value.text) and type(value) is not tree.Regex:
        _warn_of_lost_symbols(field, value, context)
    if isinstance(value, tree.Quoted):
        amount = text.read_fuzz(fuzz, True, context) if fuzz else 0
        return text.phrase(field, value.content, amount, start, end)
    if type(value) is tree.Regex:
        return read_regex(field, value, clause, context)
    if text.has_wildcard(value.text) and (field.is_keyword or not text.is_question(value.text)):
        if fuzz is not None:
            raise _wild_and_fuzzy(value, clause)
        return text.pattern(field, value.text, start, end)
    if fuzz is None:
        return text.word(field, value.content, start, end)
    return text.fuzzy(field, value.content, text.read_fuzz(fuzz, False, context), start, end)


def _warn_of_lost_symbols(field: Field, value: tree.Scalar, context: Context) -> None:
    for found in re.finditer(r"\b([A-Za-z])(?:\+\+|#)", tree.unescape(value.text)):
        analyzer = field.analyzer
        if analyzer.has_tokens and analyzer.split(found[0]) == analyzer.split(found[1]):
            message = f"{quoted(found[0])} is searched for as {quoted(found[1])}"
            hint = "This analyzer drops symbols. The analyzer `universal` keeps these."
            context.warn("dropped-symbol", value.span, message, hint)


def _wild_and_fuzzy(value: tree.Token, clause: tree.Clause) -> Refusal:
    message = f"{quoted(value.text)} cannot be both a wildcard and fuzzy"
    return refusal("wrong-form", clause.span, message, "Keep the wildcard or the `~`.")


def _bound(field: Field, value: tree.Param, clause: tree.Clause, context: Context) -> q.Node:
    start, end, fuzz = clause.start, clause.end, clause.fuzz
    is_phrase, is_prefix = value.text[0] == '"', value.text[-1] == "*"
    if fuzz and is_prefix:
        raise _wild_and_fuzzy(value, clause)
    amount = text.read_fuzz(fuzz, is_phrase, context) if fuzz else 0

    bound = context.bound(value, on_text=True)
    is_one_word = type(bound) is str and bound.isalnum() and bound.isascii()
    if is_one_word and not (is_phrase or is_prefix or fuzz):  # Most values.
        node = text.word(field, bound, start, end)
        if type(node) is q.Term:
            context.count_bound(value, 1)
            return node

    def read(each: str) -> q.Node | None:
        if is_phrase:
            return text.phrase(field, each, amount, start, end)
        if fuzz:
            return text.fuzzy(field, each, amount, start, end)
        return (text.prefix if is_prefix else text.word)(field, each, start, end)

    items = _items(bound)
    context.count_bound(value, clauses=len(items))
    found = []
    for each in dict.fromkeys(text.bound_text(item, value.span) for item in items):
        words = Counter([each] if is_phrase or field.is_keyword else text.words_in(each))
        if len(words) > 1:
            context.count_bound(value, clauses=len(words) - 1)
        nodes = [
            replace(node, repeats=count)
            if count > 1 and isinstance(node, q.Term | q.Forms)
            else node
            for word, count in words.items()
            if (node := read(word))
        ]
        if nodes:
            if further := sum(map(text.further_tokens, nodes)):
                context.count_bound(value, clauses=further)
            found.append(q.any_of(start, end, nodes))
    return q.any_of(start, end, found)
