"""What each part of a query is, for colouring it."""

from typing import Literal, NamedTuple

from laurus_dsl.editor.reading import OPEN_QUOTE, Step, read
from laurus_dsl.editor.stages import Scopes
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.numbers import as_number
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics.fields import EXISTS
from laurus_dsl.semantics.text import has_wildcard, is_question
from laurus_dsl.syntax.functions import FUNCTIONS
from laurus_dsl.syntax.stages import STAGE_FUNCTIONS
from laurus_dsl.syntax.tree import Word

Kind = Literal[
    "field",
    "operator",
    "function",
    "word",
    "wildcard",
    "string",
    "number",
    "date",
    "boolean",
    "parameter",
    "modifier",
    "punctuation",
    "error",
]

_BY_TERMINAL: dict[str, Kind] = {
    **dict.fromkeys(("AND", "OR", "PREFIX", "LOWER_NOT", "TO", "COMPARE"), "operator"),
    **dict.fromkeys(("QUOTED", OPEN_QUOTE), "string"),
    **dict.fromkeys(("FUZZ", "BOOST"), "modifier"),
    **dict.fromkeys(("PIPE", "SIGN", "BY", "AS"), "operator"),
    **dict.fromkeys(("STAGE", "WHERE"), "function"),
    "PARAM": "parameter",
}
_BY_FIELD: dict[FieldType, Kind] = {
    **dict.fromkeys((FieldType.INTEGER, FieldType.FLOAT, FieldType.GEO, FieldType.GEO3D), "number"),
    FieldType.DATETIME: "date",
    FieldType.BOOLEAN: "boolean",
}


class Highlight(NamedTuple):
    start: int
    end: int
    kind: Kind


def highlight(text: str, schema: Schema | None = None) -> list[Highlight]:
    """The parts of any text, in order and without overlaps. Spaces belong to none."""
    parts, scopes, last = [], Scopes(text, schema), ""
    for step in read(text, schema).steps:
        schema = scopes.at(step)
        start, end, terminal = step.token.start, step.token.end, step.token.type
        if not step.fits:
            parts.append(Highlight(start, end, "error"))
        elif terminal == "FIELD":
            known = schema is None or step.field in schema.queryable or step.field == EXISTS
            parts.append(Highlight(start, end, "field" if known else "error"))
        elif step.names_columns and isinstance(step.token, Word):
            parts.append(Highlight(start, end, _term_kind(step, last, schema)))
        elif terminal == "FUNCTION":
            known = step.token.text[:-1].lower() in (
                STAGE_FUNCTIONS if step.names_columns else FUNCTIONS
            )
            parts.append(Highlight(start, end - 1, "function" if known else "error"))
            parts.append(Highlight(end - 1, end, "punctuation"))
        elif terminal == "IN":
            parts += (
                Highlight(start, start + 2, "operator"),
                Highlight(end - 1, end, "punctuation"),
            )
        elif isinstance(step.token, Word):
            parts.append(Highlight(start, end, _word_kind(step, schema)))
        else:
            parts.append(Highlight(start, end, _BY_TERMINAL.get(terminal, "punctuation")))
        last = terminal
    return parts


def _term_kind(step: Step, last: str, schema: Schema | None) -> Kind:
    word, stage = step.token.text, step.stage
    if last == "AS" or (schema and word in schema.queryable and last != "NAME"):
        return "field"
    if stage and stage.name == "stats" and not stage.is_key and word.lower() in STAGE_FUNCTIONS:
        return "function"
    if word[0].isdigit():
        return "number"
    return "field" if schema is None and last != "NAME" else "word"


def _word_kind(step: Step, schema: Schema | None) -> Kind:
    word = step.token.text
    field = schema.queryable.get(step.field or "") if schema else None
    if step.token.type == "REGEX":
        return "wildcard"
    if step.field == EXISTS:
        return "field" if schema is None or word in schema.queryable else "error"
    if has_wildcard(word) and ((field and field.is_keyword) or not is_question(word)):
        return "wildcard"
    if step.bracket and step.bracket.opener.text.lower() == "doc(":
        return "string"
    if field and not field.is_vector:
        return _BY_FIELD.get(field.kind, "word")
    opener = step.bracket.opener.text.lower() if step.bracket else ""
    takes_words = opener.startswith(("in", "all(", "typeahead("))
    is_item = step.token.type == "ITEM" and not takes_words
    is_number = is_item or (step.field and as_number(word) is not None)
    return "number" if is_number else "word"
