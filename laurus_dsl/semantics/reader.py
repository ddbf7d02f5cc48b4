"""The front end as one step: text to a typed query, with a correction for pasted text."""

import re
from collections.abc import Container, Mapping
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from laurus_dsl.diagnostics import Diagnostic, Edit, Fix, Span, quoted
from laurus_dsl.errors import QueryError
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.checker import LONGEST_FORMULA, NO_BOOSTS, check
from laurus_dsl.syntax import tree
from laurus_dsl.syntax.functions import FUNCTIONS
from laurus_dsl.syntax.limits import MAX_CLAUSES
from laurus_dsl.syntax.parser import Names, parse
from laurus_dsl.syntax.quoting import literal
from laurus_dsl.syntax.stages import STAGES
from laurus_dsl.syntax.templates import TemplateText

#: Errors that even a word or two of prose or code can cause.
_FROM_PROSE = frozenset({"syntax-error", "unknown-function", "unknown-field", "missing-field"})
_NEVER_FROM_PROSE = frozenset({"limit-exceeded", "nothing-to-search", "unbound-parameter"})
_WORD = r"""[^\s()\[\]{}"“”「」^~\\:：*?,;=<>|&$`!\ud800-\udfff]+"""
_LONGEST_REMEMBERED = 2_000
_STAGE = r"(?<!\S)\|\s++(\w+)"
_FORMULA = r"(?<![^\s(+-])[A-Za-z_]\w*+:(?![\s:/\\])|\b(?:AND|OR|NOT|TO)\b"


def read_query(
    text: str,
    schema: Schema | None,
    params: Mapping[str, Any] | None = None,
    field_boosts: Mapping[str, float] = NO_BOOSTS,
    embeddable: Container[str] | None = None,
) -> tuple[tree.Query | None, q.TypedQuery, list[Diagnostic]]:
    """Parse and check, with the arguments of `check`. Nothing is raised for a bad query.

    The syntax tree is None if the text does not parse. The typed query can be run only if no
    diagnostic is an error.
    """
    names = schema.odd_names if schema else None
    try:
        if params and len(text) <= _LONGEST_REMEMBERED:
            holes = tuple(text.holes) if type(text) is TemplateText else ()
            syntax = _remembered(text, holes, names)
        else:
            syntax = parse(text, names)
    except QueryError as error:
        unknown = q.TypedQuery(q.Unknown(0, len(text)))
        return None, unknown, _with_correction(error, schema, params)
    typed, found = check(syntax, schema, params, field_boosts, embeddable)
    if found and any(each.severity == "error" for each in found):
        found = _with_correction(QueryError(text, found), schema, params)
    return syntax, typed, found


@lru_cache(maxsize=256)
def _remembered(text: str, holes: tuple[Span, ...], names: Names) -> tree.Query:
    """A query with parameters comes again with other values. `holes` tells templates from text."""
    return parse(text, names)


def _with_correction(
    error: QueryError, schema: Schema | None, params: Mapping[str, Any] | None
) -> list[Diagnostic]:
    """For prose or code that its errors' own fixes do not cure, offer to search its words."""
    text, found = error.text, error.diagnostics
    errors = [each for each in found if each.severity == "error"]
    rules = {each.rule for each in errors}
    if type(text) is not str or rules <= _NEVER_FROM_PROSE:
        return found
    words = [word.strip(".-/'") for word in re.findall(_WORD, text)]
    words = [word for word in words if any(map(str.isalnum, word))]
    if not 0 < len(words) <= MAX_CLAUSES or not (rules & _FROM_PROSE or len(text.split()) > 2):
        return found
    if _is_formula(text, len(words), schema) or any(f"${name}" in text for name in params or ()):
        return found
    # In `Note: see below`, a field with a name like "Note" is no better guess.
    has_label = "unknown-field" in rules and len(words) > 2
    is_title = any(word.istitle() for word in re.findall(_STAGE, text))
    if not (has_label or is_title) and (cured := error.corrected) and _is_valid(cured, schema):
        return found
    plain = " ".join(map(literal, words))
    if not _is_valid(plain, schema):
        return found
    fix = Fix("Search for its words", (Edit(Span(0, len(text)), plain),))
    hint = f"To search for the words of this text, write {quoted(plain, 200)}."
    return [
        replace(each, hints=(*each.hints, hint) if each is errors[0] else each.hints, fix=fix)
        for each in errors
    ]


def _is_formula(text: str, length: int, schema: Schema | None) -> bool:
    # In a title such as `News | Top stories`, a stage's name is only a word.
    if any(word.lower() in STAGES and not word.istitle() for word in re.findall(_STAGE, text)):
        return True
    for name, sign in re.findall(r"(?<![\w.])([\w.]++)\s*+([(:：<>=!]|IN\b)", text):
        if name.lower() in FUNCTIONS if sign == "(" else schema and name in schema.queryable:
            return True
    is_short = length <= LONGEST_FORMULA or schema is None
    return is_short and re.search(_FORMULA, text) is not None


def _is_valid(text: str, schema: Schema | None) -> bool:
    try:
        syntax = parse(text, schema.odd_names if schema else None)
        return all(each.severity != "error" for each in check(syntax, schema, {})[1])
    except QueryError:
        return False
